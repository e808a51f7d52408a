"""Grouping a model's predictions into facts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from msds_spark.arrays import to_numpy
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import CONCEPTS, FACTS, PREDICTIONS
from msds_spark.spark.tasks import map_tasks
from msds_spark.stages.derived import Slice
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import known_pairs
from msds_spark.supervise.knowledge import ROLES

THRESHOLD = 0.5
TRIPLE = ["subject_id", "relation", "object_id"]
EVIDENCE = pa.schema({name: PREDICTIONS.columns[name][0] for name in (*TRIPLE, "doc_id", "sentence_index", "score")})


def update_facts(job: Job, predictions: Slice) -> dict[str, int]:
    lake, facts = job.lake, _grouped(job, predictions)
    concepts = lake.dataset(CONCEPTS, vocabulary=lake.vocabulary()).to_table(["concept_id", "name"])
    for role in ROLES:
        facts = facts.append_column(
            f"{role}_name", concepts["name"].take(pc.index_in(facts[f"{role}_id"], concepts["concept_id"]))
        )
    is_novel = np.ones(len(facts), bool)
    if relations := facts["relation"].unique().to_pylist():
        knowledge = lake.knowledge(relations)
        subject, object_ = (knowledge.ids.first(facts[f"{role}_id"].combine_chunks()) for role in ROLES)
        for relation in relations:
            knowledge.learn_pairs(known_pairs(job, relation, knowledge.ids)[0])
            is_novel &= ~(to_numpy(pc.equal(facts["relation"], relation)) & knowledge.is_known(subject, object_))
    facts = facts.append_column("is_novel", pa.array(is_novel)).append_column(
        "model", pa.repeat(predictions.partition["model"], len(facts))
    )
    lake.replace(predictions.corpus.facts, facts.select(FACTS.schema.names).cast(FACTS.schema), **predictions.partition)
    return {"facts": len(facts), "facts_not_in_known_pairs": int(is_novel.sum())}


def _grouped(job: Job, predictions: Slice) -> pa.Table:
    def stated(piece: Piece) -> Iterator[pa.RecordBatch]:
        return (rows.filter(pc.field("score") >= THRESHOLD) for rows in piece.batches(EVIDENCE.names, 100_000))

    pieces = job.lake.pieces(predictions.table, **predictions.partition)
    grouped = map_tasks(job.spark, job.shares(pieces, 5_000_000), stated, EVIDENCE).groupBy(*TRIPLE)
    return grouped.agg(
        F.count_distinct("doc_id", "sentence_index").alias("sentences"),
        F.size(F.collect_set("doc_id")).alias("documents"),
        F.sort_array(F.collect_set("doc_id")).alias("doc_ids"),
        F.max("score").alias("best_score"),
    ).toArrow()
