"""Tables of known pairs, as CSV or TSV."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from msds_spark.errors import UserError
from msds_spark.lake.tables import Reject
from msds_spark.sources.files import open_text, opening
from msds_spark.sources.ids import ID_PATTERNS

SUFFIXES = (".csv", ".tsv", ".txt")
DELIMITERS = "\t,;|"
MOST_LINES_ABOVE_HEADER = 20
COLUMN_NAMES = {
    "subject": ("subject_id", "subject_cui", "subject"),
    "object": ("object_id", "object_cui", "object"),
    "relation": ("relation", "predicate"),
}
CONCEPT_ID = re.compile(rf"(?:MESH:|UMLS:)?({'|'.join(ID_PATTERNS.values())})")


class Pair(NamedTuple):
    subject_id: str
    relation: str
    object_id: str
    file: str


def read_pairs(path: Path, relations: Collection[str], default_relation: str) -> tuple[list[Pair], list[Reject]]:
    pairs, rejects = [], []
    for number, row in _rows(path):
        subject, object_ = (CONCEPT_ID.fullmatch(row[role].upper()) for role in ("subject", "object"))
        relation = row.get("relation", default_relation).lower()
        if not subject or not object_:
            rejects.append(Reject(path.name, number, "the subject or object is not a MeSH id or a CUI"))
        elif relation not in relations:
            rejects.append(Reject(path.name, number, f"the relation is not one of {', '.join(relations)}"))
        else:
            pairs.append(Pair(subject[1], relation, object_[1], path.name))
    if not pairs:
        cause = f"on line {rejects[0].position}, {rejects[0].reason}" if rejects else "it has only a header"
        raise UserError(f"{path}: no usable pairs: {cause}")
    return pairs, rejects


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    opening(path)
    # Only ids are read, so the encoding of the names beside them does not matter.
    with open_text(path, errors="replace") as text:
        skipped, delimiter, columns = _find_header(path, text)
        # Tab-separated files often hold bare quotes, which must not swallow the lines after them.
        quoting: Literal[0, 3] = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
        rows = csv.reader(text, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        try:
            for row in rows:
                cells = dict(enumerate(cell.strip().strip('"') for cell in row))
                if any(cells.values()):
                    yield skipped + rows.line_num, {role: cells.get(at, "") for role, at in columns.items()}
        except csv.Error as error:
            raise UserError(f"{path}: malformed CSV at line {skipped + rows.line_num}: {error}") from None


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, dict[str, int]]:
    for number, line in enumerate(islice(lines, MOST_LINES_ABOVE_HEADER + 1), start=1):
        for delimiter in DELIMITERS:
            cells = ["_".join(cell.replace('"', "").lower().split()) for cell in line.split(delimiter)]
            columns = {
                role: cells.index(name)
                for role, names in COLUMN_NAMES.items()
                for name in reversed(names)
                if name in cells
            }
            if "subject" in columns and "object" in columns:
                return number, delimiter, columns
    raise UserError(f"{path}: this is not a table of pairs: it needs a header with 'subject' and 'object' columns")
