"""What a recipe may know about concepts, as arrays that every worker holds. Concepts go by their row numbers."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, to_numpy
from msds_spark.supervise.ids import ConceptIds

ROLES = ("subject", "object")


class Knowledge:
    def __init__(self, concepts: pa.Table, aliases: pa.Table, valid_types: Collection[tuple[str, str]]) -> None:
        self.ids = ConceptIds(concepts["concept_id"].combine_chunks(), aliases)
        self.descriptor_id = concepts["descriptor_id"].combine_chunks().dictionary_encode()
        self.descriptor: Ints = to_numpy(self.descriptor_id.indices.fill_null(-1)).astype(np.int64)

        # Millions of concepts share a few hundred sets of types.
        encoded = pc.binary_join(concepts["semantic_types"], " ").combine_chunks().dictionary_encode()
        self._type_set = to_numpy(encoded.indices)
        sets = [sorted(types.split()) for types in encoded.dictionary.to_pylist()]
        self._valid = np.zeros((len(sets), len(sets)), bool)
        for pair in valid_types:
            subjects, objects = ([kind in types for types in sets] for kind in pair)
            self._valid |= np.outer(subjects, objects)
        self._suits, self._type = {}, {}
        for side, role in enumerate(ROLES):
            wanted = {pair[side] for pair in valid_types}
            self._suits[role] = np.array([not wanted.isdisjoint(types) for types in sets], bool)
            best = [min(wanted.intersection(types) or types, default=None) for types in sets]
            self._type[role] = pa.array(best, pa.string())

    def suits(self, role: str, concept: Ints) -> Bools:
        """Whether it has a semantic type that the relation allows in this role."""
        return self._suits[role][self._type_set[concept]]

    def is_type_valid(self, subject: Ints, object_: Ints) -> Bools:
        """Whether the relation allows any type of the one with any type of the other."""
        return self._valid[self._type_set[subject], self._type_set[object_]]

    def type_name(self, role: str, concept: Ints) -> pa.Array:
        return self._type[role].take(self._type_set[concept])
