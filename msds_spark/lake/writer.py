"""Committing to the lake from the driver. Each method makes one commit, or none if nothing would change."""

import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import pyarrow as pa
from deltalake import CommitProperties, Schema, Transaction, write_deltalake
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions
from pyarrow.fs import FileSelector

from msds_spark.errors import UserError
from msds_spark.lake.folder import STAMP_FILE, Folder
from msds_spark.lake.parts import Parts
from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import TABLES, Table
from msds_spark.storage import delta_options

# Statistics on the id alone: those on text are dear to keep, and would copy text into the log.
PROPERTIES = {"delta.dataSkippingNumIndexedCols": "1"}


class Lake(LakeReader):
    def __init__(self, location: str, confirm_lease: Callable[[], None] = lambda: None) -> None:
        folder = Folder.at(location)
        if not folder.holds(STAMP_FILE):
            if taken := [table.name for table in TABLES if folder.holds(table.name)]:
                raise UserError(
                    f"{folder.root}: this is not a lake, and it has its own '{taken[0]}'; choose another --lake"
                )
            folder.stamp()
        super().__init__(location)
        self.lineage = ""
        """What each commit records of where it came from."""
        self._confirm_lease = confirm_lease

    def add_missing_columns(self, table: Table) -> None:
        if delta := self.delta(table):
            stored = {field.name for field in delta.schema().fields}
            if missing := [field for field in Schema.from_arrow(table.schema).fields if field.name not in stored]:
                delta.alter.add_columns(missing, commit_properties=self._commit_properties())

    def append(self, table: Table, rows: pa.Table) -> None:
        if len(rows) or not self.has(table):
            self._write(table, rows, mode="append")

    def add_missing(self, table: Table, rows: Sequence[tuple]) -> None:
        stored = zip(*self.read(table).to_pydict().values(), strict=True) if rows else ()
        self.append(table, table.arrow(sorted(set(rows).difference(stored), key=repr)))

    def replace(self, table: Table, rows: pa.Table, **partition: str) -> None:
        """Replace the whole table, or one partition."""
        order = [(field.name, "ascending") for field in table.schema if not pa.types.is_nested(field.type)]
        stored = self.dataset(table, **partition)
        if stored.count_rows() != len(rows) or not stored.to_table().sort_by(order).equals(rows.sort_by(order)):
            self._write(table, rows, mode="overwrite", predicate=_sql_filter(partition) if self.has(table) else None)

    @contextmanager
    def new_parts(self, table: Table, **partition: str) -> Iterator[Parts]:
        """Files written through this are deleted at the end, unless they were committed."""
        parts = Parts(table, self.folder / table.name, f"part-{uuid.uuid4().hex[:12]}-", partition)
        self.folder.files().create_dir(table.name)
        try:
            yield parts
        finally:
            files, committed = parts.folder.files(), {piece.name for piece in self.pieces(table)}
            for file in files.get_file_info(FileSelector("", allow_not_found=True)):
                if file.base_name.startswith(parts.prefix) and file.base_name not in committed:
                    files.delete_file(file.base_name)
            if self.folder.is_local and not files.get_file_info(FileSelector("")):
                self.folder.files().delete_dir(table.name)

    def commit_parts(
        self,
        parts: Parts,
        added: list[AddAction],
        removed: Collection[str] = (),
        marks: Mapping[str, int] | None = None,
        replaces_partition: bool = False,
    ) -> None:
        table, schema = parts.table, Schema.from_arrow(parts.table.schema)
        if not (delta := self.delta(table)):
            create_table_with_add_actions(
                parts.folder.root,
                schema,
                added,
                partition_by=list(table.partitions),
                description=table.about,
                configuration=PROPERTIES,
                storage_options=delta_options(),
                commit_properties=self._commit_properties(marks),
            )
            return
        if replaces_partition:
            removed = [piece.name for piece in self.pieces(table, **parts.partition)]
        if added or removed or marks:
            now = int(time.time() * 1000)
            removals = [RemoveAction(name, True, now, partition_values={**parts.partition}) for name in removed]
            delta.create_write_transaction(
                [*added, *removals],
                "append",
                schema,
                list(table.partitions),
                commit_properties=self._commit_properties(marks),
            )

    def _write(self, table: Table, rows: pa.Table, **how: str | None) -> None:
        write_deltalake(  # type: ignore[call-overload]
            (self.folder / table.name).root,
            rows.cast(table.schema),
            partition_by=list(table.partitions) or None,
            **({} if self.has(table) else {"description": table.about, "configuration": PROPERTIES}),
            commit_properties=self._commit_properties(),
            storage_options=delta_options(),
            **how,
        )

    def _commit_properties(self, marks: Mapping[str, int] | None = None) -> CommitProperties:
        self._confirm_lease()
        transactions = [Transaction(name, number) for name, number in (marks or {}).items()]
        return CommitProperties({"userMetadata": self.lineage} if self.lineage else None, app_transactions=transactions)


def _sql_filter(partition: dict[str, str]) -> str | None:
    quoted = {column: value.replace("'", "''") for column, value in partition.items()}
    return " AND ".join(f"{column} = '{value}'" for column, value in quoted.items()) or None
