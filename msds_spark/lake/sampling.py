"""The paper's seeded sample of examples, drawn in memory that does not grow with the sample or its source."""

import sys
import tempfile
from collections.abc import Iterator
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds

from msds_spark.arrays import Ints, to_numpy
from msds_spark.config import ExportConfig
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import stream

ORDER = ("place", "doc_id", "sentence_index", "subject_start", "object_start", "example_id")
BUCKETS = 1 << 16


class Sample:
    """This shuffles the articles by the seed, and takes their examples in order until each class has its share.

    Rows are counted into buckets by their place in that order. Only each class's last bucket has to be sorted.
    """

    def __init__(self, examples: ds.Dataset, wanted: ExportConfig, at_most: int = sys.maxsize) -> None:
        self.schema, self._examples, self._seed = examples.schema, examples, wanted.seed
        self._buckets = tempfile.TemporaryFile()  # noqa: SIM115  # it lasts as long as this object
        counts = np.zeros((2, BUCKETS), np.int64)
        for batch in stream(examples, ["doc_id", "label"]):
            is_second = to_numpy(batch["label"]) != 1 if wanted.ratio else False
            buckets = (self._places(batch["doc_id"]) >> np.uint64(48)).astype(np.int32) + np.int32(BUCKETS) * is_second
            np.add.at(counts.reshape(-1), buckets, 1)
            self._buckets.write(buckets.tobytes())
        needed, so_far = _shares(counts.sum(1).tolist(), wanted, at_most), counts.cumsum(1)
        self._is_whole = (so_far <= np.array(needed)[:, None]).ravel()
        lacking = needed - (counts * self._is_whole.reshape(2, -1)).sum(1)
        last = self._is_whole.reshape(2, -1).sum(1) + np.array([0, BUCKETS])
        self._others = self._first_of(dict(zip(last[lacking > 0].tolist(), lacking[lacking > 0].tolist(), strict=True)))

    def stream(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """Yield the sample's rows, in the order of the source."""
        for batch, buckets, rows in self._numbered(columns):
            if len(taken := batch.filter(self._is_whole[buckets] | np.isin(rows, self._others))):
                yield taken

    def table(self) -> pa.Table:
        """Return the sample's rows, in the order in which they were drawn."""
        return self._sorted(pa.Table.from_batches(self.stream(self.schema.names)))

    def _first_of(self, counts: dict[int, int]) -> Ints:
        """Return the numbers of the first rows of some buckets."""
        found: dict[int, list[pa.RecordBatch]] = {bucket: [] for bucket in counts}
        for batch, buckets, rows in self._numbered(list(ORDER[1:])) if counts else ():
            for bucket, batches in found.items():
                if (is_in := buckets == bucket).any():
                    batches.append(batch.append_column("row", pa.array(rows)).filter(is_in))
        first = (self._sorted(pa.Table.from_batches(found[bucket]))["row"][:count] for bucket, count in counts.items())
        return np.array([row for rows in first for row in rows.to_pylist()], np.int64)

    def _numbered(self, columns: list[str]) -> Iterator[tuple[pa.RecordBatch, np.ndarray, Ints]]:
        first = 0
        for batch in stream(self._examples, columns):
            self._buckets.seek(4 * first)
            yield batch, np.frombuffer(self._buckets.read(4 * len(batch)), np.int32), first + np.arange(len(batch))
            first += len(batch)

    def _sorted(self, rows: pa.Table) -> pa.Table:
        placed = rows.append_column("place", pa.array(self._places(rows["doc_id"].combine_chunks())))
        return placed.sort_by([(name, "ascending") for name in ORDER]).drop_columns("place")

    def _places(self, doc_ids: pa.Array) -> np.ndarray:
        encoded = doc_ids.dictionary_encode(null_encoding="encode")
        hashes = (
            blake2b(f"{self._seed} {one}".encode(), digest_size=8).digest() for one in encoded.dictionary.to_pylist()
        )
        return np.frombuffer(b"".join(hashes), "<u8")[to_numpy(encoded.indices)]


def _shares(counts: list[int], wanted: ExportConfig, at_most: int) -> list[int]:
    """Return how many positives and negatives to take. With no ratio, every row counts as the first kind."""
    if wanted.ratio:
        left, right = map(int, wanted.ratio.split(":"))
        size = wanted.size or min(at_most, max(1, min(counts[0] // left, counts[1] // right)) * (left + right))
        share = round(size * left / (left + right))
        shares = {"positives": share, "negatives": size - share}
    else:
        assert wanted.size
        shares = {"examples": wanted.size, "others": 0}
    for (name, needed), count in zip(shares.items(), counts, strict=True):
        if needed > count:
            raise UserError(f"this sample needs {needed:,} {name}, and the lake has {count:,}")
    return list(shares.values())
