"""Scoring the documents in `sentences`, into `predictions` and `verdicts`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import run_starts, to_numpy
from msds_spark.corpora import CORPORA
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.lake.slices import Slice
from msds_spark.spark.dataframes import MOST_TASKS, apply_kernel, cached, empty, for_join
from msds_spark.spark.gpus import TASK_GPUS, GpuPlan, own_workers
from msds_spark.spark.progress import Tally
from msds_spark.spark.session import is_on_this_machine
from msds_spark.spark.shipping import ship
from msds_spark.spark.tally import RowCounter, row_counter
from msds_spark.stages.facts import update_facts
from msds_spark.stages.job import Job
from msds_spark.stages.refresh import Pending, refresh
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import NEVER_CANDIDATES, SENTENCE_COLUMNS, MentionBatch
from msds_spark.supervise.verdicts import Scored
from msds_spark.tables import KNOWLEDGE, STAGED, STATED

VERSION = 1
"""Raise this with any change to what a given model says of a given document."""
COUNTS = ("sentences", "sentences_too_crowded", "pairs_scored", "pairs_said_to_be_related")
OUTPUT = STAGED.subset(*(name for name in STAGED.columns if name not in ("model", "digest", "settings")))
DOCUMENTS_PER_WAVE, MOST_WAVES = 250_000, 20
DOCUMENTS_PER_TASK = 5000
SENTENCES_AT_ONCE, SENTENCES_AT_ONCE_ON_A_GPU = 2000, 20_000


class Scorer(Protocol):
    """This is a model that can be pickled for the executors."""

    relations: list[str]
    fingerprint: str
    """This changes whenever the model does."""
    gpus_here: int | None
    """The driver has this many GPUs. It is None if the model is to run on CPUs wherever it is."""

    def __call__(self, mentions: MentionBatch, gpu: int | None) -> Scored:
        """Score whole documents, on this GPU or else on the CPU."""
        ...


class Model(NamedTuple):
    name: str
    scorer: Scorer
    read_knowledge: Callable[[Lake], Knowledge]
    """The knowledge says which types make a candidate."""


def plan_scoring(job: Job, model: Model) -> list[Scoring]:
    """List the work for each corpus. A model that does not suit the lake shows now, before any slow annotation."""
    knowledge, here = model.read_knowledge(job.lake), model.scorer.gpus_here
    gpus = GpuPlan() if here is None else GpuPlan.of(job.spark, here)
    if job.config.train.device == "cuda" and not gpus.has_any:
        if is_on_this_machine(job.spark):
            raise UserError("--device cuda needs a GPU, and torch sees none on this machine")
        raise UserError(f"--device cuda needs Spark to give each task a GPU; set {TASK_GPUS} (docs/running.md)")
    targets = [Slice.of_model(corpus, model.name) for corpus in CORPORA if job.lake.has(corpus.documents)]
    for target in (target for target in targets if job.lake.has(target.table)):
        stored = job.tables.read(target.table, model=model.name).select("relation").first()
        if stored and stored["relation"] not in model.scorer.relations:
            remedy = "choose another --name, or rename the model's folder"
            raise UserError(f"{job.lake.root}: its predictions named {model.name} are of {stored[0]}; {remedy}")
    return [Scoring(job, target, model, knowledge, gpus) for target in targets]


@dataclass
class Scoring:
    """This brings one model's predictions, verdicts, evidence and facts of one corpus up to date."""

    job: Job
    target: Slice
    model: Model
    knowledge: Knowledge
    gpus: GpuPlan

    def run(self) -> None:
        job, target, corpus, name = self.job, self.target, self.target.corpus, self.model.name
        settings = repr((VERSION, self.model.scorer.fingerprint, self.knowledge.fingerprint, NEVER_CANDIDATES))
        reads, writes = (
            [corpus.documents, corpus.sentences, *KNOWLEDGE],
            [*target.tables, corpus.evidence, corpus.facts],
        )
        with job.stage(f"predict {name} on {corpus.source}", reads, writes) as run:
            counts = refresh(job, target, settings, self._derive, COUNTS)
            run.counts = {"documents_scored_now": counts.pop("pending"), **counts}
            run.counts |= update_facts(job.tables, corpus, name)
            if target.partition in job.lake.partitions(corpus.staged):
                job.tables.overwrite(corpus.staged, empty(job.spark, STAGED.schema), model=name)

    @contextmanager
    def _derive(self, pending: Pending) -> Iterator[DataFrame]:
        if pending.size > DOCUMENTS_PER_WAVE:
            yield self._in_waves(pending)
            return
        with ExitStack() as held:
            with self._showing(pending.size) as counter:
                rows = held.enter_context(self._scored(pending.documents, pending.size, counter))
            yield rows

    def _in_waves(self, pending: Pending) -> DataFrame:
        """Each wave goes into a table of its own, so that a kill loses little and shows nothing."""
        tables, staged, partition = self.job.tables, self.target.corpus.staged, self.target.partition
        keys, waves = pending.documents.columns, min(-(-pending.size // DOCUMENTS_PER_WAVE), MOST_WAVES)
        left = pending.documents.join(tables.read(staged, **partition), keys, "left_anti")
        with cached(left.withColumn("wave", F.pmod(F.xxhash64("doc_id"), F.lit(waves)))) as left:
            sizes = sorted(left.groupBy("wave").count().collect())
            with self._showing(sum(count for _, count in sizes)) as counter:
                for wave, count in sizes:
                    documents = left.filter(F.col("wave") == wave)
                    with self._scored(documents, count, counter) as rows:
                        tables.append(staged, rows.join(for_join(documents, count), "doc_id"), **partition)
        return tables.read(staged, **partition).join(for_join(pending.documents, pending.size), keys, "left_semi")

    @contextmanager
    def _showing(self, total: int) -> Iterator[RowCounter]:
        with row_counter(self.job.spark) as counter:
            self.job.shown.tally = Tally("documents", total, counter.done)
            try:
                yield counter
            finally:
                self.job.shown.tally = None

    @contextmanager
    def _scored(self, documents: DataFrame, count: int, counter: RowCounter) -> Iterator[DataFrame]:
        """Score the documents now, and keep the rows."""
        spark, corpus, tasks = self.job.spark, self.target.corpus, self._tasks(count)
        sentences = self.job.tables.read(corpus.sentences).select(SENTENCE_COLUMNS)
        sentences = sentences.join(for_join(documents.select("doc_id"), count), "doc_id", "left_semi")
        sentences = sentences.repartition(tasks, "doc_id").sortWithinPartitions("doc_id", "sentence_index")
        kernel = partial(_score, self._shipped, self.gpus, counter.report)
        size = SENTENCES_AT_ONCE_ON_A_GPU if self.gpus.has_any else SENTENCES_AT_ONCE
        with own_workers(spark) if self.gpus.has_any else nullcontext():
            scored = apply_kernel(sentences, kernel, OUTPUT, corpus.is_clinical, size, together="doc_id")
        with cached(scored) as rows:
            with counter.counting(count, tasks):
                rows.count()
            yield rows

    def _tasks(self, count: int) -> int:
        """Scoring is slow, so even a small corpus is spread over every core."""
        usual = self.job.spark.conf.get("spark.sql.shuffle.partitions") or ""  # Some platforms allow `auto`.
        fewest = min(count // 100 + 1, int(usual) if usual.isdecimal() else 200)
        by_size = min(max(count // DOCUMENTS_PER_TASK, fewest), MOST_TASKS)
        return self.gpus.own or self.job.config.spark.partitions or by_size

    @cached_property
    def _shipped(self) -> Callable[[], tuple[Scorer, Knowledge]]:
        return ship(self.job.spark, (self.model.scorer, self.knowledge))


def _score(
    model: Callable[[], tuple[Scorer, Knowledge]],
    gpus: GpuPlan,
    report: Callable[[int], None],
    sentences: pa.RecordBatch,
) -> Iterator[pa.RecordBatch]:
    scorer, knowledge = model()
    for mentions in MentionBatch.in_groups(sentences, knowledge):
        predictions, verdicts = scorer(mentions, gpus.of_this_task())
        size, is_stated = len(mentions.sentences), to_numpy(predictions["score"]) >= STATED
        opening = to_numpy(pc.index_in(predictions["doc_id"], mentions.sentences["doc_id"]))
        tallies = (np.bincount(of, minlength=size) for of in (opening, opening[is_stated]))
        yield mentions.counts_by_document(np.stack([np.ones(size), mentions.is_crowded, *tallies], axis=1))
        yield predictions
        yield verdicts
    report(len(run_starts(sentences["doc_id"])))
