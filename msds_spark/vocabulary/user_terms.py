"""Adding the user's own names and types to a vocabulary."""

from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.tables import CONCEPTS, TERMS, UNMARKED, USER_VOCABULARY


class Additions(NamedTuple):
    retyped: pa.Table | None
    """These are the vocabulary's concepts, if the user has given any of them a further type."""
    concepts: pa.Table
    terms: pa.Table


def additions(user_terms: pa.Table, concepts: pa.Table, aliases: pa.Table) -> Additions:
    """Work out what the user's terms add. An unknown id becomes a new concept, named by its first term."""
    given, meanings = user_terms["concept_id"].combine_chunks(), defaultdict(list)
    for row in aliases.filter(pc.field("alias_id").isin(given)).sort_by("concept_id").to_pylist():
        meanings[row["alias_id"]].append(row["concept_id"])
    names: dict[str, list[str]] = defaultdict(list)
    types: dict[str, set[str]] = defaultdict(set)
    files: dict[str, str] = {}
    for row in user_terms.sort_by([("file", "ascending"), ("position", "ascending")]).to_pylist():
        if not row["term"] and not row["semantic_types"]:
            continue
        concept_id = next(iter(meanings[row["concept_id"]]), row["concept_id"])
        names[concept_id] += filter(None, [row["term"]])
        types[concept_id].update(row["semantic_types"])
        files.setdefault(concept_id, row["file"])

    is_named = pc.field("concept_id").isin(pa.array(names, pa.string()))
    known = {row["concept_id"]: row for row in concepts.filter(is_named).to_pylist()}
    new: list[tuple] = [
        (one, next(iter(own), one), None, sorted(types[one]), files[one], [], [], [], files[one], USER_VOCABULARY)
        for one, own in names.items()
        if one not in known
    ]
    terms = [
        (one, term, one not in known and term == own[0], False, USER_VOCABULARY)
        for one, own in names.items()
        for term in dict.fromkeys(own)
    ]
    retyped = None
    if any(not types[one] <= set(row["semantic_types"]) for one, row in known.items()):
        rows = [row | {"semantic_types": sorted({*row["semantic_types"], *types[one]})} for one, row in known.items()]
        retyped = pa.concat_tables([concepts.filter(~is_named), pa.Table.from_pylist(rows, concepts.schema)])
    return Additions(retyped, CONCEPTS.arrow([(*row, *UNMARKED) for row in new]), TERMS.arrow(terms))
