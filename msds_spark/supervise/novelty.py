"""Telling which facts the known pairs lack, allowing for the hierarchy."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Bools, Ints, is_among, linked, to_numpy
from msds_spark.supervise.ids import ConceptIds
from msds_spark.supervise.knowledge import pack

LEAST_SHARE = 0.1
"""Known pairs cover drugs, or other subjects, if at least this share of a relation's pairs have such a subject."""


class Novelty:
    """A known pair covers a fact if its subject is the fact's or a narrower one, and its object is the fact's, a
    narrower one or a broader one. So a known drug makes its class known, and a known class leaves a new member novel.
    """

    def __init__(
        self, ids: ConceptIds, is_generic: Bools, is_drug: Bools, ancestors: pa.Table, known: Mapping[str, Ints]
    ) -> None:
        """`known` has each relation's packed pairs. One with a generic concept says too little to cover anything."""
        self._ids, self._is_drug = ids, is_drug
        self._known = {
            relation: pairs[~is_generic[pairs >> 32] & ~is_generic[pairs & 0xFFFFFFFF]]
            for relation, pairs in known.items()
        }
        narrow, broad = (ids.first(column.combine_chunks()) for column in ancestors.columns)
        own, is_link = np.arange(len(is_drug)), (narrow >= 0) & (broad >= 0)
        narrow, broad = np.append(narrow[is_link], own), np.append(broad[is_link], own)
        self._up = np.sort(pack(narrow, broad))
        is_subject = np.zeros(len(is_drug), bool)
        for pairs in self._known.values():
            is_subject[pairs >> 32] = True
        self._down_to_known = np.sort(pack(broad, narrow)[is_subject[narrow]])

    def __call__(self, facts: pa.RecordBatch) -> pa.Array:
        """Return `is_novel`. It is null where the known pairs could not have had the fact."""
        subject, object_ = (self._ids.first(facts[name]) for name in ("subject_id", "object_id"))
        is_known, could_be = np.zeros((2, len(facts)), bool)
        for relation, pairs in self._known.items():
            at = np.flatnonzero((to_numpy(facts["relation"]) == relation) & (subject >= 0) & (object_ >= 0))
            if len(at) and len(pairs):
                is_known[at] = self._is_covered(subject[at], object_[at], pairs)
                drugs = self._is_drug[pairs >> 32].mean()
                share = np.where(self._is_drug[subject[at]], drugs, 1 - drugs)
                could_be[at] = (share >= LEAST_SHARE) | is_among(subject[at], pairs >> 32)
        return pa.array(~is_known, mask=~is_known & ~could_be)

    def _is_covered(self, subject: Ints, object_: Ints, known: Ints) -> Bools:
        subjects = np.unique(subject)
        owner, members = linked(subjects, self._down_to_known)
        at, objects = linked(members, known)
        reached = np.unique(pack(subjects[owner[at]], objects))
        at, broader = linked(reached & 0xFFFFFFFF, self._up)
        is_covered = is_among(pack(subject, object_), pack(reached[at] >> 32, broader))
        at, broader = linked(object_, self._up)
        is_covered[at[is_among(pack(subject[at], broader), reached)]] = True
        return is_covered
