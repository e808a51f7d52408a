"""Annotating the documents whose text, annotator or vocabulary has changed since they last were."""

from collections import Counter
from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction
from pyspark import Broadcast

from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.arrays import Ints, is_among, to_numpy
from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.corpora import CORPORA, Corpus
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece, rows_by_file
from msds_spark.lake.tables import CONCEPTS, REJECTS, TERMS, Reject
from msds_spark.stages.annotators import Choice, choose, on_executors, stored_choice
from msds_spark.stages.documents import scan
from msds_spark.stages.job import Job
from msds_spark.supervise.indexing import is_read
from msds_spark.supervise.recipe import load_recipe

QUALIFIER_NAMES = "headings.list.element.qualifiers.list.element.name"
KEYS = ["doc_id", "text_digest"]


def annotate(job: Job, corpora: Sequence[Corpus] = CORPORA, cheaply: bool = False) -> None:
    """With `cheaply`, a slow annotator is not started: documents that wait for it are an error."""
    lake = job.lake
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    if not (corpora := [corpus for corpus in corpora if lake.has(corpus.documents)]):
        raise UserError(f"{lake.root}: this lake has no text to read; run `msds load medline PATH` first")
    stored = stored_choice(job)
    choice = stored if cheaply and stored and stored.is_slow else choose(job)
    for corpus in corpora:
        reads, writes = [corpus.documents, TERMS], [corpus.sentences]
        with job.stage(f"annotate {corpus.source}", reads, writes) as run:
            undone, outdated = _compare(job, corpus, choice.edition)
            counts = Counter(outdated_sentences_removed=sum(map(len, outdated.values())))
            if cheaply and choice.is_slow:
                _refuse_if_any_wait(job, corpus, choice, undone)
                pending = []
            else:
                pending = _in_scope(job, corpus, undone)
            _annotate(job, corpus, choice, pending, outdated, counts)
            names = ("documents_annotated", "rejected", "sentences", "mentions", "outdated_sentences_removed")
            run.counts = {name: counts[name] for name in names}


def _compare(job: Job, corpus: Corpus, edition: str) -> tuple[list[Piece], Mapping[str, Ints]]:
    """The documents that have no current sentences, and the sentences that are not current."""
    pieces = job.lake.pieces(corpus.documents)
    if not (stored := job.lake.pieces(corpus.sentences)):
        return pieces, {}
    documents, sentences = scan(job, pieces, "text_digest"), scan(job, stored, "text_digest", "annotator")
    current, done = documents.keys("text_digest", annotator=edition), sentences.keys("text_digest", "annotator")
    return documents.where(~is_among(current, done)), rows_by_file(sentences.where(~is_among(done, current)))


def _in_scope(job: Job, corpus: Corpus, pieces: list[Piece], excused: Collection[str] = ()) -> list[Piece]:
    config = job.config
    recipe = None if corpus.is_clinical or config.scope == "all" else load_recipe(config.recipe, config.relation)
    if not pieces or not ((recipe and recipe.reads) or excused):
        return pieces

    def narrowed(piece: Piece) -> Piece:
        wanted = []
        for batch in piece.batches(["doc_id", *([QUALIFIER_NAMES] if recipe else [])], 20_000):
            is_due = ~to_numpy(pc.is_in(batch["doc_id"], pa.array(excused, pa.string())))
            wanted.append(is_due & is_read(batch, recipe) if recipe else is_due)
        return piece.only(piece.numbers()[np.concatenate(wanted)])

    return [piece for piece in job.tasks(pieces).map(narrowed).collect() if len(piece)]


def _refuse_if_any_wait(job: Job, corpus: Corpus, choice: Choice, undone: list[Piece]) -> None:
    rejected = job.lake.read(REJECTS)["doc_id"].drop_null().to_pylist()
    if waiting := sum(map(len, _in_scope(job, corpus, undone, rejected))):
        recipe, relation = job.config.recipe or "default", job.config.relation
        raise UserError(
            f"{job.lake.root}: {waiting:,} documents wait for {choice.name}; "
            f"run `msds annotate --recipe {recipe} --relation {relation}` first"
        )


class Done(NamedTuple):
    added: list[AddAction]
    rejects: list[Reject]
    counts: Counter[str]


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    edition: str
    annotator: Broadcast[Annotator]
    parts: Parts

    def __call__(self, pieces: Sequence[Piece]) -> Done:
        writer, rejects, counts = self.parts.writer(), [], Counter[str]()
        columns = [*KEYS, *self.corpus.text_columns, "file", "position"]
        with withholding_text(self.corpus.is_clinical):
            for batch in (
                batch for piece in pieces for batch in piece.batches(columns, 500 if self.corpus.is_clinical else 2000)
            ):
                rows, failed = annotate_documents(batch.drop_columns(["file", "position"]), self.annotator.value)
                for column, value in {"source": self.corpus.source, "annotator": self.edition}.items():
                    rows = rows.append_column(column, pa.repeat(value, len(rows)))
                writer.write(rows)
                for at, reason in failed.items():
                    file, position, doc_id = (batch[name][at].as_py() for name in ("file", "position", "doc_id"))
                    rejects.append(Reject(file, position, reason, doc_id))
                counts.update(documents_annotated=len(batch) - len(failed), rejected=len(failed), sentences=len(rows))
                counts.update(mentions=len(rows["mentions"].flatten()))
            return Done(writer.close(), rejects, counts)


def _annotate(
    job: Job, corpus: Corpus, choice: Choice, pending: list[Piece], outdated: Mapping[str, Ints], counts: Counter[str]
) -> None:
    with (
        job.lake.new_parts(corpus.sentences) as parts,
        closing(_commits(job, corpus, choice, pending, parts)) as commits,
    ):
        for results in commits if pending else [[]]:
            job.lake.add_missing(REJECTS, [reject for done in results for reject in done.rejects])
            job.commit(parts, [action for done in results for action in done.added], outdated)
            outdated = {}
            for done in results:
                counts.update(done.counts)


def _commits(
    job: Job, corpus: Corpus, choice: Choice, pending: list[Piece], parts: Parts
) -> Generator[list[Done], None, None]:
    """The built-in annotator's work is one commit. A slow one's is committed batch by batch, so a kill loses little."""
    context = job.spark.sparkContext
    with on_executors(job, choice) as annotator:
        task = Task(corpus, choice.edition, annotator, parts)
        if not choice.is_slow:
            yield job.share_tasks(pending, 25_000 if corpus.is_clinical else 100_000).map(task).collect()
            return
        size = job.config.metamap.batch_size if choice.name == "metamap" else 2000
        batches = [[batch] for piece in pending for batch in piece.split(size)]

        def run(batch: list[Piece]) -> list[Done]:
            context.setJobGroup(parts.prefix, "annotate")
            return context.parallelize([batch], 1).map(task).collect()

        job.progress[:] = 0, len(batches)
        with ThreadPoolExecutor(job.config.spark.partitions or context.defaultParallelism) as pool:
            try:
                for future in as_completed([pool.submit(run, batch) for batch in batches]):
                    yield future.result()
                    job.progress[0] += 1
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                context.cancelJobGroup(parts.prefix)
