"""Committing to the lake from the driver. Each method makes one commit, or none if nothing would change."""

import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
from deltalake import CommitProperties, Schema, write_deltalake
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions
from pyarrow.fs import FileSelector

from msds_spark.errors import UserError
from msds_spark.lake.folder import STAMP_FILE, Folder
from msds_spark.lake.parts import Parts
from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import TABLES, Table

# Statistics on the id alone: those on text are dear to keep, and would copy text into the log.
PROPERTIES = {"delta.dataSkippingNumIndexedCols": "1"}


class Lake(LakeReader):
    def __init__(self, location: str) -> None:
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
            self._write(table, rows, mode="overwrite", predicate=sql_filter(partition) if self.has(table) else None)

    @contextmanager
    def new_parts(self, table: Table) -> Iterator[Parts]:
        """Files written through this are deleted at the end, unless they were committed."""
        parts = Parts(table, self.folder / table.name, f"part-{uuid.uuid4().hex[:12]}-")
        self.folder.files().create_dir(table.name)
        try:
            yield parts
        finally:
            files, committed = parts.folder.files(), set(self.part_names(table))
            for file in files.get_file_info(FileSelector("")):
                if file.base_name.startswith(parts.prefix) and file.base_name not in committed:
                    files.delete_file(file.base_name)
            if not files.get_file_info(FileSelector("")):
                self.folder.files().delete_dir(table.name)

    def commit_parts(self, table: Table, added: list[AddAction], removed: Collection[str] = ()) -> None:
        schema = Schema.from_arrow(table.schema)
        if not (delta := self.delta(table)):
            create_table_with_add_actions(
                (self.folder / table.name).root,
                schema,
                added,
                description=table.about,
                configuration=PROPERTIES,
                commit_properties=self._commit_properties(),
            )
        elif added or removed:
            removals = [
                RemoveAction(name, deletion_timestamp=int(time.time() * 1000), data_change=True) for name in removed
            ]
            delta.create_write_transaction(
                [*added, *removals], "append", schema, commit_properties=self._commit_properties()
            )

    def _write(self, table: Table, rows: pa.Table, **how: str | None) -> None:
        write_deltalake(  # type: ignore[call-overload]
            (self.folder / table.name).root,
            rows.cast(table.schema),
            partition_by=list(table.partitions) or None,
            **({} if self.has(table) else {"description": table.about, "configuration": PROPERTIES}),
            commit_properties=self._commit_properties(),
            **how,
        )

    def _commit_properties(self) -> CommitProperties:
        return CommitProperties({"userMetadata": self.lineage} if self.lineage else None)


def sql_filter(partition: dict[str, str]) -> str | None:
    """Partition values are our own names, or ones that were checked to be plain words."""
    assert not any(set(value) & set("'\\") for value in partition.values())
    return " AND ".join(f"{column} = '{value}'" for column, value in partition.items()) or None
