"""Small pieces of array work that several stages share."""

from collections.abc import Mapping, Sequence

import numpy as np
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


def batch_of(rows: Sequence[tuple], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))
