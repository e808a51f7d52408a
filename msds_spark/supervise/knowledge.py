"""The facts about concepts that recipes use, as arrays on every worker. A concept's number is its row number."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, flatten, to_numpy
from msds_spark.supervise.broader import broader_descriptors
from msds_spark.supervise.ids import ConceptIds

ROLES = ("subject", "object")


def pack(subject: Ints, object_: Ints) -> Ints:
    return subject << 32 | object_


class Knowledge:
    def __init__(
        self, concepts: pa.Table, aliases: pa.Table, valid_types: Collection[tuple[str, str]], fingerprint: str = ""
    ) -> None:
        self.fingerprint = fingerprint
        """The fingerprint changes whenever the source tables do."""
        self.ids = ConceptIds(concepts["concept_id"].combine_chunks(), aliases)
        self.descriptor_id = concepts["descriptor_id"].combine_chunks().dictionary_encode()
        self.descriptor: Ints = to_numpy(self.descriptor_id.indices.fill_null(-1)).astype(np.int64)
        self.is_generic, self.is_drug = (
            to_numpy(concepts[name].combine_chunks().fill_null(False)) for name in ("is_generic", "is_drug")
        )

        # Millions of concepts share a few hundred sets of types.
        encoded = pc.binary_join(concepts["semantic_types"], " ").combine_chunks().dictionary_encode()
        self._type_set = to_numpy(encoded.indices)
        sets = [sorted(types.split()) for types in encoded.dictionary.to_pylist()]
        self._sets = sets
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
        self._broader: pa.ListArray | None = None
        self.set_known_pairs(np.zeros(0, np.int64))

    def set_known_pairs(self, pairs: Ints) -> None:
        """Set the known pairs, which must be packed by `pack` and sorted."""
        self._known = np.append(pairs, np.iinfo(np.int64).max)
        self.in_known_pairs = {role: np.zeros(len(self.descriptor), bool) for role in ROLES}
        self.in_known_pairs["subject"][pairs >> 32] = self.in_known_pairs["object"][pairs & 0xFFFFFFFF] = True

    def set_tree(self, mesh: pa.Table) -> None:
        """Record each concept's broader descriptors. A UMLS concept uses its MeSH descriptor's position in the tree."""
        numbers = {ui: number for number, ui in enumerate(self.descriptor_id.dictionary.to_pylist())}
        own = pc.coalesce(self.descriptor_id.dictionary_decode(), self.ids.ids)
        self._broader = broader_descriptors(mesh, numbers).take(pc.index_in(own, mesh["concept_id"].combine_chunks()))

    def is_known(self, subject: Ints, object_: Ints) -> Bools:
        pairs = pack(subject, object_)
        return self._known[np.searchsorted(self._known, pairs)] == pairs

    def broader(self, concept: Ints) -> tuple[Ints, Ints]:
        """List each descriptor above a concept, as (the concept's position, the descriptor's number)."""
        assert self._broader is not None
        position, descriptors = flatten(self._broader.take(concept))
        return position, to_numpy(descriptors).astype(np.int64)

    def ancestors(self, concept: Ints) -> tuple[Ints, Ints]:
        """Do what `broader` does, at any distance."""
        concept_of = np.zeros(len(self.descriptor_id.dictionary) + 1, np.int64)
        concept_of[self.descriptor] = np.arange(len(self.descriptor))
        found = new = np.unique(pack(*self.broader(concept)))
        while len(new):
            at, above = self.broader(concept_of[new & 0xFFFFFFFF])
            new = np.setdiff1d(pack(new[at] >> 32, above), found)
            found = np.concatenate([found, new])
        return found >> 32, found & 0xFFFFFFFF

    def is_under(self, descriptor_id: str, concept: Ints) -> Bools:
        """Tell whether this MeSH descriptor is above each concept."""
        position, above = self.ancestors(concept)
        number = self.descriptor_id.dictionary.index(descriptor_id).as_py()
        return np.bincount(position[above == number], minlength=len(concept)) > 0

    def has_types(self, wanted: Collection[str], concept: Ints) -> Bools:
        """Tell whether each concept has one of the `wanted` semantic types or MeSH descriptors."""
        by_type = np.array([not set(wanted).isdisjoint(types) for types in self._sets], bool)
        by_descriptor = to_numpy(pc.is_in(self.descriptor_id.dictionary, pa.array(list(wanted), pa.string())))
        return by_type[self._type_set[concept]] | np.append(by_descriptor, False)[self.descriptor[concept]]

    def suits(self, role: str, concept: Ints) -> Bools:
        """Tell whether each concept has a semantic type that the relation allows in this role."""
        return self._suits[role][self._type_set[concept]]

    def is_type_valid(self, subject: Ints, object_: Ints) -> Bools:
        """Tell whether the relation allows some type of each subject with some type of its object."""
        return self._valid[self._type_set[subject], self._type_set[object_]]

    def type_name(self, role: str, concept: Ints) -> pa.Array:
        return self._type[role].take(self._type_set[concept])
