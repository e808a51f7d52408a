"""Selections of documents that several stages make."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import Corpus
from msds_spark.stages.job import Job
from msds_spark.supervise.indexing import is_read
from msds_spark.supervise.recipe import Recipe


def usable_documents(job: Job, corpus: Corpus) -> DataFrame:
    """Select the documents that may give examples and facts: all but retracted articles."""
    documents = job.tables.read(corpus.documents)
    return documents if corpus.is_clinical else documents.filter(~F.col("is_retracted"))


def annotated_documents(job: Job, corpus: Corpus) -> DataFrame:
    """Summarise `sentences` by document. One is not whole if another client has deleted some of its rows."""
    grouped = job.tables.read(corpus.sentences).groupBy("doc_id", "text_digest", "annotator", "mentions_digest")
    return grouped.agg(F.count("*").alias("rows"), (F.count("*") == F.max("sentence_count")).alias("is_whole"))


def is_read_by(recipe: Recipe) -> Column:
    """Test whether the recipe reads each row of `articles`."""
    if not recipe.reads:
        return F.lit(True)

    def test(doc_ids: pd.Series, qualifiers: pd.Series) -> pd.Series:
        names = pc.split_pattern(pa.array(qualifiers, pa.string()), "|")
        return pd.Series(is_read(recipe, pa.array(doc_ids, pa.string()), names))

    qualifiers = F.array_join(F.flatten(F.col("headings.qualifiers")).getField("name"), "|")
    return F.pandas_udf(test, "boolean")("doc_id", qualifiers)  # type: ignore[call-overload]
