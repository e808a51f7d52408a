"""Running the same SQL as `database.py` does, on Spark."""

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from msds_spark.lake.base import Lake
from msds_spark.lake.database import Database, Row
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.spark.dataframes import from_arrow, sql_types
from msds_spark.tables import Table


class SparkDatabase(Database):
    def __init__(self, lake: Lake, is_clinical: bool, spark: SparkSession) -> None:
        super().__init__(lake, is_clinical)
        self._spark = spark

    def rows(self, sql: str, **given: pa.Table) -> list[Row]:
        return [row.asDict() for row in self.frame(sql, **given).collect()]

    def frame(self, sql: str, **given: pa.Table) -> DataFrame:
        sql, tables = self._resolved(sql, given)
        frames = {name: from_arrow(self._spark, rows) for name, rows in given.items()}
        return self._spark.sql(sql, None, **frames, **{name: self._read(table) for name, table in tables.items()})

    def _read(self, table: Table) -> DataFrame:
        """The columns that a lake of an earlier format lacks are null."""
        rows, types = SparkTables(self._spark, self.lake).read(table), sql_types(table.schema)
        missing = [F.lit(None).cast(kind).alias(name) for name, kind in types.items() if name not in rows.columns]
        return rows.select("*", *missing)
