"""A PubMed record, and the rules that make all its file formats give the same one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

TRUNCATION_NOTE = re.compile(r"\s*\(ABSTRACT TRUNCATED[^)]*\)\.?")
YEAR = re.compile(r"[12]\d{3}")
NO_TITLE = "[Not Available]."
NO_ABSTRACT = "available from the publisher"

# A retraction notice counts as retracted too, because it repeats the paper's title and often its abstract.
RETRACTED_TYPES = ("Retracted Publication", "Retraction of Publication", "Retraction Notice")
# This is valid in Java as well, so Spark can apply it. Retraction is also a medical term, hence the punctuation.
RETRACTED_TITLE = (
    r"^(?:\W*(?:REMOVED:|(?:RETRACTED|WITHDRAWN) [A-Z]?[a-z])"
    r"|(?i:\W*(?:retracted|withdrawn|retraction)(?: article| chapter| paper| manuscript)?(?: of| for| to)?"
    r"""\s*(?:[:.)\]"“‘]|\s'|[-–—]\s|$)"""
    r"|\W*(?:retraction (?:note|notice|statement)|(?:notice|statement) of (?:retraction|withdrawal)|this retracts)\b"
    r"|\W*(?:(?:editorial|authors?|partial) retraction:|retraction for .* et al\b)"
    r"|(?:[^:(\[]*+[:(\[])+? ?(?:(?:retracted|withdrawn|retraction)[)\]]?\.?$|retracted (?:article|in\b))))"
)
_RETRACTED_TITLE = re.compile(RETRACTED_TITLE)
_RETRACTED_TYPES = frozenset(RETRACTED_TYPES)


class Citation(NamedTuple):
    doc_id: str
    version: int = 1
    revised: str | None = None
    title: str = ""
    abstract: str | None = None
    year: int | None = None
    journal: str | None = None
    languages: list[str] | None = None
    publication_types: list[str] | None = None
    headings: str = ""
    """The MeSH headings stay as NLM's XML until `heading_lists` parses them."""
    is_retracted: bool = False


class Deletion(NamedTuple):
    doc_id: str
    version: int


class Omission(NamedTuple):
    """This stands for a record that was skipped without being parsed, because the recipe does not need it."""

    doc_id: str
    version: int
    revised: str | None


Record = Citation | Deletion | Omission


def says_retracted(title: str, publication_types: Iterable[str]) -> bool:
    return not _RETRACTED_TYPES.isdisjoint(publication_types) or bool(_RETRACTED_TITLE.match(title))


def clean_title(title: str) -> str:
    return "" if title == NO_TITLE else title


def choose_abstract(abstract: str, english_others: Iterable[str]) -> str | None:
    """Return the abstract or, if there is none, an English one that another indexer supplied."""
    text = abstract or next((other for other in english_others if NO_ABSTRACT not in other), "")
    return (TRUNCATION_NOTE.sub("", text) if "(ABSTRACT TRUNCATED" in text else text) or None


def year_in(date: str) -> int | None:
    """Return the first year in a PubMed date such as '2002 Sep', '1998 Dec-1999 Jan' or 'Winter 2001'."""
    found = YEAR.search(date)
    return int(found[0]) if found else None
