"""The executors' part of loading PubMed: a file goes in, and a row comes out for each of its records."""

import gc
import marshal
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32

from msds_spark.arrays import Bools, batch_of
from msds_spark.errors import UserError
from msds_spark.sources.citation import Citation, Deletion, Omission, Record
from msds_spark.sources.headings import heading_lists
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.xml import LastResponseCutShort
from msds_spark.supervise.indexing import is_read, qualifier_names
from msds_spark.supervise.recipe import Recipe
from msds_spark.tables import ARTICLES, REJECTS, TOMBSTONES, Reject

PMID = re.compile(r"[1-9][0-9]{0,11}")
TEXT_FIELDS = slice(Citation._fields.index("title"), Citation._fields.index("abstract") + 1)
RECORDS_PER_BATCH = 2000
LONGEST_TEXT = 200_000
SKIPPED = "nothing was read from here on"
OUTPUT = pa.schema([*ARTICLES.subset(*ARTICLES.columns), ("reason", pa.string()), ("file_number", pa.int32())])
"""An article has no `reason`. A tombstone has one, and so has a rejected record, which has no `doc_id`."""


@dataclass(frozen=True)
class MedlineParser:
    only_for: Recipe | None
    """If there is one, only the articles that this recipe reads are kept."""
    skip_damaged: bool

    def __call__(self, number: int, path: Path) -> Iterator[pa.RecordBatch]:
        gc.disable()  # Parsing makes millions of tuples and no cycles, so collecting is all cost.
        try:
            for rows in self._parse(path):
                yield rows.append_column("file_number", pa.array(np.full(len(rows), number, np.int32)))
        finally:
            gc.enable()

    def _parse(self, path: Path) -> Iterator[pa.RecordBatch]:
        rejects: list[Reject] = []
        records, file = self._records(path, rejects), path.name
        while batch := list(islice(records, RECORDS_PER_BATCH)):
            articles = _articles([(*record, file, at) for at, record in batch if isinstance(record, Citation)])
            if self.only_for:
                is_needed = is_read(self.only_for, articles["doc_id"], qualifier_names(articles["headings"]))
                unneeded = articles.select([name for name in TOMBSTONES.columns if name != "reason"]).filter(~is_needed)
                yield unneeded.append_column("reason", pa.repeat("not_needed", len(unneeded)))
                articles = articles.filter(is_needed)
            yield articles
            deletions = [(*one, None, "deleted", file, at, 0) for at, one in batch if isinstance(one, Deletion)]
            omissions = [(*one, "not_needed", file, at, 0) for at, one in batch if isinstance(one, Omission)]
            yield batch_of(deletions + omissions, TOMBSTONES.schema)
        yield batch_of(rejects, REJECTS.schema)

    def _records(self, path: Path, rejects: list[Reject]) -> Iterator[tuple[int, Record]]:
        file, position = path.name, 0
        wanted = partial(_is_wanted, self.only_for) if self.only_for else None
        try:
            for position, record in enumerate(read_pubmed(path, wanted), start=1):
                if not PMID.fullmatch(record.doc_id):
                    rejects.append(Reject(file, position, "the record has no valid PMID"))
                elif isinstance(record, Citation) and len(record.title) + len(record.abstract or "") > LONGEST_TEXT:
                    rejects.append(Reject(file, position, f"its text has over {LONGEST_TEXT:,} characters"))
                else:
                    yield position, record
        except LastResponseCutShort:
            # Such a file never says that it is complete, and cannot be downloaded again as it was.
            rejects.append(Reject(file, position + 1, "the last of the file's appended documents stops here"))
        except UserError as error:
            if not self.skip_damaged:
                raise
            rejects.append(Reject(file, position + 1, f"{SKIPPED}{str(error).removeprefix(str(path))}"))


def _is_wanted(recipe: Recipe, doc_ids: list[str], qualifiers: list[frozenset[str]]) -> Bools:
    return is_read(recipe, pa.array(doc_ids, pa.string()), pa.array(map(list, qualifiers), pa.list_(pa.string())))


def _articles(records: list[tuple]) -> pa.RecordBatch:
    # Version 2 of marshal gives equal bytes for equal values, and far faster than repr.
    rows = [(*row, crc32(marshal.dumps(row, 2)), crc32(marshal.dumps(row[TEXT_FIELDS], 2))) for row in records]
    at = ARTICLES.schema.get_field_index("headings")
    batch = batch_of(rows, ARTICLES.schema.set(at, pa.field("headings", pa.string())))
    return batch.set_column(at, "headings", heading_lists(batch["headings"]))
