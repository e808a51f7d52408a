"""Dealing work out to Spark's Python workers, and counting what they did."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa
from pyspark import AccumulatorParam
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

T = TypeVar("T")


def deal(items: Sequence[T], size: Callable[[T], int], shares: int) -> list[list[T]]:
    """Shares of about equal size, with the largest items first. There is at least one."""
    heap: list[tuple[int, int, list[T]]] = [(0, at, []) for at in range(max(1, min(shares, len(items))))]
    for item in sorted(items, key=size, reverse=True):
        load, at, share = heap[0]
        share.append(item)
        heapq.heapreplace(heap, (load + size(item), at, share))
    return [share for _, _, share in sorted(heap, reverse=True)]


def map_tasks(
    spark: SparkSession, shares: list[list[T]], work: Callable[[T], Iterable[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    """The rows that `work` makes of all the items, with a task for each share."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for number in batch["id"].to_pylist():
                for item in shares[number]:
                    yield from work(item)

    return spark.range(len(shares), numPartitions=len(shares)).mapInArrow(run, from_arrow_schema(schema))


class _LatestReports(AccumulatorParam[dict]):
    def zero(self, value: dict) -> dict:
        return {}

    def addInPlace(self, value1: dict, value2: dict) -> dict:
        value1.update(value2)
        return value1


class Tally:
    """Counts from the workers. A piece of work that Spark runs twice counts once."""

    def __init__(self, spark: SparkSession) -> None:
        self._reports = spark.sparkContext.accumulator({}, _LatestReports())

    def report(self, work: Hashable, counts: Counter[str]) -> None:
        self._reports.add({work: counts})

    def total(self) -> Counter[str]:
        return sum(self._reports.value.values(), Counter())
