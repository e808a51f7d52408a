"""Loading PubMed files. Their records are staged as Parquet, so a damaged file leaves the tables as they were."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType, StructField, StructType

from msds_spark.errors import UserError
from msds_spark.lake.store import Lake, spark_schema
from msds_spark.lake.tables import ARTICLES, REJECTS, TOMBSTONES
from msds_spark.sources import pubmed
from msds_spark.sources.files import find_files
from msds_spark.stages.job import Job
from msds_spark.stages.parse_medline import ARTICLE, REJECT_REASONS, ROW, TOMBSTONE_OUTCOMES, parse_files
from msds_spark.stages.revisions import KEYS, superseded
from msds_spark.supervise import recipe_for

BYTES_PER_TASK = 32 << 20
STAGED = StructType([*spark_schema(ARTICLES), StructField("outcome", StringType())])
PLACE = ["part", "row"]


def load_medline(job: Job, paths: Sequence[str]) -> None:
    lake = job.lake
    with job.stage("load medline", writes=[ARTICLES, TOMBSTONES]) as run, lake.staging() as folder:
        files = find_files(paths, pubmed.SUFFIXES)
        _parse(job, files).write.partitionBy("outcome").parquet(lake.folder.uri(folder))
        staged = _read_staged(lake, folder)
        outcomes: dict[str, int] = dict(staged.groupBy("outcome").count().collect())  # type: ignore[arg-type]
        if not outcomes:
            raise UserError(f"{files[0]}: there are no citations in it")

        rejected = F.col("outcome").isin(*REJECT_REASONS)
        losers = superseded(staged.filter(~rejected).select(*KEYS, *PLACE), _stored_keys(lake)).cache()
        lost = losers.filter(F.col("outcome") == ARTICLE).groupBy("part").count().collect()
        lost_by_part = {row["part"]: row["count"] for row in lost}
        repeats = sum(count for part, count in lost_by_part.items() if part)
        winners = staged.join(losers, PLACE, "anti")

        if outcomes.keys() & REJECT_REASONS:
            reasons = F.create_map(*(F.lit(text) for entry in REJECT_REASONS.items() for text in entry))
            lake.add_missing(REJECTS, staged.filter(rejected).withColumn("reason", reasons[F.col("outcome")]))
        # Tombstones go first: if the run is killed between the two commits, the next load still sees who lost.
        if outcomes.keys() & TOMBSTONE_OUTCOMES:
            buried = winners.filter(F.col("outcome").isin(*TOMBSTONE_OUTCOMES))
            lake.add_missing(TOMBSTONES, buried.withColumnRenamed("outcome", "reason"))
        added = outcomes.get(ARTICLE, 0) - repeats
        articles = winners.filter(F.col("outcome") == ARTICLE)
        if added and not lake.has(ARTICLES):
            _first_load(lake, f"{folder}/outcome={ARTICLE}", articles, list(lost_by_part))
        elif added or None in lost_by_part or not lake.has(ARTICLES):
            outdated = losers.filter(F.col("part").isNull() & (F.col("outcome") == ARTICLE))
            lake.replace_documents(ARTICLES, outdated, articles)
        losers.unpersist()

        run.counts = {
            "files": len(files),
            "records": sum(outcomes.values()),
            "rejected": sum(outcomes.get(outcome, 0) for outcome in REJECT_REASONS),
            "deletions": outcomes.get("deleted", 0),
            "not_needed": outcomes.get("not_needed", 0),
            "repeated_or_superseded": repeats,
            "citations_loaded": added,
            "earlier_citations_replaced_or_deleted": lost_by_part.get(None, 0),
        }


def _parse(job: Job, files: list[Path]) -> DataFrame:
    config = job.config
    needed = recipe_for(config.recipe, config.relation).needed_qualifiers if config.only_needed else ()
    skip_damaged = config.skip_damaged
    shares = _shares(files, config.spark.partitions, job.spark.sparkContext.defaultParallelism)

    def parse(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for share in batch["id"].to_pylist():
                yield from parse_files(shares[share], needed, skip_damaged)

    tasks = job.spark.range(len(shares), numPartitions=len(shares))
    rows = tasks.mapInArrow(parse, from_arrow_schema(pa.schema(ROW)))  # type: ignore[arg-type]
    return rows.withColumn("digest", F.xxhash64(*rows.columns)).to(STAGED)


def _shares(files: list[Path], tasks: int | None, cores: int) -> list[list[Path]]:
    """Deal the files out, largest first, into shares of about equal size."""
    sizes = {path: path.stat().st_size for path in files}
    count = min(len(files), tasks or max(cores, math.ceil(sum(sizes.values()) / BYTES_PER_TASK)))
    shares: list[list[Path]] = [[] for _ in range(count)]
    loads = [0] * count
    for path in sorted(files, key=sizes.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(path)
        loads[lightest] += sizes[path]
    return shares


def _read_staged(lake: Lake, folder: str) -> DataFrame:
    rows = lake.spark.read.schema(STAGED).parquet(lake.folder.uri(folder))
    part = F.concat_ws("/", "outcome", "_metadata.file_name")
    return rows.withColumns({"part": part, "row": F.col("_metadata.row_index")})


def _stored_keys(lake: Lake) -> DataFrame:
    articles = lake.read(ARTICLES).withColumn("outcome", F.lit(ARTICLE))
    return articles.select(*KEYS).union(
        lake.read(TOMBSTONES).withColumnRenamed("reason", "outcome").select(*KEYS)
    )


def _first_load(lake: Lake, folder: str, articles: DataFrame, parts_with_losers: list[str]) -> None:
    """The staged files become the table. Only those that hold a loser are written again."""
    if names := [part.removeprefix(f"{ARTICLE}/") for part in parts_with_losers]:
        rewritten = articles.filter(F.col("part").isin(parts_with_losers)).to(spark_schema(ARTICLES))
        rewritten.write.mode("append").parquet(lake.folder.uri(folder))
        for name in names:
            lake.folder.delete(f"{folder}/{name}")
    lake.adopt(ARTICLES, folder)
