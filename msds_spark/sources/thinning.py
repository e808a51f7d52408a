"""Cutting out of PubMed XML, before it is parsed, the records that a recipe will not read."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import BinaryIO

from msds_spark.arrays import Bools

Wanted = Callable[[list[str], list[frozenset[str]]], Bools]
"""From the PMIDs of some records, and the names of each one's qualifiers."""

BLOCK_BYTES = 1 << 20
OMITTED = "OmittedRecord"
END = b"</PubmedArticle>"
# A record that does not open as NLM's do is left whole.
OPENING = re.compile(
    rb'\s*<PubmedArticle>\s*<MedlineCitation[^>]*>\s*<PMID Version="(\d{1,9})">(\d+)</PMID>'
    rb"(?:\s*<Date(?:Created|Completed)>(?:\s*<\w+>\d+</\w+>){3}\s*</Date\w+>)*"
    rb"\s*(?:<DateRevised>\s*<Year>(\d{4})</Year>\s*<Month>(\d\d)</Month>\s*<Day>(\d\d)</Day>|<Article[ >])"
)
QUALIFIER = re.compile(rb"<QualifierName[^>]*>([^<]*)")


def thinned(stream: BinaryIO, wanted: Wanted) -> Iterator[bytes]:
    """The same XML, with an empty `OMITTED` element in place of each record that is not wanted."""
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        *records, rest = (rest + block).split(END)
        if not records:
            yield rest
            rest = b""
            continue
        plain = [(at, opening) for at, record in enumerate(records) if (opening := OPENING.match(record))]
        is_wanted = wanted([opening[2].decode() for _, opening in plain], [_qualifiers(records[at]) for at, _ in plain])
        omitted = {at: opening for (at, opening), keep in zip(plain, is_wanted.tolist(), strict=True) if not keep}
        yield b"".join(
            b'<OmittedRecord version="%b" id="%b" revised="%b%b%b"/>' % omitted[at].groups(b"")
            if at in omitted
            else record + END
            for at, record in enumerate(records)
        )
    yield rest


def _qualifiers(record: bytes) -> frozenset[str]:
    start = record.find(b"<QualifierName")
    return frozenset(
        map(_name, QUALIFIER.findall(record, start, record.find(b"</MedlineCitation>", start))) if start >= 0 else ()
    )


@lru_cache(maxsize=1024)
def _name(markup: bytes) -> str:
    return html.unescape(markup.decode(errors="replace")).strip()
