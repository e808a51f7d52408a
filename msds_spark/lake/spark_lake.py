"""Reading and writing a lake's small tables through Spark, for a lake that only the session can reach."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from msds_spark.lake.base import STAMP, STAMP_FILE, Lake, Value
from msds_spark.lake.spark_tables import SparkTables, sql_string
from msds_spark.spark.dataframes import from_arrow, with_columns_of
from msds_spark.tables import Table

NO_TABLE = re.compile(r"DELTA_(?:MISSING_DELTA_TABLE|TABLE_ONLY_OP|PATH_DOES_NOT_EXIST)|(?:PATH|TABLE|VIEW)_NOT_FOUND")
DENIED = re.compile(r"AccessDenied|AccessControlException|Permission denied|Forbidden|Invalid directory or I/O error")


class SparkLake(Lake):
    def __init__(self, location: str, spark: SparkSession) -> None:
        super().__init__(location)
        self._spark, self._tables = spark, SparkTables(spark, self)
        self._seen: set[Table] = set()

    def has(self, table: Table) -> bool:
        """Asking Spark takes tasks. The lease must be renewed even while a stage has every core, so this remembers."""
        if table not in self._seen and super().has(table):
            self._seen.add(table)
        return table in self._seen

    def read(self, table: Table, columns: Sequence[str] | None = None, **equal: Value) -> pa.Table:
        names = list(columns or table.columns)
        rows = with_columns_of(self._tables.read(table, **equal), table.schema)  # It may be of an earlier format.
        return rows.select(names).toArrow().cast(table.subset(*names))

    def partitions(self, table: Table) -> list[dict[str, str]]:
        if not self.has(table):
            return []
        found = self._tables.read(table).select(*table.partitions).distinct().collect()
        return sorted((row.asDict() for row in found), key=lambda values: sorted(values.items()))

    def read_properties(self, table: Table) -> dict[str, str]:
        statement = f"SHOW TBLPROPERTIES {self._tables.sql_name(table)}"
        return {row[0]: row[1] for row in self._spark.sql(statement).collect()} if self.has(table) else {}

    def write_properties(self, table: Table, properties: Mapping[str, str]) -> None:
        self.create(table)
        listed = ", ".join(f"{sql_string(key)} = {sql_string(value)}" for key, value in properties.items())
        self._spark.sql(f"ALTER TABLE {self._tables.sql_name(table)} SET TBLPROPERTIES ({listed})")

    def write_stamp(self) -> None:
        """Spark writes only folders, so the stamp is a folder with one file in it."""
        stamp = from_arrow(self._spark, pa.table({"value": [STAMP]})).coalesce(1)
        stamp.write.mode("overwrite").option("compression", "none").text(self.location.uri(STAMP_FILE))

    def _read_stamp(self) -> str | None:
        if not self._exists(STAMP_FILE):
            return None
        return "".join(line for (line,) in self._spark.read.text(self._glob(STAMP_FILE)).collect()) or None

    def _version(self, table: Table) -> int | None:
        try:
            return int(self._spark.sql(f"DESCRIBE HISTORY {self._tables.sql_name(table)} LIMIT 1").collect()[0][0])
        except AnalysisException as error:
            if NO_TABLE.search(str(error)):
                return None
            raise

    def _write(self, table: Table, rows: pa.Table, replacing: Mapping[str, str] | None) -> None:
        frame = from_arrow(self._spark, rows.cast(table.schema)).coalesce(1)
        if replacing is not None:
            self._tables.overwrite(table, frame, **replacing)
        elif len(rows):
            self._tables.append(table, frame)
        else:
            self._tables.create(table)

    def _exists(self, name: str) -> bool:
        try:
            self._spark.read.text(self._glob(name), recursiveFileLookup=True).inputFiles()
        except Exception as error:
            if DENIED.search(str(error)):
                raise PermissionError(f"no permission to read {name}") from None
            if NO_TABLE.search(str(error)):
                return False
            raise
        return True

    def _glob(self, name: str) -> str:
        """Spark's file sources take a path for a pattern."""
        return re.sub(r"[{}\[\]*?\\]", r"\\\g<0>", self.location.uri(name))
