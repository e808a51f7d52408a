"""Array functions that several kernels share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def expand(start: NDArray[np.integer], stop: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Return each number in the ranges `start[i]:stop[i]`, as (i, number)."""
    sizes = stop - start
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(sizes))[owner]


def linked(numbers: Ints, links: Ints) -> tuple[Ints, Ints]:
    """List what each number is linked to, as (its position, the other number).

    `links` is sorted, and each has a number in its high 32 bits and the other in its low ones.
    """
    at, link = expand(np.searchsorted(links, numbers << 32), np.searchsorted(links, (numbers + 1) << 32))
    return at, links[link] & 0xFFFFFFFF


def look_up(keys: pa.Array, values: Mapping[str, int], missing: int) -> Ints:
    """Return the value of each key, asking the mapping once for each distinct key."""
    encoded = keys.dictionary_encode()
    found = [values.get(key, missing) for key in encoded.dictionary.to_pylist()]
    return np.array([*found, missing], np.int64)[encoded.indices.fill_null(-1).to_numpy()]


def flatten(lists: pa.ListArray) -> tuple[Ints, pa.Array]:
    """Return the number of the list that each member is in, and the members of all the lists."""
    return lists.value_parent_indices().to_numpy(), lists.flatten()


def any_member(lists: pa.ListArray | pa.ChunkedArray, test: Callable[[pa.Array], pa.Array]) -> Bools:
    """Tell whether any member of each list passes the test."""
    passed = pc.list_parent_indices(lists).filter(test(pc.list_flatten(lists)))
    return np.bincount(to_numpy(passed), minlength=len(lists)) > 0


def any_match(lists: pa.ListArray | pa.ChunkedArray, pattern: str) -> Bools:
    return any_member(lists, lambda members: pc.match_substring_regex(members, pattern))


def to_numpy(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def hashes(values: pa.Array) -> NDArray[np.uint64]:
    """Hash each value, with the same result on any machine."""
    if not pa.types.is_string(values.type):
        return pd.util.hash_array(to_numpy(values.cast(pa.int64())))
    encoded = values.dictionary_encode(null_encoding="encode")
    return pd.util.hash_array(to_numpy(encoded.dictionary), categorize=False)[to_numpy(encoded.indices)]


def row_hashes(rows: pa.RecordBatch) -> NDArray[np.uint64]:
    mixed = np.zeros(len(rows), np.uint64)
    for column in rows.columns:
        mixed = pd.util.hash_array(mixed) ^ hashes(column)
    return mixed


def hex_ids(hashed: NDArray[np.uint64], is_missing: Bools | None = None) -> pa.Array:
    digits = np.frombuffer(hashed.astype(">u8").tobytes().hex().upper().encode(), "S16")
    return pa.array(digits, pa.binary(16), mask=is_missing).cast(pa.binary()).cast(pa.string())


def content_hash(rows: pa.Table) -> int:
    """Hash a table of text, whatever the order of its rows and however it is stored."""
    total = 0
    for batch in rows.to_batches(1 << 18):
        texts = (pc.binary_join(one, " ") if pa.types.is_list(one.type) else one for one in batch.columns)
        total += int(row_hashes(pa.record_batch(list(texts), batch.schema.names)).sum())
    return total % 2**64


def is_among(values: np.ndarray, others: np.ndarray) -> Bools:
    """Do what `np.isin` does, by hashing."""
    return pd.Index(values).isin(others)


def is_drawn(hashed: NDArray[np.uint64], rate: float, seed: int = 0) -> Bools:
    """Draw a seeded sample, in which each row's own hash decides whether it is taken."""
    return pd.util.hash_array(hashed + np.uint64(seed)) >> np.uint64(11) < rate * 2**53


def batch_of(rows: Sequence[tuple], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Give a batch this schema. Columns that it lacks are null."""
    names = set(batch.schema.names)
    columns = [
        batch[one.name].cast(one.type) if one.name in names else pa.nulls(len(batch), one.type) for one in schema
    ]
    return pa.record_batch(columns, schema=schema)


def slices_of(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    return (batch.slice(start, size) for start in range(0, len(batch), size))


def joined_batches(batches: Iterable[pa.RecordBatch], least_rows: int) -> Iterator[pa.RecordBatch]:
    """Join batches until each has this many rows, or 64 MB. None is empty."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= least_rows or sum(one.nbytes for one in waiting) >= 64 << 20:
            yield pa.concat_batches(waiting) if waiting[1:] else batch
            waiting = []
    if waiting:
        yield pa.concat_batches(waiting)


def run_starts(values: pa.Array) -> Ints:
    """Return the position at which each run of equal values starts."""
    return np.append(0, np.flatnonzero(to_numpy(pc.not_equal(values[1:], values[:-1]))) + 1)


def text_bytes(texts: pa.StringArray | pa.BinaryArray) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """Return the bytes that hold the texts, and where in them each text starts and the last one ends."""
    bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1]), bounds


def byte_offsets(texts: pa.StringArray, edges: Ints) -> Ints:
    """Turn a row of character offsets for each text into positions in its `text_bytes`."""
    data, bounds = text_bytes(texts)
    # Each offset moves on by the continuation bytes of UTF-8 that come before it.
    extra = np.flatnonzero(data[bounds[0] :].view(np.int8) < -64) + bounds[0]
    characters = (bounds[:-1] - np.searchsorted(extra, bounds[:-1]))[:, None] + edges
    return characters + np.searchsorted(extra - np.arange(len(extra)), characters, "right")


def replace_two_spans(texts: pa.StringArray, edges: Ints, words: Sequence[str], chosen: Ints) -> pa.StringArray:
    """Put a word in place of two spans of each text.

    A row of `edges` has the four offsets in rising order, and a row of `chosen` has two positions in `words`.
    """
    if not len(texts):
        return texts
    (_, bounds), cuts = text_bytes(texts), byte_offsets(texts, edges)
    offsets = np.append(np.column_stack([bounds[:-1], cuts]), bounds[-1]).astype(np.int32)
    parts = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), texts.buffers()[2])
    before, between, after = (parts.take(np.arange(at, len(parts), 5)) for at in (0, 2, 4))
    first, second = (pa.array(words).take(column) for column in chosen.T)
    return pc.binary_join_element_wise(before, first, between, second, after, "")
