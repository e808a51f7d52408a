"""The built-in queries. Their SQL runs on Spark and on DuckDB, which answers without waiting for Java to start."""

import re
import tempfile
from typing import Any

import duckdb
import pyarrow as pa

from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.queries import QUERIES

SPARK_SLICE = "CREATE MACRO slice(items, start, size) AS items[start : start + size - 1]"


class Query:
    def __init__(self, query: str, name: str | None) -> None:
        """`name` is any name of the concept that the query asks about."""
        if query not in QUERIES:
            raise UserError(f"there is no query {query!r}; choose one of {', '.join(QUERIES)}")
        self.sql = QUERIES[query].read_text().partition("\n")[2]
        if ("{asked}" in self.sql) != bool(name):
            raise UserError(f"the query {query} {'takes no name' if name else 'needs the name of a concept'}")
        self.tables = [table for table in re.findall(r"\{(\w+)\}", self.sql) if table != "asked"]
        self.name = (name or "").strip()

    def first_rows(self, lake: ArrowLake, limit: int) -> list[dict[str, Any]]:
        """Run the query with DuckDB, in this process."""
        tables = {table: lake.dataset(lake.stored_table(table)) for table in self.tables}
        tables["asked"] = pa.table({"asked_name": [self.name]})
        with tempfile.TemporaryDirectory() as scratch, duckdb.connect(config={"temp_directory": scratch}) as database:
            database.execute(SPARK_SLICE)
            for table, rows in tables.items():
                database.register(table, rows)
            answer = database.sql(self.sql.format_map({table: table for table in tables})).limit(limit)
            return [dict(zip(answer.columns, row, strict=True)) for row in answer.fetchall()]
