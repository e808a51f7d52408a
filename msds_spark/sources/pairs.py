"""Tables of known pairs, as CSV or TSV."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.delimited import read_rows
from msds_spark.sources.ids import ID_PATTERNS
from msds_spark.tables import Reject

SUFFIXES = (".csv", ".tsv", ".txt")
IDS = {role: (f"{role}_id", f"{role}_cui", role) for role in ("subject", "object")}
RELATION = {"relation": ("relation", "predicate")}
CONCEPT_ID = re.compile(rf"(?:MESH:|UMLS:)?({'|'.join(ID_PATTERNS.values())})\.?")


class Pair(NamedTuple):
    subject_id: str
    relation: str
    object_id: str
    file: str


def read_pairs(
    path: Path, relations: Collection[str], default_relation: str, own_ids: Collection[str] = ()
) -> tuple[list[Pair], list[Reject]]:
    pairs, rejects = [], []
    # Only ids are read, so the encoding of the names beside them does not matter.
    for number, row in read_rows(path, IDS, RELATION, errors="replace", one_line_rows=True):
        cells = {name: unicodedata.normalize("NFKC", cell).upper() for name, cell in (row or {}).items()}
        subject, object_ = (
            row[role] if row and row[role] in own_ids else _known_id(cells.get(role, "")) for role in IDS
        )
        relation = cells.get("relation", default_relation).lower().rstrip(".")
        if not subject or not object_:
            rejects.append(
                Reject(path.name, number, "the subject or object is not a MeSH id, a CUI or an id of your terms")
            )
        elif relation not in relations:
            rejects.append(
                Reject(path.name, number, "the relation is not in the Semantic Network, nor named by --relation")
            )
        else:
            pairs.append(Pair(subject, relation, object_, path.name))
    if not pairs:
        cause = f"on line {rejects[0].position}, {rejects[0].reason}" if rejects else "it has only a header"
        raise UserError(f"{path}: no usable pairs: {cause}")
    return pairs, rejects


def _known_id(cell: str) -> str | None:
    return found[1] if (found := CONCEPT_ID.fullmatch(cell)) else None
