"""Annotating the documents whose text, annotator or vocabulary has changed since they last were."""

import json
import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

from msds_spark.annotate.kernel import OUTPUT, PUBTATOR_COUNTS, AnnotationKernel
from msds_spark.corpora import CORPORA, Corpus
from msds_spark.errors import UserError
from msds_spark.lake.vocabulary import require_vocabulary
from msds_spark.spark.dataframes import (
    MOST_TASKS,
    apply_kernel,
    cached,
    in_files_of,
)
from msds_spark.stages.annotation_plan import Planner
from msds_spark.stages.annotators import AnnotatorId, annotators_to_keep, choose_annotator, on_executors
from msds_spark.stages.job import Job
from msds_spark.tables import REJECTS, TERMS, Reject

COUNTS = ("documents_annotated", "rejected", "sentences", "mentions", "outdated_sentences_removed")
SENTENCES_PER_FILE = 500_000
KEEP_NULLS = {"ignoreNullFields": "false"}


def annotate(job: Job, corpora: Sequence[Corpus] = CORPORA, may_be_slow: bool = True, scope: str = "recipe") -> None:
    """Unless `may_be_slow`, a slow annotator is not started, and documents that wait for it are an error."""
    require_vocabulary(job.lake)
    if not (corpora := [corpus for corpus in corpora if job.lake.has(corpus.documents)]):
        raise UserError(f"{job.lake.root}: this lake has no text to read; run `msds load medline PATH` first")
    stored, scope = _stored_annotators(job), job.config.scope or scope
    if not may_be_slow and (slow := [one for one in stored if one.is_slow]):
        chosen, kept = max(slow), stored
    else:
        chosen = choose_annotator(job, stored)
        kept = annotators_to_keep(job, chosen, stored)
    for corpus in corpora:
        with job.stage(f"annotate {corpus.source}", [corpus.documents, TERMS], [corpus.sentences]) as run:
            annotation = Annotation(job, corpus, chosen, kept, scope)
            if not chosen.is_slow:
                annotation.in_one_commit()
            elif may_be_slow:
                annotation.in_waves()
            else:
                annotation.only_remove_outdated()
            run.counts = {name: annotation.counts[name] for name in annotation.count_names}


def _stored_annotators(job: Job) -> set[AnnotatorId]:
    tables = [job.tables.read(corpus.sentences) for corpus in CORPORA if job.lake.has(corpus.sentences)]
    return {AnnotatorId.parse(name) for rows in tables for (name,) in rows.select("annotator").distinct().collect()}


