"""Small pieces of array work that several stages share."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def expand(start: NDArray[np.integer], stop: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Each number in the ranges `start[i]:stop[i]`, as (i, number)."""
    sizes = stop - start
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(sizes))[owner]


def look_up(keys: pa.Array, values: Mapping[str, int], missing: int) -> Ints:
    """The value of each key, asking once for each distinct one."""
    encoded = keys.dictionary_encode()
    found = [values.get(key, missing) for key in encoded.dictionary.to_pylist()]
    return np.array([*found, missing], np.int64)[encoded.indices.fill_null(-1).to_numpy()]


def flatten(lists: pa.ListArray) -> tuple[Ints, pa.Array]:
    """The members of all the lists, after the number of the list that each is in."""
    return lists.value_parent_indices().to_numpy(), lists.flatten()


def to_numpy(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def hashes(values: pa.Array) -> NDArray[np.uint64]:
    """The same on any machine."""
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


def is_among(values: np.ndarray, others: np.ndarray) -> Bools:
    """Like `np.isin`, by hashing."""
    return pd.Index(values).isin(others)


def is_drawn(hashed: NDArray[np.uint64], rate: float, seed: int = 0) -> Bools:
    """A seeded sample, in which each row's fate depends on that row alone."""
    return pd.util.hash_array(hashed + np.uint64(seed)) >> np.uint64(11) < rate * 2**53


def batch_of(rows: Sequence[tuple], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))
