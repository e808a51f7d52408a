"""Training data that need not fit in memory: encoded once to a scratch file, and read back a window at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Ints, hashes, is_drawn, row_hashes, to_numpy
from msds_spark.errors import UserError
from msds_spark.supervise.held_out import HeldOut
from msds_training.encoding import SPANS, Encoding, Rows, encode

PAIR_COLUMNS = ["doc_id", "sentence", *SPANS, "label"]
BAG_COLUMNS = ["subject_id", "object_id"]
ENCODED = pa.schema(
    {
        "tokens": pa.list_(pa.uint32()),
        "label": pa.int16(),
        "document": pa.uint64(),
        "weight": pa.float32(),
        "bag": pa.uint64(),
        "smoothing": pa.float32(),
    }
)
ROWS_PER_CHUNK = 1024
CHUNKS_PER_WINDOW = 64
BATCHES_PER_BUCKET = 32
DEV_SHARE, MOST_DEV_ROWS = 0.1, 10_000


class Batch(NamedTuple):
    rows: Rows
    which: Ints


def check_spans(pairs: pa.RecordBatch, origin: str, first_row: int) -> None:
    if missing := [name for name in PAIR_COLUMNS if pairs[name].null_count]:
        raise UserError(f"{origin}: some rows have no {missing[0]}")
    length = to_numpy(pc.utf8_length(pairs["sentence"]))
    start, end = (np.stack([to_numpy(pairs[name]) for name in SPANS[side::2]]) for side in (0, 1))
    if (outside := ((start < 0) | (end <= start) | (end > length)).any(axis=0)).any():
        raise UserError(f"{origin}: row {first_row + int(outside.argmax())} has a span outside its sentence")


class Dataset:
    def __init__(
        self,
        pairs: Iterable[pa.RecordBatch],
        held_out: HeldOut,
        origin: str,
        encoding: Encoding = encode,
        classes: int = 2,
    ) -> None:
        """Encode the pairs to a scratch file, skipping sentences that are held out for evaluation."""
        self.origin, self.classes, self._encoding = origin, classes, encoding
        self._counts = np.zeros(classes, np.int64)
        self.size = self.dropped = self.checksum = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # it lasts as long as this object
        with pa.ipc.new_file(self._file, ENCODED) as writer:
            for batch in pairs:
                check_spans(batch, origin, self.size + self.dropped + 1)
                sentences = batch["sentence"].dictionary_encode()
                barred = np.array([sentence in held_out for sentence in sentences.dictionary.to_pylist()], bool)
                kept = batch.filter(~barred[to_numpy(sentences.indices)])
                self.dropped += len(batch) - len(kept)
                if len(kept):
                    writer.write_table(self._encoded(kept), ROWS_PER_CHUNK)
        self._reader = pa.ipc.open_file(self._file)
        if np.count_nonzero(self._counts) < 2:
            what = (
                f"all {self.size:,} examples have the label {self._counts.argmax()}"
                if self.size
                else "there are no examples"
            )
            held = f" ({self.dropped:,} more are held out)" if self.dropped else ""
            raise UserError(f"{origin}: {what}{held}; training needs both classes")

    def _encoded(self, pairs: pa.RecordBatch) -> pa.Table:
        tokens, labels, names = self._encoding(pairs), to_numpy(pairs["label"]), pairs.schema.names
        self.size += len(pairs)
        self._counts += np.bincount(labels, minlength=self.classes)
        self.checksum = crc32(to_numpy(tokens.values).tobytes() + labels.astype(np.int8).tobytes(), self.checksum)
        documents = hashes(pairs["doc_id"].cast(pa.string()))
        weights = pairs["weight"] if "weight" in names else np.ones(len(pairs), np.float32)
        smoothing = to_numpy(pairs["smoothing"]) if "smoothing" in names else np.zeros(len(pairs), np.float32)
        self.checksum = crc32(smoothing[smoothing > 0].tobytes(), self.checksum)
        bags = row_hashes(pairs.select([name for name in (*BAG_COLUMNS, "label") if name in names]))
        return pa.table([tokens, labels.astype(np.int16), documents, weights, bags, smoothing], schema=ENCODED)

    def windows(self, rng: np.random.Generator) -> Iterator[pa.Table]:
        """Yield every row once, in windows of chunks drawn at random from the whole dataset."""
        chunks = rng.permutation(self._reader.num_record_batches)
        for window in np.array_split(chunks, -(-len(chunks) // CHUNKS_PER_WINDOW)):
            yield pa.Table.from_batches([self._reader.get_batch(chunk) for chunk in window.tolist()])

    def bag_windows(self, rng: np.random.Generator) -> Iterator[pa.Table]:
        """Yield every row once, keeping all the rows of a bag in the same window."""
        count = -(-self.size // (ROWS_PER_CHUNK * CHUNKS_PER_WINDOW))
        for window in rng.permutation(count).tolist():
            chunks = map(self._reader.get_batch, range(self._reader.num_record_batches))
            yield pa.Table.from_batches(chunk.filter(chunk["bag"].to_numpy() % count == window) for chunk in chunks)


def rows_of(table: pa.Table) -> Rows:
    labels, weights, bags, smoothing = (table[name].to_numpy() for name in ("label", "weight", "bag", "smoothing"))
    return Rows.of(table["tokens"].combine_chunks())._replace(
        labels=labels.astype(np.int64), weights=weights, bags=bags, smoothing=smoothing
    )


def like_lengths(lengths: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """Make shuffled batches of rows of similar length, so that little time is spent on padding."""
    order, batches = rng.permutation(len(lengths)), []
    for start in range(0, len(order), size * BATCHES_PER_BUCKET):
        bucket = order[start : start + size * BATCHES_PER_BUCKET]
        batches += np.split(bucket[np.argsort(lengths[bucket], kind="stable")], range(size, len(bucket), size))
    return [batches[at] for at in rng.permutation(len(batches))]


class Split:
    """This splits a dataset by document into training and development rows, using a seed."""

    def __init__(self, dataset: Dataset, seed: int, dev: Dataset | None = None) -> None:
        self._dataset, self._seed, self.classes = dataset, seed, dataset.classes
        self._dev_share = 0.0 if dev else min(DEV_SHARE, MOST_DEV_ROWS / dataset.size)
        windows = (dev or dataset).windows(np.random.default_rng(0))
        self.dev = rows_of(pa.concat_tables(table if dev else table.filter(self._is_dev(table)) for table in windows))
        self.size = dataset.size - (0 if dev else len(self.dev.labels))
        if not self.size or len(set(self.dev.labels)) < 2:
            raise UserError(
                f"{dataset.origin}: there are too few documents to cut a development set that has both classes"
            )

    def _is_dev(self, table: pa.Table) -> np.ndarray:
        return is_drawn(table["document"].to_numpy(), self._dev_share, self._seed)

    def _windows(self, rng: np.random.Generator) -> Iterator[Rows]:
        return (rows_of(table.filter(~self._is_dev(table))) for table in self._dataset.windows(rng))

    def sample(self) -> Rows:
        """Return about 65,000 of the training rows, or all of them if there are fewer."""
        return next(self.windows())

    def windows(self) -> Iterator[Rows]:
        """Yield every training row once, in windows that fit in memory."""
        return self._windows(np.random.default_rng(self._seed))

    def batches(self, epoch: int, size: int) -> Iterator[Batch]:
        """Yield the batches of an epoch, which are the same on every worker."""
        rng = np.random.default_rng([self._seed, epoch])
        for rows in self._windows(rng):
            yield from (Batch(rows, which) for which in like_lengths(rows.lengths, size, rng))
