"""Scoring every candidate pair in `sentences`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import CORPORA
from msds_spark.errors import UserError
from msds_spark.lake.slices import Slice
from msds_spark.spark.dataframes import MOST_TASKS, apply_kernel, cached, empty, for_join
from msds_spark.spark.shipping import ship
from msds_spark.stages.annotate import annotate
from msds_spark.stages.facts import update_facts
from msds_spark.stages.job import Job
from msds_spark.stages.pipeline import remove_stale_rows
from msds_spark.stages.refresh import Pending, refresh
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import NEVER_CANDIDATES, SENTENCE_COLUMNS, MentionBatch, Pairs
from msds_spark.tables import STAGED, STATED

COUNTS = ("sentences", "sentences_too_crowded", "pairs_scored", "pairs_said_to_be_related")
OUTPUT = STAGED.subset(*(name for name in STAGED.columns if name not in ("model", "digest", "settings")))
DOCUMENTS_PER_WAVE, MOST_WAVES = 250_000, 20
DOCUMENTS_PER_TASK = 5000


class Scorer(Protocol):
    """This is a model that can be pickled for the executors."""

    relations: list[str]
    fingerprint: str
    """This changes whenever the model does."""

    def __call__(self, candidates: Pairs) -> pa.RecordBatch:
        """Describe the pairs with the columns of `predictions`."""
        ...


def predict(job: Job, scorer: Scorer, knowledge: Knowledge, name: str) -> None:
    """Bring the predictions and facts of this name up to date. `knowledge` says which types make a candidate."""
    targets = [Slice(one, one.predictions, {"model": name}) for one in CORPORA if job.lake.has(one.documents)]
    for target in (target for target in targets if job.lake.has(target.table)):
        stored = job.tables.read(target.table, model=name).select("relation").first()
        if stored and stored["relation"] not in scorer.relations:
            raise UserError(f"{job.lake.root}: its predictions named {name} are of {stored[0]}; choose another --name")
    annotate(job, may_be_slow=False, scope="all")
    remove_stale_rows(job, but=targets)

    settings = repr((scorer.fingerprint, knowledge.fingerprint, NEVER_CANDIDATES))
    for target in targets:
        corpus = target.corpus
        reads, writes = [corpus.documents, corpus.sentences], [corpus.predictions, corpus.facts]
        with job.stage(f"predict {name} on {corpus.source}", reads, writes) as run:
            counts = refresh(job, target, settings, partial(_scored, job, target, (scorer, knowledge)), COUNTS)
            run.counts = {"documents_scored_now": counts.pop("pending"), **counts, **update_facts(job, corpus, name)}
            if target.partition in job.lake.partitions(corpus.staged):
                job.tables.overwrite(corpus.staged, empty(job.spark, STAGED.schema), model=name)


@contextmanager
def _scored(job: Job, target: Slice, model: tuple[Scorer, Knowledge], pending: Pending) -> Iterator[DataFrame]:
    """Many documents are scored in waves, into a table of their own, so that a kill loses little and shows nothing."""
    tables, corpus, kernel = job.tables, target.corpus, partial(_score, ship(job.spark, model))

    def scored(documents: DataFrame, count: int) -> DataFrame:
        sentences = tables.read(corpus.sentences).select(SENTENCE_COLUMNS)
        sentences = sentences.join(for_join(documents.select("doc_id"), count), "doc_id", "left_semi")
        # Scoring is slow, so even a small corpus is spread over every core.
        usual = job.spark.conf.get("spark.sql.shuffle.partitions") or ""  # Some platforms allow `auto`.
        fewest = min(count // 100 + 1, int(usual) if usual.isdecimal() else 200)
        tasks = job.config.spark.partitions or min(max(count // DOCUMENTS_PER_TASK, fewest), MOST_TASKS)
        return apply_kernel(sentences.repartition(tasks, "doc_id"), kernel, OUTPUT, corpus.is_clinical)

    if pending.size <= DOCUMENTS_PER_WAVE:
        with cached(scored(pending.documents, pending.size)) as rows:
            yield rows
        return
    keys, waves = pending.documents.columns, min(-(-pending.size // DOCUMENTS_PER_WAVE), MOST_WAVES)
    left = pending.documents.join(tables.read(corpus.staged, **target.partition), keys, "left_anti")
    with cached(left.withColumn("wave", F.pmod(F.xxhash64("doc_id"), F.lit(waves)))) as left:
        for wave, count in sorted(left.groupBy("wave").count().collect()):
            documents = left.filter(F.col("wave") == wave)
            rows = scored(documents, count).join(for_join(documents, count), "doc_id")
            tables.append(corpus.staged, rows, **target.partition)
    staged = tables.read(corpus.staged, **target.partition)
    yield staged.join(for_join(pending.documents, pending.size), keys, "left_semi")


def _score(model: Callable[[], tuple[Scorer, Knowledge]], sentences: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    scorer, knowledge = model()
    for mentions in MentionBatch.in_groups(sentences, knowledge):
        rows = scorer(pairs := mentions.candidates())
        sentence, size = mentions.sentence[pairs.subject], len(mentions.sentences)
        tallies = (np.bincount(of, minlength=size) for of in (sentence, sentence[rows["score"].to_numpy() >= STATED]))
        yield mentions.counts_by_document(np.stack([np.ones(size), mentions.is_crowded, *tallies], axis=1))
        yield rows
