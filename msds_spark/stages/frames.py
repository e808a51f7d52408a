"""Rows of the lake's files as Spark DataFrames, for the steps that need a shuffle."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from deltalake.transaction import AddAction
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import Ints
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import Table
from msds_spark.spark.tasks import map_tasks
from msds_spark.stages.job import Job


def placed_rows(job: Job, table: Table, pieces: Sequence[Piece], columns: Sequence[str]) -> DataFrame:
    """Those of the columns that the table has. Each row also has its file, `part`, and its `row` there."""
    names = [name for name in columns if name in table.columns]
    schema = pa.schema({name: table.columns[name][0] for name in names} | {"part": pa.string(), "row": pa.int64()})

    def of_piece(piece: Piece) -> Iterator[pa.RecordBatch]:
        rows, at = piece.numbers(), 0
        for batch in piece.batches(names, 100_000):
            yield pa.record_batch(
                [*batch.columns, pa.repeat(piece.name, len(batch)), rows[at : at + len(batch)]], schema
            )
            at += len(batch)

    return map_tasks(job.spark, job.shares(pieces, 2_000_000), of_piece, schema)


def rows_by_part(rows: DataFrame) -> dict[str, Ints]:
    """From rows that `placed_rows` gave, what `Job.commit` takes."""
    found = rows.groupBy("part").agg(F.collect_list("row").alias("rows")).toArrow()
    return {
        part.as_py(): np.sort(numbers.values.to_numpy())
        for part, numbers in zip(found["part"], found["rows"], strict=True)
    }


def write_parts(rows: DataFrame, parts: Parts, finish: Callable[[pa.RecordBatch], pa.RecordBatch]) -> list[AddAction]:
    """The workers finish the rows and write them, so none passes through the driver."""

    def write(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        writer = parts.writer()
        for batch in batches:
            writer.write(finish(batch))
        yield pa.record_batch({"added": [pickle.dumps(writer.close())]})

    return [action for row in rows.mapInArrow(write, "added binary").collect() for action in pickle.loads(row["added"])]
