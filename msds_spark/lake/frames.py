"""The lake's tables as Spark DataFrames."""

import json
from collections.abc import Iterable, Mapping

import numpy as np
from deltalake.transaction import AddAction
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from msds_spark.arrays import Ints
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import Table
from msds_spark.lake.writer import PROPERTIES, Lake, sql_filter


def spark_schema(table: Table) -> StructType:
    return StructType([StructField(name, from_arrow_type(kind)) for name, (kind, _) in table.columns.items()])


class Frames:
    def __init__(self, spark: SparkSession, lake: Lake) -> None:
        self._spark = spark
        self._lake = lake

    def read(self, table: Table) -> DataFrame:
        """A table that was never written is empty."""
        if not self._lake.has(table):
            return self.read_parts(table, [])
        return self._spark.read.format("delta").load((self._lake.folder / table.name).uri)

    def read_parts(self, table: Table, names: Iterable[str]) -> DataFrame:
        """Some of a table's files, committed or not. Each row also has its file, `part`, and its `row` there."""
        files = [(self._lake.folder / table.name / name).uri for name in names]
        rows = self._spark.read.schema(spark_schema(table)).option("__globPaths__", False).parquet(*files)
        return rows.select("*", F.col("_metadata.file_name").alias("part"), F.col("_metadata.row_index").alias("row"))

    def replace(self, table: Table, rows: DataFrame, **partition: str) -> None:
        """Replace one partition."""
        rows = rows.withColumns({column: F.lit(value) for column, value in partition.items()})
        rows = rows.select(
            *(F.col(name).alias(name, metadata={"comment": about}) for name, (_, about) in table.columns.items())
        )
        options = {"replaceWhere": sql_filter(partition)} if self._lake.has(table) else PROPERTIES
        writer = (
            rows.write.format("delta")
            .partitionBy(*table.partitions)
            .options(**options, userMetadata=self._lake.lineage)
        )
        writer.mode("overwrite").save((self._lake.folder / table.name).uri)

    def commit_parts(self, parts: Parts, added: list[AddAction], dropped: Mapping[str, Ints | range]) -> None:
        """Add files and drop rows, in one commit. `dropped` has row numbers by file, for old files and added ones."""
        sizes = {piece.name: len(piece) for piece in self._lake.pieces(parts.table)}
        sizes |= {action.path: json.loads(action.stats)["numRecords"] for action in added}
        rests = [Piece(parts.folder, name, np.delete(np.arange(sizes[name]), rows)) for name, rows in dropped.items()]
        rests = [piece for piece in rests if len(piece)]
        copies = self._spark.sparkContext.parallelize(rests, len(rests)).flatMap(parts.copy).collect() if rests else []
        whole = [action for action in added if action.path not in dropped]
        self._lake.commit_parts(parts.table, whole + copies, dropped.keys() - {action.path for action in added})


def rows_by_part(rows: DataFrame) -> dict[str, Ints]:
    """From rows that `read_parts` gave, what `commit_parts` takes."""
    found = rows.groupBy("part").agg(F.collect_list("row").alias("rows")).toArrow()
    return {
        part.as_py(): np.sort(numbers.values.to_numpy())
        for part, numbers in zip(found["part"], found["rows"], strict=True)
    }
