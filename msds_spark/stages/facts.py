"""Grouping a model's predictions into facts."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from msds_spark.arrays import to_numpy
from msds_spark.lake.pieces import Piece
from msds_spark.lake.slices import Slice
from msds_spark.lake.tables import CONCEPTS, KNOWLEDGE, PREDICTIONS, STATED
from msds_spark.spark.tasks import map_tasks
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import known_pairs
from msds_spark.supervise.knowledge import ROLES

TRIPLE = ["subject_id", "relation", "object_id"]
EVIDENCE = pa.schema({name: PREDICTIONS.columns[name][0] for name in (*TRIPLE, "doc_id", "sentence_index", "score")})


def update_facts(job: Job, predictions: Slice) -> dict[str, int]:
    lake, table, partition = job.lake, predictions.corpus.facts, predictions.partition
    marks = {
        predictions.name: crc32(repr(lake.states([predictions.table], **partition) + lake.states(KNOWLEDGE)).encode())
    }
    if lake.mark(table, predictions.name) != marks[predictions.name]:
        with lake.new_parts(table, **partition) as parts:
            writer = parts.writer()
            for batch in _described(job, _grouped(job, predictions)).to_batches():
                writer.write(batch)
            lake.commit_parts(parts, writer.close(), marks=marks, replaces_partition=True)
    facts = lake.dataset(table, **partition)
    return {"facts": facts.count_rows(), "facts_not_in_known_pairs": facts.count_rows(pc.field("is_novel"))}


def _described(job: Job, facts: pa.Table) -> pa.Table:
    concepts = job.lake.dataset(CONCEPTS, vocabulary=job.lake.vocabulary()).to_table(["concept_id", "name"])
    for role in ROLES:
        names = concepts["name"].take(pc.index_in(facts[f"{role}_id"], concepts["concept_id"]))
        facts = facts.append_column(f"{role}_name", names)
    knowledge, is_known = job.lake.knowledge([]), np.zeros(len(facts), bool)
    subject, object_ = (knowledge.ids.first(facts[f"{role}_id"].combine_chunks()) for role in ROLES)
    for relation in facts["relation"].unique().to_pylist():
        knowledge.learn_pairs(known_pairs(job, relation, knowledge.ids)[0])
        is_known |= to_numpy(pc.equal(facts["relation"], relation)) & knowledge.is_known(subject, object_)
    return facts.append_column("is_novel", pa.array(~is_known))


def _grouped(job: Job, predictions: Slice) -> pa.Table:
    def stated(piece: Piece) -> Iterator[pa.RecordBatch]:
        return (rows.filter(pc.field("score") >= STATED) for rows in piece.batches(EVIDENCE.names, 100_000))

    pieces = job.lake.pieces(predictions.table, **predictions.partition)
    grouped = map_tasks(job.spark, job.shares(pieces, 5_000_000), stated, EVIDENCE).groupBy(*TRIPLE)
    return grouped.agg(
        F.count_distinct("doc_id", "sentence_index").alias("sentences"),
        F.size(F.collect_set("doc_id")).alias("documents"),
        F.sort_array(F.collect_set("doc_id")).alias("doc_ids"),
        F.max("score").alias("best_score"),
    ).toArrow()
