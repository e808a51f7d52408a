"""Which documents a table holds, and in which rows: a few bytes a document, so that the driver can compare tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, expand, hashes, is_among, row_hashes, to_numpy
from msds_spark.lake.pieces import Piece
from msds_spark.stages.job import Job

ROWS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Documents:
    """An entry for each run of rows that belong to one document."""

    pieces: list[Piece]
    ends: list[np.ndarray]
    """For each piece, where each of its runs ends."""
    ids: Ints
    """Hashes."""
    values: dict[str, Ints]
    """Of the columns that were asked for; hashes, where they are text."""

    def __len__(self) -> int:
        return len(self.ids)

    def keys(self, *columns: str, **constants: str) -> Ints:
        """A hash of the id and these values."""
        others = {name: np.repeat(_as_numbers(pa.array([value])), len(self)) for name, value in constants.items()}
        values = {"id": self.ids, **{name: self.values[name] for name in columns}, **others}
        return row_hashes(pa.record_batch(values)).view(np.int64)

    def where(self, wanted: Bools) -> list[Piece]:
        return list(self._where(wanted))

    def _where(self, wanted: Bools) -> Iterator[Piece]:
        at = 0
        for piece, ends in zip(self.pieces, self.ends, strict=True):
            own, at = wanted[at : at + len(ends)], at + len(ends)
            if own.all():
                yield piece
            elif own.any():
                yield piece.only(piece.numbers()[expand(np.append(0, ends[:-1])[own], ends[own])[1]])


def scan(job: Job, pieces: Sequence[Piece], *columns: str) -> Documents:
    names = list(dict.fromkeys(["doc_id", *columns]))

    def of_piece(piece: Piece) -> tuple[Piece, np.ndarray, Ints]:
        sizes, found = [], []
        for batch in piece.batches(names, ROWS_AT_ONCE):
            starts = document_starts(batch)
            sizes.append(np.diff(starts, append=len(batch)))
            found.append(np.stack([_as_numbers(batch[name].take(starts)) for name in names]))
        return piece, np.cumsum(np.concatenate(sizes), dtype=np.int32), np.hstack(found)

    results = job.tasks(pieces, 10 * ROWS_AT_ONCE).map(of_piece).collect() if pieces else []
    ids, *values = np.hstack([np.zeros((len(names), 0), np.int64), *(found for _, _, found in results)])
    scanned, ends = [piece for piece, _, _ in results], [ends for _, ends, _ in results]
    return Documents(scanned, ends, ids, dict(zip(names[1:], values, strict=True)))


def id_hashes(doc_ids: pa.Array) -> Ints:
    return hashes(doc_ids).view(np.int64)


def _as_numbers(values: pa.Array) -> Ints:
    return id_hashes(values) if pa.types.is_string(values.type) else to_numpy(values)


def document_starts(rows: pa.RecordBatch) -> Ints:
    """The first row of each run of one `doc_id`."""
    ids = rows["doc_id"]
    return np.append(0, np.flatnonzero(to_numpy(pc.not_equal(ids[1:], ids[:-1]))) + 1)


def contested(job: Job, pieces: Sequence[Piece]) -> list[Piece]:
    """In tables that should have one row a document, the rows of those that have more."""
    found = scan(job, pieces)
    sizes = np.concatenate([np.diff(ends, prepend=0) for ends in found.ends] or [np.zeros(0)])
    ordered = np.sort(found.ids)
    return found.where(is_among(found.ids, ordered[1:][ordered[1:] == ordered[:-1]]) | (sizes > 1))
