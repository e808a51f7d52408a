"""A lake's tables as DataFrames. Each write here is one Delta commit."""

import re
from collections.abc import Callable, Mapping
from functools import reduce

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from msds_spark.lake.base import PROPERTIES, Lake, Value
from msds_spark.spark.dataframes import cached, empty, sql_types
from msds_spark.tables import Table

CONFLICT = re.compile(r"DELTA_CONCURRENT_(?:APPEND|DELETE)|DELTA_(?:METADATA|PROTOCOL)_CHANGED")
TRIES = 3


class SparkTables:
    def __init__(self, spark: SparkSession, lake: Lake) -> None:
        self.spark, self.lake = spark, lake

    def read(self, table: Table, **equal: Value) -> DataFrame:
        """Read the table as it is now. Later commits do not change the DataFrame, nor drop what is cached of it."""
        if (version := self.lake.version(table)) is None:
            return empty(self.spark, table.schema)
        rows = self.spark.read.format("delta").option("versionAsOf", version).load(self.lake.location.uri(table.name))
        return rows.filter(_has(equal)) if equal else rows

    def create(self, table: Table) -> None:
        creator = _complete(table, empty(self.spark, table.schema), {}).writeTo(self.sql_name(table)).using("delta")
        for name, value in (PROPERTIES | {"comment": table.about}).items():
            creator = creator.tableProperty(name, value)
        self._commit(table, (creator.partitionedBy(*table.partitions) if table.partitions else creator).create)

    def append(self, table: Table, rows: DataFrame, **constants: str) -> None:
        """Add rows. `constants` are the values of further columns."""
        self._write(table, rows, constants, overwrite=False)

    def overwrite(self, table: Table, rows: DataFrame, **constants: str) -> None:
        """Put rows in place of those that have these values, or of all."""
        self._write(table, rows, constants, overwrite=True)

    def overwrite_with_schema(self, table: Table, rows: DataFrame) -> None:
        """Replace a table that lacks some of its columns."""
        self._write(table, rows, {}, overwrite=True, overwriteSchema="true")

    def overwrite_if_changed(self, table: Table, rows: DataFrame, **constants: str) -> None:
        """Leave the table's version alone if it already has these rows, which should be cached."""
        names = [name for name in table.columns if name not in constants]
        signed = (
            frame.select((F.xxhash64(*names).cast("decimal(38)") * sign).alias("hash"))
            for frame, sign in ((_complete(table, rows, constants), 1), (self.read(table, **constants), -1))
        )
        if next(signed).union(next(signed)).agg(F.sum("hash")).collect()[0][0] or not self.lake.has(table):
            self.overwrite(table, rows, **constants)

    def merge(self, table: Table, rows: DataFrame, deleted: DataFrame, **constants: str) -> None:
        """Delete the rows whose `doc_id` is in `deleted`, and add `rows`, among those that have these values."""
        changes = _complete(table, rows, constants).unionByName(
            deleted.select(F.col("doc_id").alias("deleted_id")), allowMissingColumns=True
        )
        within = "".join(f" AND stored.{column} = {sql_string(value)}" for column, value in constants.items())
        statement = (
            f"MERGE INTO {_unformatted(self.sql_name(table))} stored USING {{changes}} changes"
            f" ON stored.doc_id = changes.deleted_id{_unformatted(within)}"
            " WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND changes.deleted_id IS NULL THEN INSERT *"
        )
        self.lake.create(table)
        with cached(changes):
            changes.count()  # Once Spark knows that they are few, it broadcasts them to find the files to rewrite.
            self._commit(table, lambda: self.spark.sql(statement, changes=changes).collect())

    def delete(self, table: Table, deleted: DataFrame, **constants: str) -> None:
        self.merge(table, empty(self.spark, table.schema), deleted, **constants)

    def sql_name(self, table: Table) -> str:
        return f"delta.{sql_identifier(self.lake.location.uri(table.name))}"

    def _write(
        self, table: Table, rows: DataFrame, constants: Mapping[str, str], overwrite: bool, **options: str
    ) -> None:
        rows = _complete(table, rows, constants)
        options |= {"userMetadata": self.lake.lineage} if self.lake.lineage else {}
        self.lake.create(table)
        if overwrite and constants:
            options["replaceWhere"] = " AND ".join(f"{name} = {sql_string(value)}" for name, value in constants.items())
        # A session's own setting could otherwise keep the partitions that the new rows lack.
        options |= {"partitionOverwriteMode": "static"} if overwrite else {}
        writer = rows.write.format("delta").mode("overwrite" if overwrite else "append").options(**options)
        writer = writer.partitionBy(*table.partitions) if "overwriteSchema" in options else writer
        self._commit(table, lambda: writer.save(self.lake.location.uri(table.name)))

    def _commit(self, table: Table, write: Callable[[], object]) -> None:
        """Delta refuses a commit if another client has changed the same files meanwhile, so it is tried again."""
        if table.is_clinical:
            self.lake.require_clinical_access()
        for attempt in range(1, TRIES + 1):
            self.lake.confirm_lease()
            try:
                write()
                return
            except Exception as error:
                if attempt == TRIES or not CONFLICT.search(str(error)):
                    raise


def sql_identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def sql_string(value: str) -> str:
    """Escapes keep quotes, backslashes and Spark's `${variable}` from being read as SQL."""
    return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04x}", value) + "'"


def _unformatted(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _has(values: Mapping[str, Value]) -> Column:
    tests = (F.col(name).isNull() if value is None else F.col(name) == value for name, value in values.items())
    return reduce(lambda left, right: left & right, tests)


def _complete(table: Table, rows: DataFrame, constants: Mapping[str, str]) -> DataFrame:
    """Select the table's columns, with their types and comments."""
    columns = {name: F.lit(constants[name]) if name in constants else F.col(name) for name in table.columns}
    return rows.select(
        [
            columns[name].cast(kind).alias(name, metadata={"comment": table.columns[name][1]})
            for name, kind in sql_types(table.schema).items()
        ]
    )
