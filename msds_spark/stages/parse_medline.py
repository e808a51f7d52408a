"""The executors' part of loading PubMed: files in, and every record accounted for."""

import gc
import marshal
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake.transaction import AddAction
from isal.isal_zlib import crc32

from msds_spark.arrays import Bools, batch_of
from msds_spark.errors import UserError
from msds_spark.lake.parts import Parts
from msds_spark.lake.tables import ARTICLES, TOMBSTONES, Reject
from msds_spark.sources.citation import Citation, Deletion, Omission, Record
from msds_spark.sources.headings import heading_lists
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.xml import LastResponseCutShort
from msds_spark.supervise.indexing import admits, is_read
from msds_spark.supervise.recipe import Recipe

PMID = re.compile(r"[1-9][0-9]{0,11}")
TEXT_FIELDS = slice(Citation._fields.index("title"), Citation._fields.index("abstract") + 1)
RECORDS_PER_BATCH = 2000
LONGEST_TEXT = 200_000


@dataclass
class Parsed:
    articles: list[AddAction] = field(default_factory=list)
    tombstones: list[AddAction] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class MedlineParser:
    articles: Parts
    tombstones: Parts
    only_for: Recipe | None
    """Keep only the articles that this recipe reads."""
    skip_damaged: bool

    def __call__(self, files: Sequence[Path]) -> Parsed:
        gc.disable()  # parsing makes millions of tuples and no cycles, so collecting is all cost
        try:
            return self._parse(files)
        finally:
            gc.enable()

    def _parse(self, files: Sequence[Path]) -> Parsed:
        parsed = Parsed()
        writers = {ARTICLES: self.articles.writer(), TOMBSTONES: self.tombstones.writer()}
        records = (record for path in files for record in self._records(path, parsed.rejects))
        while batch := list(islice(records, RECORDS_PER_BATCH)):
            articles = _articles([(*record, file, at) for file, at, record in batch if isinstance(record, Citation)])
            needed = is_read(articles, self.only_for) if self.only_for else np.ones(len(articles), bool)
            unneeded = articles.filter(~needed)
            deletions = [
                (*record, None, "deleted", file, at, 0) for file, at, record in batch if isinstance(record, Deletion)
            ]
            omissions = [
                (*record, "not_needed", file, at, 0) for file, at, record in batch if isinstance(record, Omission)
            ]
            writers[ARTICLES].write(articles if needed.all() else articles.filter(needed))
            writers[TOMBSTONES].write(unneeded.append_column("reason", pa.repeat("not_needed", len(unneeded))))
            writers[TOMBSTONES].write(batch_of(deletions + omissions, TOMBSTONES.schema))
            parsed.counts.update(
                citations=int(needed.sum()), not_needed=len(unneeded) + len(omissions), deleted=len(deletions)
            )
        parsed.articles, parsed.tombstones = (writer.close() for writer in writers.values())
        return parsed

    def _wanted(self, doc_ids: list[str], qualifiers: list[frozenset[str]]) -> Bools:
        recipe = self.only_for
        assert recipe

        def has_qualifier(name: str) -> Bools:
            return ~np.fromiter(map(frozenset(recipe.qualifiers[name]).isdisjoint, qualifiers), bool, len(qualifiers))

        return admits(recipe, has_qualifier, pa.array(doc_ids, pa.string()))

    def _records(self, path: Path, rejects: list[Reject]) -> Iterator[tuple[str, int, Record]]:
        file, position = path.name, 0
        try:
            for position, record in enumerate(read_pubmed(path, self._wanted if self.only_for else None), start=1):
                if not PMID.fullmatch(record.doc_id):
                    rejects.append(Reject(file, position, "the record has no valid PMID"))
                elif isinstance(record, Citation) and len(record.title) + len(record.abstract or "") > LONGEST_TEXT:
                    rejects.append(Reject(file, position, f"its text has over {LONGEST_TEXT:,} characters"))
                else:
                    yield file, position, record
        except LastResponseCutShort:
            # Such a file never says that it is complete, and cannot be downloaded again as it was.
            rejects.append(Reject(file, position + 1, "the last of the file's appended documents stops here"))
        except UserError as error:
            if not self.skip_damaged:
                raise
            rejects.append(
                Reject(file, position + 1, f"nothing was read from here on{str(error).removeprefix(str(path))}")
            )


def _articles(records: list[tuple]) -> pa.RecordBatch:
    # Version 2 of marshal gives equal bytes for equal values, and far faster than repr.
    rows = [(*row, crc32(marshal.dumps(row, 2)), crc32(marshal.dumps(row[TEXT_FIELDS], 2))) for row in records]
    at = ARTICLES.schema.get_field_index("headings")
    batch = batch_of(rows, ARTICLES.schema.set(at, pa.field("headings", pa.string())))
    return batch.set_column(at, "headings", heading_lists(batch["headings"]))
