"""Keeping examples and predictions in step with their documents."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple
from zlib import crc32

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.lake.slices import Slice, is_row_of
from msds_spark.spark.dataframes import cached, empty
from msds_spark.stages.documents import annotated_documents, usable_documents
from msds_spark.stages.job import Job
from msds_spark.tables import LEDGER


class Pending(NamedTuple):
    documents: DataFrame
    """This has `doc_id`, and the `digest` and `settings` that the ledger will record."""
    size: int


Derive = Callable[[Pending], AbstractContextManager[DataFrame]]
"""This gives the new rows, and rows of `doc_id` and `counts`, in a form that can be read twice."""


def refresh(job: Job, target: Slice, settings: str, derive: Derive, count_names: Sequence[str]) -> dict[str, int]:
    """Bring a slice up to date, in one commit to each of its tables.

    `settings` stands for all that it depends on but its documents. It returns the counts of the whole slice, with
    `pending` for the documents that were read now.
    """
    tables, corpus = job.tables, target.corpus
    annotated = annotated_documents(job, corpus).filter("is_whole")
    wanted = (
        usable_documents(job, corpus)
        .join(annotated.hint("shuffle_hash"), ["doc_id", "text_digest"])
        .select("doc_id", F.col(target.revision).alias("digest"), _hash(settings).alias("settings"))
    )
    with cached(_compare(job, target, wanted, ["digest", "settings", "checksum"])) as plan:
        is_pending = F.col("digest").isNotNull() & ~F.col("is_current")
        sizes = plan.agg(
            F.count_if(is_pending).alias("pending"),
            *(F.count_if(f"is_{name}").alias(name) for name in ("current", "outdated")),
            F.count("is_listed").alias("listed"),
        ).collect()[0]
        entries = plan.filter("is_current").select("doc_id", "digest", "settings", "counts", "checksum")
        outdated = plan.filter("is_outdated")
        if sizes["pending"]:
            documents = plan.filter(is_pending).select("doc_id", "digest", "settings")
            with derive(Pending(documents, sizes["pending"])) as made:
                for table in target.tables:
                    rows = made.filter(is_row_of(table))
                    if not sizes["outdated"]:
                        tables.append(table, rows, **target.values)
                    elif not sizes["current"]:
                        tables.overwrite(table, rows, **target.values)
                    else:
                        tables.merge(table, rows, outdated, **target.values)
                totals = made.groupBy("doc_id").agg(F.array(*_sums(count_names)).alias("counts"), target.checksum())
                entries = entries.unionByName(documents.join(totals, "doc_id", "left"))
                tables.overwrite(target.ledger, entries, slice=target.name)
        else:
            if sizes["outdated"]:
                _delete(job, target, outdated)
            if sizes["listed"] > sizes["current"]:
                tables.overwrite(target.ledger, entries, slice=target.name)
    for table in target.tables:
        job.lake.create(table)
    sums = target.entries(tables).agg(*_sums(count_names)).collect()[0]
    return {"pending": sizes["pending"], **{name: total or 0 for name, total in zip(count_names, sums, strict=True)}}


def sweep(job: Job, target: Slice) -> int:
    """Remove the rows of documents that were revised, retracted or deleted. It returns how many documents had any."""
    # Checksums are not compared. After a kill between a slice's commit and the ledger's, they would condemn good rows.
    wanted = usable_documents(job, target.corpus).select("doc_id", F.col(target.revision).alias("digest"))
    with cached(_compare(job, target, wanted, ["digest"]).filter("is_outdated").select("doc_id")) as outdated:
        if count := outdated.count():
            _delete(job, target, outdated)
    return count


def drop(job: Job, target: Slice) -> None:
    job.tables.overwrite(target.table, empty(job.spark, target.table.schema), **target.values)
    job.tables.overwrite(target.ledger, empty(job.spark, LEDGER.schema), slice=target.name)


def _delete(job: Job, target: Slice, documents: DataFrame) -> None:
    for table in filter(job.lake.has, target.tables):
        job.tables.delete(table, documents, **target.values)


def _compare(job: Job, target: Slice, wanted: DataFrame, keys: list[str]) -> DataFrame:
    """Join what each document's rows should be made from with the ledger's entry, and with the rows that it has."""
    entries = target.entries(job.tables).select(
        "doc_id",
        "counts",
        F.struct(*keys).alias("recorded"),
        F.lit(True).alias("is_listed"),
    )
    joined = wanted.join(entries, "doc_id", "full").join(target.checksums(job.tables), "doc_id", "full")
    is_current = F.col("recorded").eqNullSafe(F.struct(*keys))
    is_outdated = F.col("checksum").isNotNull() & ~is_current
    return joined.withColumns({"is_current": is_current, "is_outdated": is_outdated}).drop("recorded")


def _hash(settings: str) -> Column:
    return F.xxhash64(F.lit(crc32(settings.encode())), "annotator", "mentions_digest")


def _sums(count_names: Sequence[str]) -> list[Column]:
    return [F.sum(F.get("counts", at)) for at in range(len(count_names))]
