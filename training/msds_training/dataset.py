"""Training data that need not fit in memory: copied to scratch files, and read back a window at a time.

A window is tokenised when it is first needed, each worker doing a part, and its tokens are kept for later epochs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import (
    Bools,
    Ints,
    conform,
    hashes,
    is_drawn,
    joined_batches,
    row_hashes,
    slices_of,
    text_bytes,
    to_numpy,
)
from msds_spark.errors import UserError
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import Backend
from msds_training.encoding import Encoding, Rows, encode
from msds_training.spans import SPANS
from msds_training.spool import Spool, serialised
from msds_training.threads import ahead, helpers

PAIR_COLUMNS = ["doc_id", "sentence", *SPANS, "label"]
BAG_COLUMNS = ["subject_id", "object_id"]
TYPE_COLUMNS = ["subject_type", "object_type"]
TEXT = pa.schema(
    {"sentence": pa.string(), **dict.fromkeys(SPANS, pa.int32()), **dict.fromkeys(TYPE_COLUMNS, pa.string())}
)
FACTS = pa.schema(
    {
        "label": pa.int16(),
        "document": pa.uint64(),
        "weight": pa.float32(),
        "bag": pa.uint64(),
        "smoothing": pa.float32(),
        "characters": pa.int32(),
    }
)
ROWS_PER_CHUNK = 1024
CHUNKS_PER_WINDOW, CHUNKS_PER_TASK = 64, 8
BATCHES_PER_BUCKET = 32
DEV_SHARE, MOST_DEV_ROWS = 0.1, 10_000


class Batch(NamedTuple):
    rows: Rows
    which: Ints


class WindowBatch(NamedTuple):
    """This batch is not tokenised until its rows are read, so counting or skipping batches is cheap."""

    window: Window
    which: Ints

    @property
    def rows(self) -> Rows:
        return self.window.rows


def check_spans(pairs: pa.RecordBatch, origin: str, first_row: int) -> None:
    if missing := [name for name in PAIR_COLUMNS if pairs[name].null_count]:
        raise UserError(f"{origin}: some rows have no {missing[0]}")
    length = to_numpy(pc.utf8_length(pairs["sentence"]))
    start, end = (np.stack([to_numpy(pairs[name]) for name in SPANS[side::2]]) for side in (0, 1))
    if (outside := ((start < 0) | (end <= start) | (end > length)).any(axis=0)).any():
        raise UserError(f"{origin}: row {first_row + int(outside.argmax())} has a span outside its sentence")


class _Part(NamedTuple):
    """This is one batch of the input, ready to store."""

    chunks: list[tuple[pa.Buffer, pa.Buffer]]
    labels: np.ndarray
    types: set[str]
    dropped: int
    checksum: int


class Dataset:
    def __init__(
        self,
        pairs: Iterable[pa.RecordBatch],
        held_out: HeldOut,
        origin: str,
        encoding: Encoding = encode,
        classes: int = 2,
        backend: Backend | None = None,
    ) -> None:
        """Store the pairs, except held-out sentences. The backend's workers must all read the same windows' rows."""
        self.origin, self.classes, self.encoding, self.backend = origin, classes, encoding, backend or Backend()
        self.size = self.dropped = self.checksum = 0
        self.types: set[str] = set()
        self.texts, self.facts, self.tokens, self._held_out = Spool(), Spool(), Spool(), held_out
        counts = np.zeros(classes, np.int64)
        for part in ahead(self._part, _with_first_rows(pairs)):
            self._store(part.chunks)
            counts += np.bincount(part.labels, minlength=classes)
            self.size, self.dropped = self.size + len(part.labels), self.dropped + part.dropped
            self.types |= part.types
            self.checksum = crc32(part.checksum.to_bytes(4), self.checksum)
        self._chunks = len(self.texts)
        if np.count_nonzero(counts) < 2:
            what = (
                f"all {self.size:,} examples have the label {counts.argmax()}" if self.size else "there are no examples"
            )
            held = f" ({self.dropped:,} more are held out)" if self.dropped else ""
            raise UserError(f"{origin}: {what}{held}; training needs both classes")

    def _part(self, given: tuple[pa.RecordBatch, int]) -> _Part:
        check_spans(given[0], self.origin, given[1])
        is_barred = self._held_out.has_each(given[0]["sentence"].cast(pa.string()))
        pairs = given[0].filter(~is_barred) if is_barred.any() else given[0]
        texts, names, labels = conform(pairs, TEXT), pairs.schema.names, to_numpy(pairs["label"]).astype(np.int16)
        types = set().union(*(texts[name].unique().to_pylist() for name in TYPE_COLUMNS))
        if None in types:  # an encoding that needs types should fail now, and not hours into the run
            self.encoding(texts.filter(pc.or_(*(texts[name].is_null() for name in TYPE_COLUMNS)))[:1])
        weights = pairs["weight"] if "weight" in names else np.ones(len(pairs), np.float32)
        smoothing = to_numpy(pairs["smoothing"]) if "smoothing" in names else np.zeros(len(pairs), np.float32)
        bags = row_hashes(pairs.select([name for name in (*BAG_COLUMNS, "label") if name in names]))
        documents, lengths = hashes(pairs["doc_id"].cast(pa.string())), pc.utf8_length(texts["sentence"])
        facts = pa.record_batch([labels, documents, weights, bags, smoothing, lengths], schema=FACTS)

        data, bounds = text_bytes(texts["sentence"])
        checksum = crc32(data[bounds[0] :].data)
        for values in labels, smoothing, documents, *(to_numpy(texts[name]) for name in SPANS):
            checksum = crc32(values.tobytes(), checksum)
        return _Part(_chunked(texts, facts), labels, types - {None}, int(is_barred.sum()), checksum)

    def _store(self, chunks: Iterable[tuple[pa.Buffer, pa.Buffer]]) -> range:
        first = len(self.texts)
        for number, (texts, facts) in enumerate(chunks, first):
            self.texts.put(number, texts)
            self.facts.put(number, facts)
        return range(first, len(self.texts))

    def windows(self, rng: np.random.Generator, keep: Callable[[pa.Table], Bools] | None = None) -> Iterator[Window]:
        """Yield once every row that is to be kept, in windows of chunks drawn at random from the whole dataset."""
        parts = np.array_split(rng.permutation(self._chunks), -(-self._chunks // CHUNKS_PER_WINDOW))
        return _linked(Window(self, part.tolist(), keep) for part in parts)

    def bag_windows(self, rng: np.random.Generator) -> Iterator[Window]:
        """Yield every row once, keeping all the rows of a bag in the same window."""
        return _linked(Window(self, self._by_bag[at]) for at in rng.permutation(len(self._by_bag)))

    @cached_property
    def _by_bag(self) -> list[list[int]]:
        """Store the rows again, in one pass, and return the chunks of each window."""
        count = -(-self.size // (ROWS_PER_CHUNK * CHUNKS_PER_WINDOW))
        found: list[list[int]] = [[] for _ in range(count)]
        for window in self.windows(np.random.default_rng(0)):
            target = (window.bags % count).astype(np.int64)
            order = np.argsort(target, kind="stable")
            texts, facts = (_read(spool, window.chunks).take(order) for spool in (self.texts, self.facts))
            for chunks, edges in zip(found, pairwise(np.searchsorted(target[order], range(count + 1))), strict=True):
                chunks += self._store(_chunked(texts[slice(*edges)], facts[slice(*edges)]))
        return list(filter(len, found))

    def rows_where(self, keep: Callable[[pa.Table], Bools] | None) -> Rows:
        """Return a few of the rows, tokenising no others."""

        def kept(window: Window) -> tuple[pa.RecordBatch, pa.Table]:
            return _read(self.texts, window.chunks).filter(window.is_kept), window.facts

        texts, facts = zip(*ahead(kept, self.windows(np.random.default_rng(0), keep)), strict=True)
        tokens = [*ahead(self.encoding, joined_batches(texts, ROWS_PER_CHUNK * CHUNKS_PER_TASK))]
        return _rows(pa.chunked_array(tokens, pa.list_(pa.uint32())).combine_chunks(), pa.concat_tables(facts))


class Window:
    def __init__(self, data: Dataset, chunks: list[int], keep: Callable[[pa.Table], Bools] | None = None) -> None:
        self._data, self.chunks = data, chunks
        facts = pa.table(_read(data.facts, chunks))
        self.is_kept = keep(facts) if keep else np.ones(len(facts), bool)
        self.facts = facts.filter(self.is_kept)
        self.labels, self.bags, self.characters = (
            self.facts[name].to_numpy() for name in ("label", "bag", "characters")
        )
        self.following: Window | None = None

    @cached_property
    def rows(self) -> Rows:
        """Return the tokenised rows, and start on the following window's."""
        data, tasks = self._data, self._tasks
        if self.following:
            _ = self.following._tasks
        if any(chunk not in data.tokens for chunk in self.chunks):
            for chunk, tokens in chain(*data.backend.gather([one for task in tasks for one in task.result()])):
                data.tokens.put(chunk, tokens)
        tasks.clear()
        self.following = None
        return _rows(_read(data.tokens, self.chunks)[0].filter(self.is_kept), self.facts)

    @cached_property
    def _tasks(self) -> list[Future[list[tuple[int, pa.Buffer]]]]:
        mine = [chunk for chunk in self.chunks if chunk not in self._data.tokens][self._data.backend.share]
        starts = range(0, len(mine), CHUNKS_PER_TASK)
        return [helpers().submit(_tokenised, self._data, mine[at : at + CHUNKS_PER_TASK]) for at in starts]


