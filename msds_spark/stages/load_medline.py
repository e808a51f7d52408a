"""Loading PubMed files. All are read before any is committed, so a damaged one leaves the tables as they were."""

from collections import Counter
from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.errors import UserError
from msds_spark.lake.revisions import KEYS, RECORD, with_winners
from msds_spark.sources import pubmed
from msds_spark.sources.files import find_files
from msds_spark.spark.dataframes import cached, count_where, for_join, in_files_of
from msds_spark.stages.documents import is_read_by
from msds_spark.stages.input_files import read_files
from msds_spark.stages.job import Job
from msds_spark.stages.parse_medline import OUTPUT, SKIPPED, MedlineParser
from msds_spark.supervise.recipe import Recipe, load_recipe
from msds_spark.tables import ARTICLES, FILES, REJECTS, TOMBSTONES, Reject

ARTICLES_PER_FILE, TOMBSTONES_PER_FILE = 25_000, 2_000_000


def load_medline(job: Job, paths: Sequence[str]) -> None:
    config = job.config
    with job.stage("load medline", writes=[ARTICLES, TOMBSTONES]) as run:
        files = find_files(paths, pubmed.SUFFIXES)
        only_for = load_recipe(config.recipe, config.relation) if config.only_needed else None
        parsed = read_files(job, files, MedlineParser(only_for, config.skip_damaged), OUTPUT)
        with cached(parsed), cached(parsed.select(KEYS)) as keys:
            is_rejected = F.col("doc_id").isNull()
            place = F.when(is_rejected, F.col("position")).alias("position")
            outcomes = keys.groupBy("file", place, "reason").count().collect()
            rejects = sorted(Reject(*row[:3]) for row in outcomes if row["position"])
            counts = sum((Counter({row["reason"]: row["count"]}) for row in outcomes if not row["position"]), Counter())
            if not counts:
                cause = f"{rejects[0].file}: {rejects[0].reason}" if rejects else f"{files[0]}: it has no citations"
                raise UserError(cause)
            job.lake.add_missing(REJECTS, rejects)
            records = _with_stored(job, keys.filter(~is_rejected), counts.total(), only_for)
            changes = _commit(job, parsed.filter(F.col("reason").isNull()), counts[None], with_winners(records))

        damaged = {reject.file for reject in rejects if reject.reason.startswith(SKIPPED)}
        thinned = {row["file"] for row in outcomes if row["reason"] == "not_needed"}
        readings = only_for.readings() if only_for else set()
        loaded = {path.name for path in files} - damaged
        job.lake.add_missing(
            FILES, [(file, one) for file in loaded for one in (readings if file in thinned else [None])]
        )
        run.counts = {
            "files": len(files),
            "records": counts.total() + len(rejects),
            "rejected": len(rejects),
            "deletions": counts["deleted"],
            "not_needed": counts["not_needed"],
            "repeated_or_superseded": changes["repeated"],
            "citations_loaded": counts[None] - changes["repeated"],
            "earlier_citations_replaced_or_deleted": changes["replaced"],
        }


def _with_stored(job: Job, new: DataFrame, count: int, only_for: Recipe | None) -> DataFrame:
    """Add the stored articles and tombstones that have the new records' PMIDs."""
    articles = job.tables.read(ARTICLES).withColumn("is_needed", is_read_by(only_for) if only_for else F.lit(False))
    stored = articles.unionByName(job.tables.read(TOMBSTONES), allowMissingColumns=True)
    stored = stored.withColumn("file_number", F.lit(None).cast("int")).select(*KEYS, "is_needed")
    stored = stored.join(for_join(new.select("doc_id"), count), "doc_id", "left_semi")
    return new.withColumn("is_needed", F.col("reason").isNull() & F.lit(bool(only_for))).unionByName(stored)


def _commit(job: Job, articles: DataFrame, count: int, records: DataFrame) -> dict[str, int]:
    """Tombstones go first. If the run is killed in between, loading the files again finds the articles that lost."""
    tables = job.tables
    is_new, is_article, wins = F.col("file_number").isNotNull(), F.col("reason").isNull(), F.col("wins")
    kinds = {
        "repeated": is_article & is_new & ~wins,
        "replaced": is_article & ~is_new & ~wins,
        "new_tombstones": ~is_article & is_new & wins,
        "old_tombstones": ~is_article & ~is_new & ~wins,
    }
    with cached(records.filter(~is_article | ~wins)) as records:
        sizes = count_where(records, **kinds)
        tombstones = in_files_of(records.filter(kinds["new_tombstones"]), sizes["new_tombstones"], TOMBSTONES_PER_FILE)
        if sizes["old_tombstones"]:
            tables.merge(TOMBSTONES, tombstones, records.filter(kinds["old_tombstones"]))
        elif sizes["new_tombstones"]:
            tables.append(TOMBSTONES, tombstones)
        job.lake.create(TOMBSTONES)

        if sizes["repeated"]:
            repeated = for_join(records.filter(kinds["repeated"]).select(RECORD), sizes["repeated"])
            articles = articles.join(repeated, RECORD, "left_anti")
        articles = in_files_of(articles, count - sizes["repeated"], ARTICLES_PER_FILE)
        if sizes["replaced"]:
            tables.merge(ARTICLES, articles, records.filter(kinds["replaced"]))
        elif count > sizes["repeated"] or not job.lake.has(ARTICLES):
            tables.append(ARTICLES, articles)
    return sizes
