"""Grouping a model's predictions into facts."""

from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import Ints, is_among, to_numpy
from msds_spark.lake.pieces import Piece
from msds_spark.lake.reader import stream
from msds_spark.lake.slices import Slice
from msds_spark.lake.tables import KNOWLEDGE, PREDICTIONS, STATED
from msds_spark.spark.tasks import map_tasks
from msds_spark.stages.frames import write_parts
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import known_pairs
from msds_spark.supervise.ids import NamedConcepts
from msds_spark.supervise.knowledge import ROLES, pack

TRIPLE = ["subject_id", "relation", "object_id"]
EVIDENCE = pa.schema({name: PREDICTIONS.columns[name][0] for name in (*TRIPLE, "doc_id", "sentence_index", "score")})


def update_facts(job: Job, predictions: Slice) -> dict[str, int]:
    lake, table, partition = job.lake, predictions.corpus.facts, predictions.partition
    marks = {
        predictions.name: crc32(repr(lake.states([predictions.table], **partition) + lake.states(KNOWLEDGE)).encode())
    }
    if lake.mark(table, predictions.name) != marks[predictions.name]:
        with lake.new_parts(table, **partition) as parts, job.shared(_Describer.of(job, predictions)) as describer:
            added = write_parts(_grouped(job, predictions), parts, lambda facts: describer.value(facts))
            lake.commit_parts(parts, added, marks=marks, replaces_partition=True)
    facts = lake.dataset(table, **partition)
    return {"facts": facts.count_rows(), "facts_not_in_known_pairs": facts.count_rows(pc.field("is_novel"))}


@dataclass(frozen=True)
class _Describer:
    """Gives facts their concepts' names, and marks the novel ones."""

    concepts: NamedConcepts
    known: dict[str, Ints]
    """Packed pairs, by relation."""

    @staticmethod
    def of(job: Job, predictions: Slice) -> "_Describer":
        batches = stream(job.lake.dataset(predictions.table, **predictions.partition), ["relation"], 1 << 20)
        relations = {name for batch in batches for name in batch[0].unique().to_pylist()}
        concepts = job.lake.named_concepts()
        return _Describer(concepts, {name: known_pairs(job, name, concepts.ids)[0] for name in relations})

    def __call__(self, facts: pa.RecordBatch) -> pa.RecordBatch:
        for role in ROLES:
            facts = facts.append_column(f"{role}_name", self.concepts.look_up(facts[f"{role}_id"])[1])
        packed = pack(*(self.concepts.ids.first(facts[f"{role}_id"]) for role in ROLES))
        is_known = np.zeros(len(facts), bool)
        for relation, pairs in self.known.items():
            is_known |= to_numpy(pc.equal(facts["relation"], relation)) & is_among(packed, pairs)
        return facts.append_column("is_novel", pa.array(~is_known))


def _grouped(job: Job, predictions: Slice) -> DataFrame:
    def stated(piece: Piece) -> Iterator[pa.RecordBatch]:
        return (rows.filter(pc.field("score") >= STATED) for rows in piece.batches(EVIDENCE.names, 100_000))

    pieces = job.lake.pieces(predictions.table, **predictions.partition)
    grouped = map_tasks(job.spark, job.shares(pieces, 5_000_000), stated, EVIDENCE).groupBy(*TRIPLE)
    return grouped.agg(
        F.count_distinct("doc_id", "sentence_index").alias("sentences"),
        F.size(F.collect_set("doc_id")).alias("documents"),
        F.sort_array(F.collect_set("doc_id")).alias("doc_ids"),
        F.max("score").alias("best_score"),
    )
