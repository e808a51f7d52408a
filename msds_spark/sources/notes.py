"""Clinical notes: MIMIC-III's NOTEEVENTS, MIMIC-IV-Note's CSV files, and text files. Errors never quote a note."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.delimited import has_header, read_rows
from msds_spark.sources.files import open_text, plain_name
from msds_spark.tables import Reject

SUFFIXES = (".csv", ".tsv", ".txt", ".text")
REQUIRED = {"doc_id": ("note_id", "row_id", "doc_id", "id"), "text": ("text",)}
OPTIONAL = {"patient_id": ("subject_id",), "category": ("category", "note_type"), "is_error": ("iserror",)}
# Ids appear in logs and reports, so a cell that could be part of a note's text is not accepted as an id.
ID = re.compile(r"[\w.:/-]{1,64}")
MIMIC_IV_DETAILS = ("discharge_detail.csv", "radiology_detail.csv")
"""MIMIC-IV's detail files come in the same folder as its notes, but hold no notes."""


class Note(NamedTuple):
    doc_id: str
    text: str
    patient_id: str | None
    category: str | None
    file: str
    position: int
    is_error: bool = False


def read_notes(path: Path, name: str) -> Iterator[Note | Reject]:
    """Read a table of notes, or one note from a text file. That note's id is `name` without its suffix."""
    if not plain_name(path).endswith((".csv", ".tsv")) and not has_header(path, REQUIRED):
        with open_text(path) as file:
            text = file.read().strip()
        if "\0" in text:
            raise UserError(f"{path}: this is not UTF-8 text; unpack it, or save it as UTF-8")
        yield Note(re.sub(r"(?i)(\.te?xt)?(\.gz)?$", "", name), text, None, None, name, 1)
        return
    for line, row in read_rows(path, REQUIRED, OPTIONAL):
        if row is None:
            yield Reject(path.name, line, "the row does not have the header's columns")
        elif not ID.fullmatch(row["doc_id"]):
            yield Reject(path.name, line, "the row has no valid id")
        else:
            is_error = row.get("is_error", "").lower() in ("1", "1.0", "true")
            yield Note(
                row["doc_id"], row["text"], row.get("patient_id"), row.get("category"), path.name, line, is_error
            )
