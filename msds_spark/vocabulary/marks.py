"""Filling in the columns `is_generic` and `is_drug` of `concepts`."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import any_match, to_numpy
from msds_spark.tables import CONCEPTS
from msds_spark.vocabulary.drugs import is_drug
from msds_spark.vocabulary.generic import is_generic

CLINICAL_DRUG = "T200"
"""A concept of this type is always a drug, so a user can make it one."""


def marked(concepts: pa.Table, chosen: Mapping[str, bool], mesh: pa.Table | None = None) -> pa.Table:
    """`chosen` overrules the rule for what is generic. With `mesh`, a concept takes the marks of its descriptor."""
    if not concepts:
        return concepts
    marks = {}
    for name, rule in ("is_generic", is_generic), ("is_drug", is_drug):
        marks[name] = pa.array(rule(concepts))
        if mesh:
            marks[name] = _overruled(marks[name], concepts["descriptor_id"], mesh["concept_id"], pa.array(rule(mesh)))
    marks["is_drug"] = to_numpy(marks["is_drug"]) | any_match(concepts["semantic_types"], CLINICAL_DRUG)
    ids, values = pa.array(chosen, pa.string()), pa.array(chosen.values(), pa.bool_())
    marks["is_generic"] = _overruled(marks["is_generic"], concepts["concept_id"], ids, values)
    return pa.table({name: marks[name] if name in marks else concepts[name] for name in CONCEPTS.columns})


def _overruled(marks: pa.Array, own_ids: pa.ChunkedArray, ids: pa.Array, values: pa.Array) -> pa.ChunkedArray:
    return pc.coalesce(values.take(pc.index_in(own_ids, ids)), marks)


def user_marks(user_terms: pa.Table, aliases: pa.Table) -> dict[str, bool]:
    """Say which concepts the user calls generic. A later row wins, and a MeSH id stands for each of its CUIs."""
    meanings = defaultdict(list)
    for row in aliases.filter(pc.field("alias_id").isin(user_terms["concept_id"].combine_chunks())).to_pylist():
        meanings[row["alias_id"]].append(row["concept_id"])
    rows = user_terms.sort_by([("file", "ascending"), ("position", "ascending")]).to_pylist()
    return {one: row["is_generic"] for row in rows for one in (row["concept_id"], *meanings[row["concept_id"]])}