def _tokenised(data: Dataset, chunks: list[int]) -> list[tuple[int, pa.Buffer]]:
    texts = [data.texts[chunk] for chunk in chunks]
    tokens = pa.record_batch([data.encoding(pa.concat_batches(texts))], ["tokens"])
    edges = pairwise(np.cumsum([0, *map(len, texts)]))
    return [(chunk, serialised(tokens[start:stop])) for chunk, (start, stop) in zip(chunks, edges, strict=True)]


def _with_first_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, int]]:
    row = 1
    for batch in filter(len, batches):
        yield batch, row
        row += len(batch)


def _chunked(texts: pa.RecordBatch, facts: pa.RecordBatch) -> list[tuple[pa.Buffer, pa.Buffer]]:
    return list(zip(*(map(serialised, slices_of(rows, ROWS_PER_CHUNK)) for rows in (texts, facts)), strict=True))


def _read(spool: Spool, chunks: Sequence[int]) -> pa.RecordBatch:
    return pa.concat_batches([spool[chunk] for chunk in chunks])


def _linked(windows: Iterable[Window]) -> Iterator[Window]:
    for window, following in pairwise(chain(windows, [None])):
        assert window
        window.following = following
        yield window
        window.following = None


def _rows(tokens: pa.ListArray, facts: pa.Table) -> Rows:
    labels, weights, bags, smoothing = (facts[name].to_numpy() for name in ("label", "weight", "bag", "smoothing"))
    return Rows.of(tokens)._replace(labels=labels.astype(np.int64), weights=weights, bags=bags, smoothing=smoothing)


