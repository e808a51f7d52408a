"""Looking up concepts by their ids and aliases."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Ints, expand, to_numpy


class ConceptIds:
    """This maps ids to concept numbers with sorted arrays, since a dict of UMLS would cost each worker 500 MB."""

    def __init__(self, ids: pa.Array, aliases: pa.Table) -> None:
        self.ids = ids
        aliases = aliases.filter(pc.is_in(aliases["concept_id"], ids)).sort_by("concept_id")
        numbers = np.concatenate([np.arange(len(ids)), pc.index_in(aliases["concept_id"], ids).to_numpy()])
        keys = np.concatenate([_packed(ids), _packed(aliases["alias_id"])])
        order = np.argsort(keys, kind="stable")
        self._keys, self._numbers = keys[order], np.append(numbers[order], -1)

    def every(self, ids: pa.Array) -> tuple[Ints, Ints]:
        """List each concept that an id stands for, as (the id's position, the concept's number)."""
        position, at = expand(*self._ranges(ids))
        return position, self._numbers[at]

    def first(self, ids: pa.Array) -> Ints:
        """Return the number of the first concept that each id stands for, or -1 for an unknown id."""
        start, stop = self._ranges(ids)
        return self._numbers[np.where(start < stop, start, -1)]

    def _ranges(self, ids: pa.Array) -> tuple[Ints, Ints]:
        encoded = ids.dictionary_encode()
        distinct, which = _packed(encoded.dictionary), to_numpy(encoded.indices)
        return np.searchsorted(self._keys, distinct)[which], np.searchsorted(self._keys, distinct, "right")[which]


def _packed(ids: pa.Array) -> np.ndarray:
    return np.array(ids.cast(pa.binary()).to_pylist(), np.bytes_)


class NamedConcepts:
    def __init__(self, concepts: pa.Table, aliases: pa.Table) -> None:
        self.ids = ConceptIds(concepts["concept_id"].combine_chunks(), aliases)
        self._names = concepts["name"].combine_chunks()

    def look_up(self, ids: pa.Array) -> tuple[pa.Array, pa.Array]:
        """Return the vocabulary's own id and name for each id. An unknown id is returned unchanged, with no name."""
        numbers = pa.array(found := self.ids.first(ids), mask=found < 0)
        return pc.coalesce(self.ids.ids.take(numbers), ids), self._names.take(numbers)
