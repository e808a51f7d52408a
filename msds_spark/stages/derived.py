"""Keeping examples and predictions in step with their documents.

`ledger` lists the revision of each document that a slice was made from. A slice and its part of the ledger are
committed with the same mark; if a kill comes between the two, they differ, and the slice is made anew.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
from deltalake.transaction import AddAction
from pyspark import Broadcast

from msds_spark.arrays import Ints, is_among, to_numpy
from msds_spark.errors import withholding_text
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece, rows_by_file
from msds_spark.lake.reader import stream
from msds_spark.lake.slices import Slice
from msds_spark.stages.documents import Documents, document_starts, id_hashes, scan
from msds_spark.stages.job import Job
from msds_spark.supervise.pairs import SENTENCE_COLUMNS

SETTINGS = 1 << 32
"""A mark is a random multiple of this, plus a hash of the slice's settings."""
SENTENCES_PER_TASK = 1_000_000
DOCUMENTS_AT_ONCE = 500_000  # what is broadcast about them takes memory in every process
Added = tuple[list[AddAction], list[AddAction]]
"""To a slice, and to its part of the ledger."""
Work = Callable[[pa.RecordBatch, np.ndarray], Iterator[pa.RecordBatch]]
"""From sentences to rows. It fills in a row of counts for each sentence."""


class Dropped(NamedTuple):
    """Row numbers, by file."""

    rows: Mapping[str, Ints | range]
    ledger: Mapping[str, Ints | range]


NOTHING = Dropped({}, {})


class Outcome(NamedTuple):
    counts: dict[str, int]
    """Of the whole slice."""
    read_now: int
    not_annotated: int


def refresh(
    job: Job,
    target: Slice,
    settings: str,
    prepare: Callable[[list[Piece]], Work],
    count_names: Sequence[str],
    documents_per_commit: int = 1 << 40,
) -> Outcome:
    """Bring a slice up to date. `settings` is all that it depends on but its documents, which `prepare` is given."""
    lake, corpus = job.lake, target.corpus
    fingerprint = crc32(f"{settings} {lake.edition(corpus)}".encode())
    documents = scan(job, lake.pieces(corpus.documents), target.revision, "text_digest")
    sentences = scan(job, lake.pieces(corpus.sentences), "text_digest")
    is_anew = _fingerprint(job, target) != fingerprint
    done = scan(job, [] if is_anew else lake.pieces(corpus.ledger, slice=target.name), "digest")
    revisions, texts = documents.keys(target.revision), documents.keys("text_digest")
    is_annotated = is_among(texts, annotated := sentences.keys("text_digest"))
    pending = np.flatnonzero(is_annotated & ~is_among(revisions, done.keys("digest")))
    dropped = _every_row(job, target) if is_anew else _stale_rows(job, target, done, revisions)

    def add(chosen: Ints, parts: tuple[Parts, Parts]) -> list[Added]:
        wanted = np.zeros(len(documents), bool)
        wanted[chosen] = True
        order = chosen[np.argsort(documents.ids[chosen])]
        digests = documents.ids[order], documents.values[target.revision][order]
        with job.shared((prepare(documents.where(wanted)), digests)) as shared:
            pieces = sentences.where(is_among(annotated, texts[chosen]))
            task = _Task(corpus.is_clinical, shared, len(count_names), parts)
            return job.share_tasks(pieces, SENTENCES_PER_TASK).map(task).collect()

    for batch in _split(pending, documents_per_commit) or ([pending] if is_anew or any(dropped) else []):
        with _changing(job, target, fingerprint, dropped) as (parts, added):
            for chosen in _split(batch, DOCUMENTS_AT_ONCE):
                added += add(chosen, parts)
        dropped = NOTHING
    return Outcome(_totals(job, target, count_names), len(pending), int((~is_annotated).sum()))


