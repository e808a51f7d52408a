"""Putting a lake's tables in a Spark catalogue, so that others can query them by name."""

from pyspark.sql import SparkSession

from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_tables import sql_identifier, sql_string
from msds_spark.tables import FILES, LEDGER, STAGED, TABLES

FOR_OUR_OWN_USE = {table.name for own in (FILES, LEDGER, STAGED) for table in (own, own.clinical)}


def register(spark: SparkSession, lake: Lake, database: str, with_clinical: bool) -> list[str]:
    """Clinical tables get a database of their own, so that access to it can be granted apart. It returns the names."""
    if with_clinical:
        lake.require_clinical_access()
    names = []
    for table in TABLES:
        if table.name not in FOR_OUR_OWN_USE and (with_clinical or not table.is_clinical) and lake.has(table):
            own_database = database + "_clinical" * table.is_clinical
            name, uri = f"{own_database}.{table.name.rpartition('/')[2]}", lake.location.uri(table.name)
            quoted = ".".join(map(sql_identifier, name.split(".")))
            spark.sql(f"CREATE DATABASE IF NOT EXISTS {quoted.rpartition('.')[0]}")
            spark.sql(f"CREATE TABLE IF NOT EXISTS {quoted} USING delta LOCATION {sql_string(uri)}")
            if _table_id(spark, quoted) != _table_id(spark, f"delta.{sql_identifier(uri)}"):
                raise UserError(f"{name}: the catalogue has another table of this name; choose another --database")
            names.append(name)
    return names


def _table_id(spark: SparkSession, name: str) -> str:
    return str(spark.sql(f"DESCRIBE DETAIL {name}").collect()[0]["id"])
