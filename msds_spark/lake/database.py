"""Running SQL that reads a lake. In the SQL, a name in braces, such as `{facts}`, stands for a table."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from msds_spark.corpora import CLINICAL, LITERATURE
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.lake.base import Lake
from msds_spark.queries import PARTS
from msds_spark.tables import TABLES, Table

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
SPARK_SLICE = "CREATE MACRO slice(items, start, size) AS items[start : start + size - 1]"
Row = dict[str, Any]


class Database(ABC):
    """This holds the literature's tables, or else their clinical twins. A table that was never written is empty."""

    def __init__(self, lake: Lake, is_clinical: bool = False) -> None:
        if is_clinical:
            lake.require_clinical_access()
        self.lake, self.corpus = lake, CLINICAL if is_clinical else LITERATURE

    @abstractmethod
    def rows(self, sql: str, **given: pa.Table) -> list[Row]:
        """Run the SQL. `given` are small tables that it reads beside the lake's."""

    def models(self, named: str | None = None) -> list[str]:
        """List the models that have scored this lake, or only the one that is named, by its name or its folder."""
        models = [values["model"] for values in self.lake.partitions(self.corpus.predictions)]
        models = sorted({*models, *(values["model"] for values in self.lake.partitions(self.corpus.facts))})
        if named and (named := Path(named).name) not in models:
            raise UserError(f"{self.lake.root}: it has no model {named}; it has {', '.join(models) or 'none'}")
        return [named] if named else models

    def require_facts(self) -> None:
        self.lake.require(self.corpus.facts, self.corpus.facts.name, "predict MODEL --lake DIR")

    def _resolved(self, sql: str, given: dict[str, pa.Table]) -> tuple[str, dict[str, Table]]:
        """Find the tables that the SQL reads. A lake of format 3 has no `evidence`, so its predictions stand in."""
        if not self.lake.has(self.corpus.evidence) and self.lake.has(self.corpus.predictions):
            sql = sql.replace("{evidence}", f"({PARTS['old-evidence']})")
        tables = {table.name: table for table in TABLES}
        twins = "clinical/" * self.corpus.is_clinical
        names = set(PLACEHOLDER.findall(sql)).difference(given)
        return sql, {name: tables.get(twins + name) or tables[name] for name in names}


class DuckDatabase(Database):
    """DuckDB answers in this process, without waiting for Java to start."""

    lake: ArrowLake

    def __init__(self, lake: ArrowLake, is_clinical: bool, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(lake, is_clinical)
        self._connection, self._opened = connection, set[str]()

    def rows(self, sql: str, **given: pa.Table) -> list[Row]:
        return [row for batch in self.batches(sql, **given) for row in batch.to_pylist()]

    def batches(self, sql: str, **given: pa.Table) -> pa.RecordBatchReader:
        """Stream the result. It must be read to its end before any other SQL is run."""
        sql, tables = self._resolved(sql, given)
        # Each table is opened once, so that all the statements see the same version of it.
        given |= {name: self.lake.dataset(table) for name, table in tables.items() if name not in self._opened}
        self._opened.update(tables)
        for name, rows in given.items():
            self._connection.register(f"lake_{name}", rows)
        return self._connection.sql(PLACEHOLDER.sub(r"lake_\1", sql)).to_arrow_reader(8192)


@contextmanager
def open_database(lake: ArrowLake, is_clinical: bool = False) -> Iterator[DuckDatabase]:
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect(config={"temp_directory": scratch}) as connection:
        connection.execute(f"SET enable_progress_bar = false; {SPARK_SLICE}")
        yield DuckDatabase(lake, is_clinical, connection)
