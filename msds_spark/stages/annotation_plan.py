"""Working out which documents to annotate, and which sentences are outdated."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import Corpus
from msds_spark.spark.dataframes import for_join, from_arrow
from msds_spark.stages.annotators import FAST, AnnotatorId
from msds_spark.stages.documents import annotated_documents, is_read_by
from msds_spark.stages.job import Job
from msds_spark.supervise.recipe import load_recipe
from msds_spark.tables import MENTIONS, REJECTS, Reject


@dataclass
class Planner:
    job: Job
    corpus: Corpus
    chosen: AnnotatorId
    kept: Collection[AnnotatorId]
    """Sentences from these annotators are current, for as long as their text is."""
    scope: str

    def plan(self, excused: Sequence[Reject] = ()) -> DataFrame:
        """Compare the documents with their sentences. Those that are `excused` are not pending."""
        keys = ["doc_id", "text_digest"]
        documents = self.with_mentions(self.documents().select(*keys, self.is_in_scope().alias("is_in_scope")))
        documents = documents.select(*keys, "is_in_scope", F.col("mentions_digest").alias("given_digest"))
        excuses = from_arrow(self.job.spark, REJECTS.arrow(excused).select(keys)).distinct()
        documents = documents.join(F.broadcast(excuses.withColumn("is_excused", F.lit(True))), keys, "left")

        exists, is_kept = F.col("is_in_scope").isNotNull(), F.col("annotator").isin(list(map(str, self.kept)))
        has_given = F.col("given_digest").eqNullSafe(F.col("mentions_digest"))
        is_current = (exists & F.col("is_whole") & is_kept & has_given).eqNullSafe(True)
        # A document that has been annotated stays so, unless a slow annotator would have to redo a fast one's work.
        was_annotated = F.col("annotator").isNotNull()
        if self.chosen.is_slow:
            was_annotated &= ~F.substring_index("annotator", "/", 1).isin(*FAST)
        is_due = (F.col("is_in_scope") | was_annotated) & F.col("is_excused").isNull()
        return documents.join(annotated_documents(self.job, self.corpus), keys, "full").select(
            "doc_id",
            "rows",
            is_current.alias("is_current"),
            (exists & ~is_current & is_due).eqNullSafe(True).alias("is_pending"),
            (F.col("rows").isNotNull() & ~is_current).alias("is_outdated"),
        )

    def sizes(self, plan: DataFrame) -> dict[str, int]:
        """Count the current documents, the pending ones, and the outdated sentences."""
        documents = (F.count_if(f"is_{name}").alias(name) for name in ("current", "pending"))
        outdated = F.coalesce(F.sum(F.when(F.col("is_outdated"), F.col("rows"))), F.lit(0))
        return plan.agg(*documents, outdated.alias("outdated")).collect()[0].asDict()

    def documents(self) -> DataFrame:
        return self.job.tables.read(self.corpus.documents)

    def pending(self, plan: DataFrame, sizes: dict[str, int]) -> DataFrame:
        wanted = for_join(plan.filter("is_pending").select("doc_id"), sizes["pending"])
        return self.documents().join(wanted, "doc_id", "left_semi")

    def is_in_scope(self) -> Column:
        if self.corpus.is_clinical or self.scope == "all":
            return F.lit(True)
        return is_read_by(load_recipe(self.job.config.recipe, self.job.config.relation))

    def with_mentions(self, documents: DataFrame) -> DataFrame:
        """Add PubTator's mentions of each document, if they are to be used."""
        if self.chosen.name != "pubtator" or self.corpus.is_clinical:
            documents = documents.withColumn("given", F.lit(None).cast("string"))
            return documents.withColumn("mentions_digest", F.lit(None).cast("long"))
        given = self.job.tables.read(MENTIONS).withColumnsRenamed({"mentions": "given", "digest": "mentions_digest"})
        return documents.join(given.select("doc_id", "given", "mentions_digest"), "doc_id", "left")
