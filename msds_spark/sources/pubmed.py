"""Files of PubMed citations. Formats are told apart by content, because people save any of them as .txt or .ris."""

import re
from collections.abc import Iterator
from pathlib import Path

from msds_spark.errors import UserError
from msds_spark.sources import archives, medline_text, ris
from msds_spark.sources.citation import Record
from msds_spark.sources.files import first_block, opening
from msds_spark.sources.pubmed_xml import read_pubmed_xml
from msds_spark.sources.thinning import Wanted

FILE_SUFFIXES = (".xml", ".nbib", ".txt", ".ris", ".medline")
SUFFIXES = (*FILE_SUFFIXES, *archives.SUFFIXES)

SAVE_FROM_PUBMED = "in PubMed, choose Save and the format 'PubMed'"
XML_PROLOG = r"(?:<[?!][^>]*>\s*)*"
# These exports cannot be loaded. Each has a pattern for how the file starts, and what to tell the user.
OTHER_FORMATS = {
    r'"?PMID"?[,;\t]"?Title': f"PubMed's CSV export, which has no abstracts; {SAVE_FROM_PUBMED}",
    r"(?s)(?:\d+[.:] )?[^<\n][^\n]*\b[12]\d{3}\b.*?\bPMID: \d|\d+\. [^\n]+\. [12]\d{3}\b": (
        f"PubMed's 'Abstract' or 'Summary' text, which has no MeSH headings; {SAVE_FROM_PUBMED}"
    ),
    r"(?:\d{1,8}\s+)*\d{0,8}$": f"a list of PMIDs, with no text; search for them, and {SAVE_FROM_PUBMED}",
    XML_PROLOG + r"<xml>\s*<records\b": "EndNote XML; in EndNote, export with the style 'RefMan (RIS) Export'",
    XML_PROLOG + r"<(?:article|pmc-articleset)[\s>]": (
        f"JATS, PubMed Central's full-text XML, which has no MeSH headings; find the articles and, {SAVE_FROM_PUBMED}"
    ),
}


def read_pubmed(path: Path, wanted: Wanted | None = None) -> Iterator[Record]:
    """Read a file or an archive of files. Records that are not `wanted` may be yielded as `Omission`s."""
    if archives.is_archive(block := first_block(path)):
        return archives.read_archive(path, FILE_SUFFIXES, lambda member: _read_file(member, opening(member), wanted))
    return _read_file(path, opening(path, block), wanted)


def _read_file(path: Path, start: str, wanted: Wanted | None) -> Iterator[Record]:
    start = start.replace("\r", "\n")
    if medline_text.FIELD.match(start) and "PMID-" in start and not ris.FIRST_FIELD.match(start):
        return medline_text.read_medline_text(path)
    if not start.startswith("<?xml") and ris.FIRST_FIELD.search(start):
        return ris.read_ris(path)
    for pattern, explanation in OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise UserError(f"{path}: this is {explanation}")
    if start.startswith("<"):
        return read_pubmed_xml(path, wanted)
    raise UserError(f"{path}: this is not PubMed XML, MEDLINE text or RIS; {SAVE_FROM_PUBMED}")
