"""The executors' part of loading PubMed: files in, one row out for every record."""

import gc
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from msds_spark.errors import UserError
from msds_spark.lake.tables import ARTICLES
from msds_spark.sources.citation import Citation, Deletion
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.xml import LastResponseCutShort

RECORDS_PER_BATCH = 1000
ROW = pa.struct([*(field for field in ARTICLES.schema if field.name != "digest"), ("outcome", pa.string())])

ARTICLE = "article"
TOMBSTONE_OUTCOMES = ("deleted", "not_needed")
REJECT_REASONS = {
    "no_pmid": "the record has no valid PMID",
    "cut_short": "the last of the file's appended documents stops in this record",
    "damaged": "the file is damaged; nothing was read from this record on",
}


def parse_files(
    files: Sequence[Path], needed_qualifiers: Sequence[frozenset[str]], skip_damaged: bool
) -> Iterator[pa.RecordBatch]:
    """An article is needed if it has a qualifier from each of the sets."""
    rows = (row for path in files for row in _rows(path, needed_qualifiers, skip_damaged))
    gc.disable()  # parsing makes millions of tuples and no cycles, so collecting is all cost
    try:
        while batch := list(islice(rows, RECORDS_PER_BATCH)):
            yield pa.RecordBatch.from_struct_array(pa.array(batch, ROW))
    finally:
        gc.enable()


def _rows(path: Path, needed_qualifiers: Sequence[frozenset[str]], skip_damaged: bool) -> Iterator[tuple]:
    name, position = path.name, 0
    try:
        for position, record in enumerate(read_pubmed(path), start=1):
            if not (record.doc_id.isdecimal() and record.doc_id.isascii()):
                yield *Citation(""), name, position, "no_pmid"
            elif isinstance(record, Deletion):
                yield *Citation(*record), name, position, "deleted"
            elif needed_qualifiers and not _has_qualifiers(record, needed_qualifiers):
                yield *Citation(record.doc_id, record.version, record.revised), name, position, "not_needed"
            else:
                yield *record, name, position, ARTICLE
    except LastResponseCutShort:
        # Such a file never says that it is complete, and cannot be downloaded again as it was.
        yield *Citation(""), name, position + 1, "cut_short"
    except UserError:
        if not skip_damaged:
            raise
        yield *Citation(""), name, position + 1, "damaged"


def _has_qualifiers(citation: Citation, needed: Sequence[frozenset[str]]) -> bool:
    names = {name for *_, qualifiers in citation.headings or () for _, name, _ in qualifiers}
    return not any(map(names.isdisjoint, needed))
