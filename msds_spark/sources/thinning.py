"""Cutting out of PubMed XML, before it is parsed, the records that a recipe will not read."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import BinaryIO

from msds_spark.arrays import Bools
from msds_spark.sources.citation import Omission

Wanted = Callable[[list[str], list[frozenset[str]]], Bools]
"""From the PMIDs of some records, and the names of each one's qualifiers."""

BLOCK_BYTES = 1 << 18
OMITTED = "OmittedRecords"
END = b"</PubmedArticle>"
# A record that does not open as NLM's do is left whole.
OPENING = re.compile(
    rb'\s*<PubmedArticle>\s*<MedlineCitation[^>]*>\s*<PMID Version="(\d{1,9})">(\d+)</PMID>'
    rb"(?:\s*<Date(?:Created|Completed)>(?:\s*<\w+>\d+</\w+>){3}\s*</Date\w+>)*"
    rb"\s*(?:<DateRevised>\s*<Year>(\d{4})</Year>\s*<Month>(\d\d)</Month>\s*<Day>(\d\d)</Day>|<Article[ >])"
)
QUALIFIER = re.compile(rb"<QualifierName[^>]*>([^<]*)")


def thinned(stream: BinaryIO, wanted: Wanted) -> Iterator[bytes]:
    """The same XML, with an `OMITTED` element in place of each run of records that are not wanted."""
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        records = block.split(END)
        records[0] = rest + records[0]
        if len(records) == 1:
            yield records.pop()
            rest = b""
            continue
        rest, openings = records.pop(), list(map(OPENING.match, records))
        is_wanted = wanted(
            [opening[2].decode() if opening else "" for opening in openings], list(map(_qualifiers, records))
        )
        pieces, omitted = [], []
        for record, opening, keep in zip(records, openings, is_wanted.tolist(), strict=True):
            if opening and not keep:
                omitted.append(b"%b,%b,%b%b%b" % opening.groups(b""))
            else:
                pieces += [_element(omitted), record, END]
                omitted = []
        yield b"".join([*pieces, _element(omitted)])
    yield rest


def omissions(text: str) -> Iterator[Omission]:
    """From the text of an `OMITTED` element."""
    for entry in text.split():
        version, doc_id, revised = entry.split(",")
        yield Omission(doc_id, int(version), revised or None)


def _element(entries: list[bytes]) -> bytes:
    return b"<OmittedRecords>%b</OmittedRecords>" % b" ".join(entries) if entries else b""


def _qualifiers(record: bytes) -> frozenset[str]:
    start = record.rfind(b"<MeshHeadingList")
    if start < 0:
        return frozenset()
    return frozenset(map(_name, QUALIFIER.findall(record, start, record.find(b"</MeshHeadingList", start))))


@lru_cache(maxsize=1024)
def _name(markup: bytes) -> str:
    return html.unescape(markup.decode(errors="replace")).strip()
