"""Pieces of a table that a worker reads straight into Arrow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from msds_spark.arrays import Ints
from msds_spark.lake.folder import Folder


@dataclass(frozen=True)
class Piece:
    """Some rows of one of a table's files."""

    folder: Folder
    name: str
    rows: range | Ints
    """Row numbers, in rising order."""

    def __len__(self) -> int:
        return len(self.rows)

    def numbers(self) -> Ints:
        return np.arange(self.rows.start, self.rows.stop) if isinstance(self.rows, range) else self.rows

    @property
    def key(self) -> tuple[str, int]:
        return self.name, int(self.rows[0])

    def only(self, rows: range | Ints) -> "Piece":
        return replace(self, rows=rows)

    def split(self, most_rows: int) -> list["Piece"]:
        count = -(-len(self) // most_rows)
        return [self.only(self.rows[len(self) * at // count : len(self) * (at + 1) // count]) for at in range(count)]

    def batches(self, columns: Sequence[str] | None = None, size: int = 2000) -> Iterator[pa.RecordBatch]:
        rows = self.numbers()
        with self.folder.files().open_input_file(self.name) as source:
            file, start = pq.ParquetFile(source), 0
            for group in range(file.num_row_groups):
                count = file.metadata.row_group(group).num_rows
                wanted = rows[np.searchsorted(rows, start) : np.searchsorted(rows, start + count)] - start
                start += count
                if len(wanted):
                    table = file.read_row_group(group, columns, use_threads=False)
                    table = table.cast(pa.schema(_without_views(pa.struct(table.schema))))
                    yield from (table if len(wanted) == count else table.take(wanted)).to_batches(size)


def rows_by_file(pieces: Iterable[Piece]) -> dict[str, Ints]:
    found = defaultdict(list)
    for piece in pieces:
        found[piece.name].append(piece.numbers())
    return {name: np.concatenate(rows) for name, rows in found.items()}


def _without_views(kind: pa.DataType) -> pa.DataType:
    """deltalake's compaction marks text as string views, which most of Arrow's functions refuse."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_without_views(kind.value_type)))
    return pa.string() if pa.types.is_string_view(kind) else kind
