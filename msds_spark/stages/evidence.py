"""Describing a model's verdicts: the concepts' names, and each document's year and kind of study."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.annotate.studies import describe_studies
from msds_spark.arrays import to_numpy
from msds_spark.corpora import Corpus
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.lake.vocabulary import read_concepts
from msds_spark.spark.dataframes import apply_kernel, with_columns_of
from msds_spark.spark.shipping import ship
from msds_spark.supervise.ids import NamedConcepts
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import ALIASES, ASSERTED, EVIDENCE, UNCERTAIN

DESCRIBED = EVIDENCE.subset("doc_id", "year", "journal", "study", "is_human")
NAMED = EVIDENCE.subset(*(name for name in EVIDENCE.columns if name not in ("weight", "model")))
WEIGHTS = {"meta-analysis": 5, "randomized trial": 4, "trial": 3, "observational": 2}
"""This is what a document adds to `evidence_score`. Any other kind of study adds 1."""
WEIGHT_IF_NOT_HUMAN = 0.25


class MarkedConcepts(NamedConcepts):
    def __init__(self, lake: Lake) -> None:
        concepts = read_concepts(lake, ["concept_id", "name", "is_generic", "is_drug"])
        super().__init__(concepts, lake.read(ALIASES))
        # The last place is for an id that the vocabulary lacks.
        self.is_generic, self.is_drug = (
            np.append(to_numpy(concepts[name].fill_null(False)), False) for name in ("is_generic", "is_drug")
        )


def evidence_of(tables: SparkTables, corpus: Corpus, verdicts: DataFrame, concepts: MarkedConcepts) -> DataFrame:
    rows = verdicts.join(_documents(tables, corpus, verdicts), "doc_id")
    named = apply_kernel(rows, partial(_named, ship(tables.spark, concepts)), NAMED, corpus.is_clinical)
    return named.withColumn("weight", _weight())


def _documents(tables: SparkTables, corpus: Corpus, verdicts: DataFrame) -> DataFrame:
    documents = tables.read(corpus.documents)
    if corpus.is_clinical:
        of_patients = documents.select("doc_id", F.lit("other").alias("study"), F.lit(True).alias("is_human"))
        return with_columns_of(of_patients, DESCRIBED)
    articles = documents.filter(~F.col("is_retracted")).join(verdicts.select("doc_id"), "doc_id", "left_semi")
    read = ["doc_id", "year", "journal", "title", "abstract", "publication_types"]
    articles = articles.select(*read, F.col("headings.name").alias("headings"))
    return apply_kernel(articles, lambda rows: [describe_studies(rows)], DESCRIBED)


def _named(shipped: Callable[[], MarkedConcepts], rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    concepts = shipped()
    for role in ROLES:
        rows = rows.append_column(f"{role}_name", concepts.look_up(rows[f"{role}_id"])[1])
    subject, object_ = (concepts.ids.first(rows[f"{role}_id"]) for role in ROLES)
    is_side_effect = concepts.is_drug[subject] & (to_numpy(rows["relation"]) == "causes")
    rows = rows.append_column("is_side_effect", pa.array(is_side_effect))
    yield rows.filter(~concepts.is_generic[subject] & ~concepts.is_generic[object_])


def _weight() -> Column:
    weight, verdict = F.when(~F.col("is_human"), WEIGHT_IF_NOT_HUMAN), F.col("verdict")
    for study, value in WEIGHTS.items():
        weight = weight.when(F.col("study") == study, value)
    return weight.otherwise(1) * F.when(verdict == ASSERTED, 1).when(verdict == UNCERTAIN, 0).otherwise(-1)
