"""All of Spark's reads and writes of the lake. Each method that writes makes one commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import pyarrow as pa
from delta import DeltaTable
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder
from msds_spark.lake.stamp import STAMP, STAMP_FILE, check_stamp, locate
from msds_spark.lake.tables import TABLES, Table

STAGING = "_staging"


@cache
def spark_schema(table: Table) -> StructType:
    columns = table.columns.items()
    return StructType(
        [
            StructField(name, from_arrow_type(kind), True, {"comment": about})
            for name, (kind, about) in columns
        ]
    )


class Lake:
    def __init__(self, spark: SparkSession, location: str) -> None:
        self.spark = spark
        self.root = locate(location)
        self.folder = Folder(spark, self.root)
        if self.folder.exists(STAMP_FILE):
            check_stamp(self.root, self.folder.read_text(STAMP_FILE))
        elif taken := [table.name for table in TABLES if self.folder.exists(table.name)]:
            raise UserError(
                f"{self.root}: this is not a lake, and it already has '{taken[0]}'; choose another --lake"
            )
        else:
            self.folder.create(STAMP_FILE, STAMP)

    def version(self, table: Table) -> int | None:
        """None for a table that has no commit."""
        if not self.folder.exists(f"{table.name}/_delta_log"):
            return None
        logs = self.spark._jvm.org.apache.spark.sql.delta.DeltaLog  # type: ignore[union-attr]
        version = logs.forTableWithSnapshot(self.spark._jsparkSession, self._uri(table))._2().version()
        return version if version >= 0 else None

    def has(self, table: Table) -> bool:
        return self.version(table) is not None

    def require(self, table: Table, what: str, command: str) -> None:
        if not self.has(table):
            raise UserError(f"{self.root}: this lake has no {what}; run `msds {command}` first")

    def read(self, table: Table) -> DataFrame:
        """A table that was never written is empty."""
        if not self.has(table):
            return self.frame(table, [])
        return self.spark.read.format("delta").load(self._uri(table))

    def frame(self, table: Table, rows: pa.Table | Sequence[tuple]) -> DataFrame:
        arrow = rows if isinstance(rows, pa.Table) else table.arrow(rows)
        return self.spark.createDataFrame(arrow, spark_schema(table))

    def append(self, table: Table, rows: DataFrame) -> None:
        self._writer(table, rows).mode("append").save(self._uri(table))

    def add_missing(self, table: Table, rows: DataFrame) -> None:
        """Append those of the rows that the table lacks."""
        if not self.has(table):
            self.append(table, rows.distinct())
        elif not (missing := rows.to(spark_schema(table)).subtract(self.read(table))).isEmpty():
            self.append(table, missing)

    def replace(self, table: Table, rows: DataFrame, **partition: str) -> None:
        """Replace the whole table, or one partition."""
        writer = self._writer(
            table, rows.withColumns({key: F.lit(value) for key, value in partition.items()})
        )
        if partition and self.has(table):
            where = " AND ".join(
                f"{key} = decode(X'{value.encode().hex()}', 'UTF-8')" for key, value in partition.items()
            )
            writer = writer.option("replaceWhere", where)
        writer.mode("overwrite").save(self._uri(table))

    def replace_documents(self, table: Table, outdated: DataFrame, rows: DataFrame) -> None:
        """Delete the rows of the documents in `outdated`, which has each `doc_id` once, and add `rows`."""
        if outdated.isEmpty():
            self.append(table, rows)
            return
        changes = rows.to(spark_schema(table)).unionByName(
            outdated.select(F.col("doc_id").alias("outdated_id")), allowMissingColumns=True
        )
        (
            DeltaTable.forPath(self.spark, self._uri(table))
            .alias("old")
            .merge(changes.alias("new"), "old.doc_id = new.outdated_id")
            .whenMatchedDelete()
            .whenNotMatchedInsert("new.outdated_id IS NULL", {name: f"new.{name}" for name in table.columns})
            .execute()
        )

    @contextmanager
    def staging(self) -> Iterator[str]:
        """The name of an empty folder for files that no table holds yet."""
        self.folder.delete(STAGING)
        try:
            yield STAGING
        finally:
            self.folder.delete(STAGING)

    def adopt(self, table: Table, staged: str) -> None:
        """Make a new table of a folder of Parquet files, without copying them."""
        assert not self.has(table)
        self.folder.delete(table.name)  # what a killed run may have left
        self.folder.rename(staged, table.name)
        DeltaTable.convertToDelta(self.spark, f"parquet.`{self._uri(table).replace('`', '``')}`")

    def _uri(self, table: Table) -> str:
        return self.folder.uri(table.name)

    def _writer(self, table: Table, rows: DataFrame) -> DataFrameWriter:
        return rows.to(spark_schema(table)).write.format("delta").partitionBy(*table.partitions)
