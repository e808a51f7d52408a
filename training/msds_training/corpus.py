"""`msds predict --lake`: scoring every candidate pair in `sentences`, on Spark."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import torch
from pyspark import TaskContext

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.slices import Slice
from msds_spark.lake.tables import ALIASES, CONCEPTS, SEMNET, STATED
from msds_spark.stages.derived import refresh
from msds_spark.stages.facts import update_facts
from msds_spark.stages.job import Job
from msds_spark.stages.pipeline import remove_stale_rows
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import NEVER_CANDIDATES, Mentions
from msds_training.hardware import Hardware
from msds_training.storage import model_files
from msds_training.text import knowledge_for, scored
from msds_training.use import Predictor

COUNTS = ("sentences", "sentences_too_crowded", "pairs_scored", "pairs_said_to_be_related")
DOCUMENTS_PER_COMMIT = 250_000


@dataclass
class Scorer:
    files: dict[str, bytes]
    """The model's, since executors may not see its folder."""
    config: TrainConfig
    knowledge: Knowledge

    @cached_property
    def _predictor(self) -> Predictor:
        task = TaskContext.get()
        given = task.resources().get("gpu") if task else None
        gpu = int(given.addresses[0]) if given else task.partitionId() if task else 0
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(content)
            return Predictor(folder, Hardware.choose(self.config, gpu % max(1, torch.cuda.device_count())))

    def __call__(self, sentences: pa.RecordBatch, counts: np.ndarray) -> Iterator[pa.RecordBatch]:
        for at, mentions in Mentions.of(sentences, self.knowledge):
            rows = scored(self._predictor, pairs := mentions.candidates())
            sentence = mentions.sentence[pairs.subject]
            tallies = (
                np.bincount(of, minlength=len(at)) for of in (sentence, sentence[rows["score"].to_numpy() >= STATED])
            )
            counts[at] = np.stack([np.ones(len(at)), mentions.is_crowded, *tallies], axis=1)
            yield rows


def predict_lake(job: Job, folder: Path, like: str | None, name: str | None = None) -> None:
    lake, name = job.lake, name or re.sub(r"[^A-Za-z0-9_.-]", "_", folder.resolve().name)
    predictor = Predictor(folder, Hardware(torch.device("cpu"), is_mixed=False))
    knowledge = knowledge_for(predictor, lake, like)
    scorer = Scorer(model_files(folder), job.config.train, knowledge)
    checksums = [crc32(content) for content in scorer.files.values()]
    settings = repr((checksums, like, NEVER_CANDIDATES, lake.states([CONCEPTS, ALIASES, SEMNET])))
    targets = [Slice(corpus, corpus.predictions, {"model": name}) for corpus in CORPORA if lake.has(corpus.documents)]
    if not any(lake.has(target.corpus.sentences) for target in targets):
        raise UserError(f"{lake.root}: this lake has no sentences; run `msds annotate --scope all` first")
    for target in targets:
        for relation in lake.dataset(target.table, model=name).head(1, columns=["relation"])[0].to_pylist():
            if relation not in predictor.classes:
                raise UserError(f"{lake.root}: its predictions named {name} are of {relation}; choose another --name")

    remove_stale_rows(job, but=targets)
    for target in targets:
        corpus = target.corpus
        reads, writes = [corpus.documents, corpus.sentences], [corpus.predictions, corpus.facts]
        with job.stage(f"predict {name} on {corpus.source}", reads, writes) as run:
            outcome = refresh(job, target, settings, lambda _: scorer, COUNTS, DOCUMENTS_PER_COMMIT)
            run.counts = {"documents_scored_now": outcome.read_now, **outcome.counts, **update_facts(job, target)}
            run.counts["documents_not_annotated"] = max(0, outcome.not_annotated - lake.unannotatable(corpus))
