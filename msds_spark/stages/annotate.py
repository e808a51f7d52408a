"""Annotating the documents whose text, annotator or vocabulary has changed since they last were."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.lake.store import spark_schema
from msds_spark.lake.tables import ARTICLES, CONCEPTS, SENTENCES, TERMS
from msds_spark.stages.job import Job, Run
from msds_spark.supervise import recipe_for
from msds_spark.supervise.headings import with_qualifiers

KEYS = ["doc_id", "digest"]


def annotate(job: Job) -> None:
    lake, config = job.lake, job.config
    with job.stage("annotate", reads=[ARTICLES, TERMS], writes=[SENTENCES]) as run:
        lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
        lake.require(ARTICLES, "articles", "load medline PATH")
        terms = lake.read(TERMS).select("concept_id", "term", "preferred")
        vocabulary = terms.agg(F.bit_xor(F.xxhash64(*terms.columns))).collect()[0][0]
        edition = f"builtin {BuiltinAnnotator.VERSION} {vocabulary}"

        articles = lake.read(ARTICLES)
        needed = (
            recipe_for(config.recipe, config.relation).needed_qualifiers if config.scope == "recipe" else ()
        )
        pending = _documents(with_qualifiers(articles, needed), edition)
        run.counts = {"documents_annotated": 0, "sentences": 0, "mentions": 0}
        if not lake.has(SENTENCES):
            lake.append(SENTENCES, _sentences(job, run, pending, BuiltinAnnotator(terms.toArrow())))
        else:
            done = lake.read(SENTENCES).filter(F.col("sentence_index") == 0).select(*KEYS)
            outdated = done.join(_documents(articles, edition), KEYS, "anti").cache()
            missing = pending.select(*KEYS).join(done, KEYS, "anti").select("doc_id").cache()
            if missing.count() + outdated.count():
                rows = _sentences(
                    job, run, pending.join(missing, "doc_id"), BuiltinAnnotator(terms.toArrow())
                )
                lake.replace_documents(SENTENCES, outdated, rows)
            missing.unpersist()
            outdated.unpersist()
        run.counts = {name: getattr(count, "value", count) for name, count in run.counts.items()}


def _documents(articles: DataFrame, edition: str) -> DataFrame:
    digest = F.xxhash64("title", F.length("title"), "abstract", F.lit(edition))
    with_text = articles.filter((F.col("title") != "") | F.col("abstract").isNotNull())
    return with_text.select("doc_id", "title", F.col("abstract").alias("text"), digest.alias("digest"))


def _sentences(job: Job, run: Run, documents: DataFrame, annotator: Annotator) -> DataFrame:
    context = job.spark.sparkContext
    shared = context.broadcast(annotator)
    counts = run.counts = {name: context.accumulator(0) for name in run.counts}

    def annotate_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = annotate_documents(batch, shared.value)
            counts["documents_annotated"].add(len(batch))
            counts["sentences"].add(len(rows))
            counts["mentions"].add(len(rows["mentions"].values))
            yield rows

    if partitions := job.config.spark.partitions:
        documents = documents.repartition(partitions, "doc_id")
    schema = StructType(
        [spark_schema(SENTENCES)[name] for name in (*KEYS, "sentence_index", "text", "mentions")]
    )
    return documents.mapInArrow(annotate_batches, schema).withColumns(
        {"source": F.lit("medline"), "annotator": F.lit("builtin")}
    )