@dataclass
class Annotation(Planner):
    """This brings one corpus's sentences up to date."""

    counts: Counter[str] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)

    @property
    def count_names(self) -> tuple[str, ...]:
        return COUNTS + PUBTATOR_COUNTS * (self.chosen.name == "pubtator")

    def in_one_commit(self) -> None:
        tables, table = self.job.tables, self.corpus.sentences
        if not self.job.lake.has(table):
            self._write(self.documents().filter(self.is_in_scope()), tables.append)
            return
        with cached(self.plan()) as plan:
            sizes = self.sizes(plan)
            if not sizes["pending"]:
                self._remove_outdated(plan, sizes)
            elif not sizes["outdated"]:
                self._write(self.pending(plan, sizes), tables.append)
            elif not sizes["current"]:
                self._write(self.pending(plan, sizes), tables.overwrite)
            else:
                with cached(self._annotated(self.pending(plan, sizes), self._kernel())) as rows:
                    self._count(rows.agg(*self._summary()).collect()[0].asDict())
                    tables.merge(table, _sentences(rows), plan.filter("is_outdated"))
            self.counts["outdated_sentences_removed"] = sizes["outdated"]

    def in_waves(self) -> None:
        """Old sentences stay until the wave that replaces them is committed."""
        kernel = None
        while True:
            with cached(self.plan(excused=self.rejects)) as plan:
                sizes = self.sizes(plan)
                self.counts.setdefault("outdated_sentences_removed", sizes["outdated"])
                if not sizes["pending"]:
                    return self._remove_outdated(plan, sizes)
                self._run_wave(plan, sizes, kernel := kernel or self._kernel())

    def only_remove_outdated(self) -> None:
        rejected = self.job.lake.read(REJECTS, source=self.corpus.source).to_pylist()
        with cached(self.plan(excused=[Reject(**row) for row in rejected])) as plan:
            if (sizes := self.sizes(plan))["pending"]:
                waiting = f"{sizes['pending']:,} documents wait for {self.chosen.name}"
                raise UserError(f"{self.job.lake.root}: {waiting}; {self._remedy()}")
            self._remove_outdated(plan, sizes)
            self.counts["outdated_sentences_removed"] = sizes["outdated"]

    def _remedy(self) -> str:
        config = self.job.config
        if self.scope == "all":
            return "run `msds annotate --scope all`, or pass `--scope recipe` to use only those that a recipe reads"
        return (
            f"run `msds annotate --recipe {shlex.quote(config.recipe or 'default')} --relation {config.relation}` first"
        )

    def _kernel(self) -> AnnotationKernel:
        size = self.job.config.metamap.batch_size if self.chosen.name == "metamap" else None
        return AnnotationKernel(on_executors(self.job, self.chosen.name), self.corpus, str(self.chosen), size)

    def _annotated(self, documents: DataFrame, kernel: Callable) -> DataFrame:
        columns = ["doc_id", "text_digest", *self.corpus.text_columns, "file", "position"]
        if self.chosen.name == "pubtator":
            documents, columns = self.with_mentions(documents), [*columns, "given", "mentions_digest"]
        return apply_kernel(documents.select(columns), kernel, OUTPUT, self.corpus.is_clinical)

    def _write(self, documents: DataFrame, write: Callable) -> None:
        """The rows are counted as they are written, which spares caching a whole corpus."""
        observation = Observation()
        rows = self._annotated(documents, self._kernel()).observe(observation, *self._summary())
        write(self.corpus.sentences, _sentences(rows))
        self._count(observation.get)

    def _run_wave(self, plan: DataFrame, sizes: dict[str, int], kernel: AnnotationKernel) -> None:
        """There is a task for each few batches, so executors that join later get work."""
        config, tables, table = self.job.config, self.job.tables, self.corpus.sentences
        tasks = config.spark.partitions or min(-(-sizes["pending"] // kernel.size), MOST_TASKS)
        first = plan.filter("is_pending").agg(F.min("doc_id")).collect()[0][0]
        until_deadline = kernel.until(time.time() + 60 * config.wave_minutes, first)
        with cached(self._annotated(self.pending(plan, sizes).repartition(tasks, "doc_id"), until_deadline)) as rows:
            summary = rows.agg(*self._summary(), F.min("failure").alias("failure")).collect()[0].asDict()
            done = summary["documents_annotated"] + len(json.loads(summary["rejects"]))
            if not done:
                raise UserError(summary["failure"] or "a lost executor took the wave's work with it; run this again")
            self._count(summary)
            sentences = in_files_of(_sentences(rows), summary["sentences"], SENTENCES_PER_FILE)
            if sizes["outdated"]:
                tables.merge(table, sentences, rows.filter(F.col("sentence_index") == 0))
            else:
                tables.append(table, sentences)
        left = sizes["pending"] - done
        if left:
            failure = f"; a batch failed, and will be tried again: {summary['failure']}" if summary["failure"] else ""
            print(
                f"annotate {self.corpus.source}: a wave is committed, and {left:,} documents are left{failure}",
                file=sys.stderr,
            )

    def _remove_outdated(self, plan: DataFrame, sizes: dict[str, int]) -> None:
        if sizes["outdated"]:
            self.job.tables.delete(self.corpus.sentences, plan.filter("is_outdated"))

    def _summary(self) -> list[Column]:
        # The rejects are JSON, since Spark 4.0 hands an observed array to Python as a bare Java object.
        rejects = F.to_json(F.collect_list(F.when(F.col("reason").isNotNull(), F.struct(*Reject._fields))), KEEP_NULLS)
        return [
            F.count_if(F.col("sentence_index") == 0).alias("documents_annotated"),
            F.count("sentence_index").alias("sentences"),
            F.sum(F.array_size("mentions")).alias("mentions"),
            rejects.alias("rejects"),
            *(F.sum(name).alias(name) for name in self.count_names[len(COUNTS) :]),
        ]

    def _count(self, summary: dict) -> None:
        rejects = [Reject(**row) for row in json.loads(summary["rejects"])]
        self.job.lake.add_missing(REJECTS, rejects)
        self.rejects += rejects
        self.counts.update(
            {name: summary[name] or 0 for name in self.count_names if name in summary}, rejected=len(rejects)
        )


def _sentences(rows: DataFrame) -> DataFrame:
    return rows.filter(F.col("sentence_index").isNotNull())
