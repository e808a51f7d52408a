"""A PubMed record, and the rules that make its two formats give the same one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

WHITE_SPACE = re.compile(r"[ \t\r\n]+")
TRUNCATION_NOTE = re.compile(r"\s*\(ABSTRACT TRUNCATED[^)]*\)\.?")
YEAR = re.compile(r"[12]\d{3}")
NO_TITLE = "[Not Available]."
NO_ABSTRACT = "available from the publisher"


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
    """As markup, for `heading_lists`."""


class Deletion(NamedTuple):
    doc_id: str
    version: int


class Omission(NamedTuple):
    """A record that was passed over unread."""

    doc_id: str
    version: int
    revised: str | None


Record = Citation | Deletion | Omission


def one_line(text: str) -> str:
    return (WHITE_SPACE.sub(" ", text) if "\n" in text or "  " in text else text).strip()


def clean_title(title: str) -> str:
    return "" if title == NO_TITLE else title


def choose_abstract(abstract: str, english_others: Iterable[str]) -> str | None:
    """The abstract or, where there is none, one in English that another indexer supplied."""
    text = abstract or next((other for other in english_others if NO_ABSTRACT not in other), "")
    return (TRUNCATION_NOTE.sub("", text) if "(ABSTRACT TRUNCATED" in text else text) or None


def year_in(date: str) -> int | None:
    """The first year of a date as PubMed writes it: '2002 Sep', '1998 Dec-1999 Jan', 'Winter 2001'."""
    found = YEAR.search(date)
    return int(found[0]) if found else None
