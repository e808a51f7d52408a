"""DataFrame helpers that work alike on a classic session and on Spark Connect."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.storagelevel import StorageLevel

from msds_spark.arrays import conform, joined_batches, run_starts
from msds_spark.errors import withholding_text

Kernel = Callable[[pa.RecordBatch], Iterable[pa.RecordBatch]]
MOST_ROWS_TO_BROADCAST = 250_000
MOST_TASKS = 2000


def apply_kernel(
    rows: DataFrame,
    kernel: Kernel,
    schema: pa.Schema,
    is_clinical: bool = False,
    least_rows: int = 1,
    together: str | None = None,
) -> DataFrame:
    """Run a kernel on each batch. It may leave columns out, so that it can give rows of several kinds.

    Adjacent rows with one value of the column `together` are in one batch, which then has about `least_rows` rows.
    """

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with withholding_text(is_clinical):
            joined = joined_batches(batches, least_rows)
            for batch in whole_runs(joined, together, least_rows) if together else joined:
                yield from (conform(made, schema) for made in kernel(batch) if len(made))

    return rows.mapInArrow(run, from_arrow_schema(schema))


def whole_runs(batches: Iterable[pa.RecordBatch], column: str, size: int) -> Iterator[pa.RecordBatch]:
    """Cut the rows into batches of about this size, but never inside a run of equal values of the column."""
    rest = None
    for batch in batches:
        batch = batch if rest is None else pa.concat_batches([rest, batch])
        starts = run_starts(batch[column])
        cuts = starts[np.diff(starts // size, prepend=-1) != 0]
        yield from (batch[start:end] for start, end in pairwise(cuts))
        rest = batch[cuts[-1] :]
    if rest is not None:
        yield rest


def map_items[T](
    spark: SparkSession,
    items: Sequence[T],
    read: Callable[[int, T], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
    tasks: int | None,
    is_clinical: bool = False,
) -> DataFrame:
    """Make rows from each item, such as a file, on the executors. `read` is also given the item's number."""

    def kernel(numbers: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        for number in numbers["id"].to_pylist():
            yield from read(number, items[number])

    numbers = spark.range(len(items), numPartitions=min(len(items), tasks or MOST_TASKS))
    return apply_kernel(numbers, kernel, schema, is_clinical)


@contextmanager
def cached(rows: DataFrame) -> Iterator[DataFrame]:
    """Compute the rows only once. They are kept on the executors' disks, so memory does not grow with the corpus."""
    rows.persist(StorageLevel.DISK_ONLY)
    try:
        yield rows
    finally:
        with suppress(Exception):  # if Spark has died, the error that says why is already on its way
            rows.unpersist()


def for_join(rows: DataFrame, count: int) -> DataFrame:
    """Prepare the smaller side of a join, so that Spark never sorts the larger, nor shuffles it for a few rows."""
    return rows.hint("broadcast" if count <= MOST_ROWS_TO_BROADCAST else "shuffle_hash")


def count_where(rows: DataFrame, **conditions: Column) -> dict[str, int]:
    """Count the rows that meet each condition, in one pass."""
    return rows.agg(*(F.count_if(test).alias(name) for name, test in conditions.items())).collect()[0].asDict()


def in_files_of(rows: DataFrame, count: int, rows_per_file: int) -> DataFrame:
    """Merge the partitions of cached rows, so that they are written as a few large files."""
    return rows.coalesce(count // rows_per_file + 1)


def empty(spark: SparkSession, schema: pa.Schema) -> DataFrame:
    return spark.range(0).select(*_nulls(schema)).limit(0)


def with_columns_of(rows: DataFrame, schema: pa.Schema) -> DataFrame:
    """Add the columns that the rows lack, as nulls."""
    present = set(rows.columns)
    return rows.select("*", *_nulls(pa.schema(field for field in schema if field.name not in present)))


def _nulls(schema: pa.Schema) -> list[Column]:
    return [F.lit(None).cast(kind).alias(name) for name, kind in sql_types(schema).items()]


def sql_types(schema: pa.Schema) -> dict[str, str]:
    """Spark Connect adds a collation to a type that is given as an object, and deltalake cannot read that."""
    return {field.name: field.dataType.simpleString() for field in from_arrow_schema(schema)}


def from_arrow(spark: SparkSession, rows: pa.Table) -> DataFrame:
    return spark.createDataFrame(rows, from_arrow_schema(rows.schema)) if len(rows) else empty(spark, rows.schema)