def like_lengths(lengths: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """Make shuffled batches of rows of similar length, so that little time is spent on padding."""
    order, batches = rng.permutation(len(lengths)), []
    for start in range(0, len(order), size * BATCHES_PER_BUCKET):
        bucket = order[start : start + size * BATCHES_PER_BUCKET]
        bucket = bucket[np.argsort(lengths[bucket], kind="stable")]
        batches += [bucket[at : at + size] for at in range(0, len(bucket), size)]
    return [batches[at] for at in rng.permutation(len(batches))]


class Split:
    """This splits a dataset by document into training and development rows, using a seed."""

    def __init__(self, dataset: Dataset, seed: int, dev: Dataset | None = None) -> None:
        self._dataset, self._seed, self.classes = dataset, seed, dataset.classes
        self._dev_share = 0.0 if dev else min(DEV_SHARE, MOST_DEV_ROWS / dataset.size)
        self.dev = dev.rows_where(None) if dev else dataset.rows_where(self._is_dev)
        self.size = dataset.size - (0 if dev else len(self.dev.labels))
        if not self.size or len(set(self.dev.labels)) < 2:
            raise UserError(
                f"{dataset.origin}: there are too few documents to cut a development set that has both classes"
            )

    def _is_dev(self, table: pa.Table) -> np.ndarray:
        return is_drawn(table["document"].to_numpy(), self._dev_share, self._seed)

    def _windows(self, rng: np.random.Generator) -> Iterator[Window]:
        return self._dataset.windows(rng, lambda facts: ~self._is_dev(facts))

    def sample(self) -> Rows:
        """Return about 65,000 of the training rows, or all of them if there are fewer."""
        return next(self.windows())

    def windows(self) -> Iterator[Rows]:
        """Yield every training row once, in windows that fit in memory."""
        return (one.rows for one in self._windows(np.random.default_rng(self._seed)))

    def batches(self, epoch: int, size: int, by_length: bool = True) -> Iterator[WindowBatch]:
        """Yield the batches of an epoch, which are the same on every worker."""
        rng = np.random.default_rng([self._seed, epoch])
        for window in self._windows(rng):
            yield from (WindowBatch(window, which) for which in like_lengths(window.characters * by_length, size, rng))
