"""PubMed files of either format, told apart by content because people save both as .txt or .ris."""

from collections.abc import Iterator
from pathlib import Path

from msds_spark.errors import UserError
from msds_spark.sources.citation import Record
from msds_spark.sources.files import opening
from msds_spark.sources.medline_text import FIELD, read_medline_text
from msds_spark.sources.pubmed_xml import read_pubmed_xml
from msds_spark.sources.thinning import Wanted

SUFFIXES = (".xml", ".nbib", ".txt", ".ris", ".medline")


def read_pubmed(path: Path, wanted: Wanted | None = None) -> Iterator[Record]:
    """Records that are not `wanted` may come as omissions."""
    start = opening(path)
    if start.startswith("<"):
        return read_pubmed_xml(path, wanted)
    if FIELD.match(start) and "PMID-" in start:
        return read_medline_text(path)
    raise UserError(f"{path}: this is neither PubMed XML nor MEDLINE text (PubMed's 'PubMed' format)")
