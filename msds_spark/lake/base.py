"""A lake's tables as the driver sees them: their versions, and the small ones as Arrow tables."""

import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import pyarrow as pa

from msds_spark.errors import UserError
from msds_spark.lake.location import Location
from msds_spark.tables import ANCESTORS, EVIDENCE, TABLES, VERDICTS, Table

FORMAT_VERSION, OLDEST_FORMAT = 4, 3
STAMP_FILE = "lake.json"
STAMP = json.dumps({"format": FORMAT_VERSION})
PROPERTIES = {
    # Statistics on text are slow to compute, and would copy it into the log.
    "delta.dataSkippingNumIndexedCols": "1",
    "delta.autoOptimize.autoCompact": "true",
}
MADE_BY_MIGRATION = (ANCESTORS, VERDICTS, EVIDENCE, VERDICTS.clinical, EVIDENCE.clinical)
Value = str | bool | None


class Lake(ABC):
    """`ArrowLake` does this with no Java, and `SparkLake` wherever a Spark session can reach."""

    def __init__(self, location: str) -> None:
        self.location = Location.of(location)
        self.root = self.location.root
        self.lineage = ""
        """Appends and overwrites record this in their table's history."""

    @abstractmethod
    def read(self, table: Table, columns: Sequence[str] | None = None, **equal: Value) -> pa.Table:
        """Read the rows that have these values. A table that was never written is empty."""

    @abstractmethod
    def partitions(self, table: Table) -> list[dict[str, str]]:
        """List the values of the table's partition columns, in order."""

    @abstractmethod
    def read_properties(self, table: Table) -> dict[str, str]: ...

    @abstractmethod
    def write_properties(self, table: Table, properties: Mapping[str, str]) -> None: ...

    @abstractmethod
    def write_stamp(self) -> None: ...

    @abstractmethod
    def _read_stamp(self) -> str | None: ...

    @abstractmethod
    def _version(self, table: Table) -> int | None: ...

    @abstractmethod
    def _write(self, table: Table, rows: pa.Table, replacing: Mapping[str, str] | None) -> None:
        """Append the rows, or put them in place of those that have the values in `replacing`."""

    @abstractmethod
    def _exists(self, name: str) -> bool:
        """Tell whether there is such a file or folder. It raises PermissionError for one that is closed to us."""

    def confirm_lease(self) -> None:  # noqa: B027
        """This is called before each commit. A lease replaces it with a check that it is still held."""

    @cached_property
    def may_read_clinical(self) -> bool:
        try:
            self._exists("clinical")
        except PermissionError:
            return False
        return True

    def require_clinical_access(self) -> None:
        if not self.may_read_clinical:
            raise UserError(f"{self.root}/clinical: you have no permission to read this")

    def version(self, table: Table) -> int | None:
        """Return None for a table that was never written, or a clinical one that this user may not read."""
        return None if table.is_clinical and not self.may_read_clinical else self._version(table)

    def versions(self, tables: Iterable[Table]) -> dict[str, int]:
        return {table.name: version for table in tables if (version := self.version(table)) is not None}

    def has(self, table: Table) -> bool:
        return self.version(table) is not None

    def require(self, table: Table, what: str, command: str) -> None:
        if not self.has(table):
            self._require_migrated_for(table)
            raise UserError(f"{self.root}: this lake has no {what}; run `msds {command}` first")

    def stored_table(self, name: str) -> Table:
        table = next((table for table in TABLES if table.name == name), None)
        if table and table.is_clinical:
            self.require_clinical_access()
        if table and not self.has(table):
            self._require_migrated_for(table)
        if not table or not self.has(table):
            raise UserError(f"{self.root}: this lake has no {name}; it has {', '.join(self.versions(TABLES))}")
        return table

    def require_migrated(self) -> None:
        if (version := self.format()) < FORMAT_VERSION:
            command = f"msds migrate --lake {shlex.quote(self.root)}"
            raise UserError(f"{self.root}: this needs what a lake of format {version} lacks; run `{command}` once")

    def _require_migrated_for(self, table: Table) -> None:
        if table in MADE_BY_MIGRATION:
            self.require_migrated()

    def create(self, table: Table) -> None:
        """Create an empty table, unless it exists."""
        if not self.has(table):
            self._write(table, table.schema.empty_table(), None)

    def append(self, table: Table, rows: pa.Table) -> None:
        if len(rows) or not self.has(table):
            self._write(table, rows, None)

    def add_missing(self, table: Table, rows: Sequence[tuple]) -> None:
        stored = zip(*self.read(table).to_pydict().values(), strict=True) if rows else ()
        self.append(table, table.arrow(sorted(set(rows).difference(stored), key=repr)))

    def replace(self, table: Table, rows: pa.Table, **partition: str) -> None:
        """Replace the whole table or one partition, unless it already has these rows."""
        order = [(field.name, "ascending") for field in table.schema if not pa.types.is_nested(field.type)]
        stored = self.read(table, None, **partition)
        rows = rows.cast(table.schema)
        if len(stored) != len(rows) or not (stored.equals(rows) or stored.sort_by(order).equals(rows.sort_by(order))):
            self._write(table, rows, partition)

    def is_stamped(self) -> bool:
        return self._read_stamp() is not None

    def format(self) -> int:
        """Return the lake's format version, if it is a lake that this release can open."""
        if (stamp := self._read_stamp()) is None:
            raise UserError(f"{self.root}: there is no lake here; name one with --lake")
        try:
            version = int(json.loads(stamp)["format"])
        except ValueError, KeyError, TypeError:
            raise UserError(f"{self.root}/{STAMP_FILE}: this is damaged; it should hold {STAMP}") from None
        if not OLDEST_FORMAT <= version <= FORMAT_VERSION:
            remedy = "upgrade msds-spark" if version > FORMAT_VERSION else "run `msds extract` of release 0.3.0 first"
            raise UserError(f"{self.root}: this lake has format {version}, not {FORMAT_VERSION}; {remedy}")
        return version

    def create_if_missing(self) -> None:
        if not self.is_stamped():
            if taken := [table.name for table in TABLES if not table.is_clinical and self._exists(table.name)]:
                raise UserError(
                    f"{self.root}: this is not a lake, and it has its own '{taken[0]}'; choose another --lake"
                )
            self.write_stamp()
