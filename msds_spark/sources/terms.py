"""The user's own names and types of concepts, as CSV or TSV."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.delimited import read_rows
from msds_spark.tables import Reject

SUFFIXES = (".csv", ".tsv", ".txt")
REQUIRED = {"concept_id": ("concept_id", "id", "concept", "cui")}
OPTIONAL = {
    "term": ("term", "name", "synonym"),
    "types": ("semantic_types", "semantic_type", "types", "type"),
    "is_generic": ("is_generic", "generic"),
}
FLAGS = (
    {"": None} | dict.fromkeys("true t yes y 1 1.0".split(), True) | dict.fromkeys("false f no n 0 0.0".split(), False)
)
KNOWN_ID = re.compile(r"(?i)(?:MESH:|UMLS:)?([CD][0-9]{6,9})")
OWN_ID = re.compile(r"\w[\w:./-]{0,63}")
LONGEST_TERM = 500


class UserTerm(NamedTuple):
    concept_id: str
    term: str | None
    semantic_types: list[str]
    file: str
    position: int
    is_generic: bool | None


def read_terms(path: Path, type_ids: Mapping[str, str]) -> tuple[list[UserTerm], list[Reject]]:
    """`type_ids` gives the id for each name and abbreviation of a semantic type, in lower case."""
    terms, rejects = [], []
    for line, row in read_rows(path, REQUIRED, OPTIONAL):
        try:
            terms.append(_parse(row, type_ids, path.name, line))
        except ValueError as error:
            rejects.append(Reject(path.name, line, str(error)))
    if not terms:
        cause = f"on line {rejects[0].position}, {rejects[0].reason}" if rejects else "it has only a header"
        raise UserError(f"{path}: no usable terms: {cause}")
    return terms, rejects


def _parse(row: dict[str, str] | None, type_ids: Mapping[str, str], file: str, line: int) -> UserTerm:
    if row is None:
        raise ValueError("the row does not have the header's columns")
    known = KNOWN_ID.fullmatch(row["concept_id"])
    if not OWN_ID.fullmatch(concept_id := known[1].upper() if known else row["concept_id"]):
        raise ValueError("the concept's id is missing, or has other characters than letters, digits and : . / _ -")
    term, types = " ".join(row.get("term", "").split()), _types(row.get("types", ""), type_ids)
    if (flag := row.get("is_generic", "").lower()) not in FLAGS:
        raise ValueError("is_generic is neither true, false nor empty")
    if not (term or types or flag) or len(term) > LONGEST_TERM:
        raise ValueError(f"the term is missing, or has over {LONGEST_TERM} characters")
    return UserTerm(concept_id, term or None, types, file, line, FLAGS[flag])


def _types(cell: str, type_ids: Mapping[str, str]) -> list[str]:
    """Some types' names have commas and spaces in them, so those separate only what is not a name."""
    parts = (" ".join(part.split()) for part in re.split(r"[;|\n]", cell.lower()))
    names = [name for part in parts for name in ([part] if part in type_ids else re.findall(r"[^,\s]+", part))]
    if not all(name in type_ids or re.fullmatch(r"t\d{3}", name) for name in names):
        raise ValueError("a semantic type is neither an id such as T121, nor a name in the lake's Semantic Network")
    return sorted({type_ids.get(name, name.upper()) for name in names})