def _split(numbers: Ints, most: int) -> list[Ints]:
    return np.array_split(numbers, -(-len(numbers) // most)) if len(numbers) else []


def sweep(job: Job, targets: Sequence[Slice]) -> int:
    """Remove the rows of documents that were revised or deleted, from slices of one corpus. It returns how many."""
    corpus, removed = targets[0].corpus, 0
    documents = scan(job, job.lake.pieces(corpus.documents), *(target.revision for target in targets))
    for target in targets:
        done = scan(job, job.lake.pieces(corpus.ledger, slice=target.name), "digest")
        if any(dropped := _stale_rows(job, target, done, documents.keys(target.revision))):
            with _changing(job, target, _fingerprint(job, target), dropped):
                removed += sum(map(len, dropped.rows.values()))
    return removed


def drop(job: Job, target: Slice) -> None:
    with _changing(job, target, 0, _every_row(job, target)):
        pass


@dataclass(frozen=True)
class _Task:
    is_clinical: bool
    shared: Broadcast[tuple[Work, tuple[Ints, Ints]]]
    count_columns: int
    parts: tuple[Parts, Parts]

    def __call__(self, pieces: list[Piece]) -> Added:
        (work, (ids, digests)), (rows, ledger) = self.shared.value, (parts.writer() for parts in self.parts)
        with withholding_text(self.is_clinical):
            for sentences in (batch for piece in pieces for batch in piece.batches(SENTENCE_COLUMNS, 16_000)):
                counts = np.zeros((len(sentences), self.count_columns), np.int32)
                for batch in work(sentences, counts):
                    rows.write(batch)
                starts = document_starts(sentences)
                doc_ids, sums = sentences["doc_id"].take(starts), np.add.reduceat(counts, starts).ravel()
                entries = (
                    doc_ids,
                    digests[np.searchsorted(ids, id_hashes(doc_ids))],
                    pa.FixedSizeListArray.from_arrays(sums, self.count_columns),
                )
                ledger.write(pa.record_batch(list(entries), ["doc_id", "digest", "counts"]))
            return rows.close(), ledger.close()


def _fingerprint(job: Job, target: Slice) -> int | None:
    """Of the settings that the slice was made with. None if there is no slice, or its ledger is not to be trusted."""
    own, ledgers = (job.lake.mark(table, target.name) for table in (target.table, target.corpus.ledger))
    return own % SETTINGS if own is not None and own == ledgers else None


def _stale_rows(job: Job, target: Slice, done: Documents, revisions: Ints) -> Dropped:
    """All but those that the ledger shows to be current. A killed run can leave rows that it does not list."""
    is_current = is_among(done.keys("digest"), revisions)
    if is_current.all() and _fingerprint(job, target) is not None:
        return NOTHING
    rows = scan(job, job.lake.pieces(target.table, **target.partition))
    stale = rows.where(~is_among(rows.ids, done.ids[is_current]))
    return Dropped(rows_by_file(stale), rows_by_file(done.where(~is_current)))


def _every_row(job: Job, target: Slice) -> Dropped:
    own = job.lake.pieces(target.table, **target.partition), job.lake.pieces(target.corpus.ledger, slice=target.name)
    return Dropped(*({piece.name: range(len(piece)) for piece in pieces} for pieces in own))


@contextmanager
def _changing(
    job: Job, target: Slice, fingerprint: int | None, dropped: Dropped
) -> Iterator[tuple[tuple[Parts, Parts], list[Added]]]:
    """Commit what is added, less the dropped rows."""
    marks = {} if fingerprint is None else {target.name: secrets.randbits(30) * SETTINGS + fingerprint}
    with (
        job.lake.new_parts(target.table, **target.partition) as rows,
        job.lake.new_parts(target.corpus.ledger, slice=target.name) as ledger,
    ):
        added: list[Added] = []
        yield (rows, ledger), added
        for at, parts in enumerate((rows, ledger)):
            job.commit(parts, [action for written in added for action in written[at]], dropped[at], marks)


def _totals(job: Job, target: Slice, names: Sequence[str]) -> dict[str, int]:
    totals = np.zeros(len(names), np.int64)
    for batch in stream(job.lake.dataset(target.corpus.ledger, slice=target.name), ["counts"]):
        totals += to_numpy(batch["counts"].flatten()).reshape(-1, len(names)).sum(0)
    return dict(zip(names, totals.tolist(), strict=True))
