"""Reading the lake without Spark or Java."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError

from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import EXAMPLES, Table


class LakeReader:
    def __init__(self, location: str) -> None:
        self.folder = Folder.at(location)
        self.root = self.folder.root
        self.folder.check_stamp()

    def delta(self, table: Table) -> DeltaTable | None:
        """None for a table that was never written."""
        if not self.folder.holds(f"{table.name}/_delta_log"):
            return None
        try:
            return DeltaTable((self.folder / table.name).root)
        except TableNotFoundError:
            return None

    def has(self, table: Table) -> bool:
        return self.delta(table) is not None

    def require(self, table: Table, what: str, command: str) -> None:
        if not self.has(table):
            raise UserError(f"{self.root}: this lake has no {what}; run `msds {command}` first")

    def versions(self, tables: Iterable[Table]) -> dict[str, int]:
        return {table.name: delta.version() for table in tables if (delta := self.delta(table))}

    def dataset(self, table: Table, **equal: str) -> ds.Dataset:
        """The rows that have these values. A table that was never written is empty."""
        if delta := self.delta(table):
            rows = delta.to_pyarrow_dataset(filesystem=(self.folder / table.name).files(), schema=table.schema)
        else:
            rows = ds.dataset(table.schema.empty_table())
        for column, value in equal.items():
            rows = rows.filter(ds.field(column) == value)
        return rows

    def read(self, table: Table, **equal: str) -> pa.Table:
        return self.dataset(table, **equal).to_table()

    def pieces(self, table: Table) -> list[Piece]:
        """One for each of the table's files."""
        if not (delta := self.delta(table)):
            return []
        if delta.protocol().min_reader_version > 1:
            raise UserError(f"{self.root}/{table.name}: turn off this table's deletion vectors or column mapping")
        folder, files = self.folder / table.name, pa.table(delta.get_add_actions()).to_pydict()
        return [
            Piece(folder, name, range(rows))
            for name, rows in zip(files["path"], files["num_records"], strict=True)
            if rows
        ]

    def part_names(self, table: Table) -> list[str]:
        return [piece.name for piece in self.pieces(table)]

    def slices(self) -> list[tuple[str, str]]:
        """The (recipe, relation) of each slice of `examples`."""
        delta = self.delta(EXAMPLES)
        return sorted((part["recipe"], part["relation"]) for part in delta.partitions()) if delta else []

    def examples(self, recipe: str | None, relation: str) -> ds.Dataset:
        """One slice. With no recipe named it is the only one present for the relation."""
        slices = self.slices()
        recipes = [name for name, about in slices if about == relation and recipe in (None, name)]
        if len(recipes) == 1:
            return self.dataset(EXAMPLES, recipe=recipes[0], relation=relation)
        if not slices:
            raise UserError(f"{self.root}: this lake has no examples; run `msds extract` first")
        present = ", ".join(" ".join(names) for names in slices)
        raise UserError(f"{self.root}: choose the examples with --recipe and --relation; it has {present}")
