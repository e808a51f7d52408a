"""Reading the lake without Spark or Java."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError

from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import CONCEPTS, EXAMPLES, LABELED, Table

ALIGNED = "aligned:"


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

    def dataset(self, table: Table, **equal: str | bool | None) -> ds.Dataset:
        """The rows that have these values. A table that was never written is empty."""
        if delta := self.delta(table):
            rows = delta.to_pyarrow_dataset(filesystem=(self.folder / table.name).files(), schema=table.schema)
        else:
            rows = ds.dataset(table.schema.empty_table())
        for column, value in equal.items():
            rows = rows.filter(ds.field(column) == value)
        return rows

    def read(self, table: Table, **equal: str | bool | None) -> pa.Table:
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

    def vocabulary(self) -> str | None:
        """`umls` once that is loaded, and otherwise `mesh`."""
        delta = self.delta(CONCEPTS)
        return max((part["vocabulary"] for part in delta.partitions()), default=None) if delta else None

    def slices(self, table: Table = EXAMPLES) -> list[tuple[str, str]]:
        """The (recipe, relation) of each slice of examples."""
        delta = self.delta(table)
        return sorted((part["recipe"], part["relation"]) for part in delta.partitions()) if delta else []

    def examples(self, recipe: str | None, relation: str, clinical: bool = False) -> ds.Dataset:
        """One slice: with no recipe named, the only one for the relation. An aligned recipe gives all its relations."""
        table = EXAMPLES.clinical if clinical else EXAMPLES
        slices = self.slices(table)
        if recipe and recipe.startswith(ALIGNED) and recipe in dict(slices):
            return self.dataset(table, recipe=recipe)
        recipes = [
            name
            for name, about in slices
            if about == relation and recipe in (None, name) and not name.startswith(ALIGNED)
        ]
        if len(recipes) == 1:
            return self.dataset(table, recipe=recipes[0], relation=relation)
        if not slices:
            raise UserError(f"{self.root}: this lake has no {table.name}; run `msds extract` first, or see --clinical")
        present = ", ".join(" ".join(names) for names in slices)
        raise UserError(f"{self.root}: choose the examples with --recipe and --relation; it has {present}")

    def labeled(self, name: str, split: str) -> pa.Table:
        for table in LABELED, LABELED.clinical:
            if rows := self.read(table, name=name, split=split):
                return rows
        raise UserError(f"{self.root}: this lake has no {split} split of a set named {name}; see `msds load labeled`")

    def held_out(self, **equal: str) -> pa.Table:
        """The `doc_id` and `sentence` of every pair in a development or test split."""
        tables = (self.dataset(table, **equal) for table in (LABELED, LABELED.clinical))
        return pa.concat_tables(rows.to_table(["doc_id", "sentence"], ds.field("split") != "train") for rows in tables)


def stream(rows: ds.Dataset, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """In order, holding little in memory: by default Arrow reads far ahead of a slow consumer."""
    options = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    scanner = rows.scanner(
        columns,
        batch_size=8192,
        batch_readahead=0,
        fragment_readahead=0,
        use_threads=False,
        fragment_scan_options=options,
    )
    return filter(len, scanner.to_batches())
