"""One relation's known pairs, from tables of pairs and from SemMedDB."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Ints, expand, flatten, hashes, to_numpy
from msds_spark.errors import UserError
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import KNOWN_PAIRS, PREDICATIONS
from msds_spark.stages.job import Job
from msds_spark.supervise.ids import ConceptIds
from msds_spark.supervise.knowledge import ROLES, pack

Found = tuple[Ints, np.ndarray, np.ndarray]
"""Packed pairs of concepts; and a hash of each pair as it was stated, and of those that are in the vocabulary."""


def known_pairs(job: Job, relation: str, ids: ConceptIds) -> tuple[Ints, dict[str, int]]:
    """In the vocabulary's own numbers, packed and sorted; and how many there are."""
    listed = job.lake.read(KNOWN_PAIRS, relation=relation)
    subjects, objects = (listed[f"{role}_id"].combine_chunks() for role in ROLES)
    found = _resolve(subjects, objects, ids)
    if pieces := job.lake.pieces(PREDICATIONS):
        with job.shared(ids) as shared:
            stated = job.tasks(pieces, 5_000_000).map(lambda piece: _predicated(piece, relation, shared.value))
            found = _union(found, *stated.collect())
    pairs, every, joined = found
    if len(every) and not len(joined):
        raise UserError(f"{job.lake.root}: none of its known pairs of {relation} has both concepts in its vocabulary")
    return pairs, {"known_pairs": len(every), "known_pairs_in_the_vocabulary": len(joined)}


def _predicated(piece: Piece, relation: str, ids: ConceptIds) -> Found:
    found = []
    for rows in piece.batches(["predicate", "subject_ids", "object_ids"], 1 << 20):
        # SemRep marks what it inferred as TREATS(INFER) or TREATS(SPEC), and what was denied as NEG_TREATS.
        predicate = pc.list_element(pc.split_pattern(rows["predicate"], "("), 0)
        rows = rows.filter(pc.equal(predicate, relation.upper()))
        (row, subjects), (object_row, objects) = (_cuis(rows[f"{role}_ids"]) for role in ROLES)
        left, right = _in_one_row(row, object_row)
        found.append(_resolve(subjects.take(left), objects.take(right), ids))
    return _union(*found)


def _cuis(lists: pa.ListArray) -> tuple[Ints, pa.Array]:
    """The other ids are NCBI Gene's."""
    row, values = flatten(lists)
    is_cui = to_numpy(pc.starts_with(values, "C"))
    return row[is_cui], values.filter(is_cui)


def _resolve(subjects: pa.Array, objects: pa.Array, ids: ConceptIds) -> Found:
    (row, subject), (object_row, object_) = ids.every(subjects), ids.every(objects)
    left, right = _in_one_row(row, object_row)
    stated = hashes(pc.binary_join_element_wise(subjects, objects, " "))
    return _union((pack(subject[left], object_[right]), stated, stated[row[left]]))


def _in_one_row(rows: Ints, other_rows: Ints) -> tuple[Ints, Ints]:
    return expand(np.searchsorted(other_rows, rows), np.searchsorted(other_rows, rows, "right"))


def _union(*found: Found) -> Found:
    pairs, every, joined = (np.unique(np.concatenate(arrays)) for arrays in zip(*found, strict=True))
    return pairs, every, joined
