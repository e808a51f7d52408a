"""Removing the unused parts of PubMed XML before parsing, since they would take most of the time.

Authors, chemicals, keywords and references are cut from every record, and whole records are cut if a recipe
does not need them. Whatever is not laid out as NLM's files are, or looks damaged, is left for the parser to judge.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from msds_spark.arrays import Bools
from msds_spark.sources.citation import Omission

Wanted = Callable[[list[str], list[frozenset[str]]], Bools]
"""This function selects the records to parse, given their PMIDs and the names of each one's MeSH qualifiers."""

OMITTED = "OmittedRecords"
START, END = b"<PubmedArticle>", b"</PubmedArticle>"
# A record that does not start in NLM's usual layout is never omitted.
OPENING = re.compile(
    rb'\s*<PubmedArticle>\s*<MedlineCitation[^>]*>\s*<PMID Version="(\d{1,9})">(\d+)</PMID>'
    rb"(?:\s*<Date(?:Created|Completed)>(?:\s*<\w+>\d+</\w+>){3}\s*</Date\w+>)*"
    rb"\s*(?:<DateRevised>\s*<Year>(\d{4})</Year>\s*<Month>(\d\d)</Month>\s*<Day>(\d\d)</Day>|<Article[ >])"
)
QUALIFIER = re.compile(rb"<QualifierName[^>]*>([^<]*)")
# This matches what follows the tag name of a name element: attributes, then ASCII text with no entity but &amp;.
NAME = rb'(?: \w++="\w++")*+>[ -%\x27-;=?-~]*+(?:&amp;[ -%\x27-;=?-~]*+)*+'
# A list of headings that matches this is well formed, and is already as lxml would write it.
HEADINGS = re.compile(
    rb"<MeshHeadingList>(?:[ \n]*+<MeshHeading>[ \n]*+<DescriptorName%b</DescriptorName>[ \n]*+"
    rb"(?:<QualifierName%b</QualifierName>[ \n]*+)*+</MeshHeading>)*+[ \n]*+</MeshHeadingList>" % (NAME, NAME)
)
AUTHORS_END = b"</AuthorList>"
FIRST_TAG = re.compile(rb"\s*<PubmedArticle>")
# Everything after a citation's Article element is removed, except its headings, unless it contains one of these.
STILL_NEEDED = re.compile(rb"<(?:OtherAbstract|MeshHeading|PubmedArticle|CommentsCorrections\s[^>]*Retraction)")
HEADINGS_KEY = b"<MeshHeadingList>%b</MeshHeadingList>"


class Thinner:
    def __init__(self, wanted: Wanted | None) -> None:
        self._wanted, self._keys = wanted, count()
        self.headings: dict[str, str] = {}
        """Heading lists are needed only as markup, so they are kept here and the XML holds a key in their place."""

    def thinned(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield the XML without its unused parts. Line numbers no longer match those of the file."""
        rest = b""
        for block in blocks:
            block = rest + block
            start, end = block.find(START), block.rfind(END) + len(END)
            if start < 0 or end < start + len(END):
                start = end = len(block)
            records, rest = block[start:end], block[end:]
            if records and _looks_whole(records):
                records = b"".join(self._parts(records.split(END)[:-1]))
            yield block[:start] + records
        yield rest

    def _parts(self, records: list[bytes]) -> Iterator[bytes]:
        """Yield the thinned records, replacing each run of unwanted ones with one `OMITTED` element."""
        if not self._wanted:
            yield from map(self._without_unread, records)
            return
        openings = list(map(OPENING.match, records))
        pmids = [opening[2].decode() if opening else "" for opening in openings]
        is_wanted = self._wanted(pmids, list(map(_qualifiers, records))).tolist()
        omitted = []
        for record, opening, keep in zip(records, openings, is_wanted, strict=True):
            if opening and not keep:
                omitted.append(b"%b,%b,%b%b%b" % opening.groups(b""))
            else:
                yield _element(omitted) + self._without_unread(record)
                omitted = []
        yield _element(omitted)

    def _without_unread(self, record: bytes) -> bytes:
        """Remove a record's unused elements. Each search resumes from the last, since scanning is most of the cost."""
        authors = record.find(b"<AuthorList")
        authors_end = record.find(AUTHORS_END, authors)
        article_end = record.find(b"</Article>", max(authors_end, 0))
        if article_end < 0 or not FIRST_TAG.match(record):
            return record + END
        article = record[:article_end]
        if authors_end >= 0:
            article = record[:authors] + record[authors_end + len(AUTHORS_END) : article_end]
        before, headings, after = b"", b"", article_end
        if (at := record.find(b"<MeshHeadingList>", article_end)) >= 0 and (found := HEADINGS.match(record, at)):
            before, headings, after = record[article_end:at], found[0], found.end()
        citation_end = record.find(b"</MedlineCitation>", after)
        # Damage to a record's last tag would join the next record to it, which must not be cut away.
        if citation_end < 0 or record.find(b"<MedlineCitation", citation_end) >= 0:
            return record + END
        if not STILL_NEEDED.search(others := before + record[after:citation_end]):
            others = b"</Article>"
        if headings:
            self.headings[key := str(next(self._keys))] = headings.decode()
            headings = HEADINGS_KEY % key.encode()
        return b"".join([article, others, headings, b"</MedlineCitation>", END])


def _looks_whole(xml: bytes) -> bool:
    """Tell whether as many tags close as open. Without this check, thinning could hide missing bytes."""
    codes = np.frombuffer(xml, np.uint8)
    opens, slashes = codes == ord("<"), codes == ord("/")
    unclosed = np.count_nonzero(opens) - 2 * np.count_nonzero(opens[:-1] & slashes[1:])
    if unclosed:  # empty elements such as <Keyword/> are rare, so they are counted only now
        unclosed -= np.count_nonzero(slashes[:-1] & (codes[1:] == ord(">")))
    return not unclosed and b"\0" not in xml


def omissions(text: str) -> Iterator[Omission]:
    """Read the text of an `OMITTED` element."""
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
