"""A model in the form that `msds predict --lake` sends to Spark's executors."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from zlib import crc32

import torch

from msds_spark.config import TrainConfig
from msds_spark.lake.base import Lake
from msds_spark.supervise import assertion
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import MentionBatch
from msds_spark.supervise.verdicts import Scored
from msds_training.hardware import Hardware
from msds_training.predictor import Predictor
from msds_training.storage import model_files
from msds_training.text import knowledge_for, scored


@dataclass
class ModelScorer:
    files: dict[str, bytes]
    """The executors may not see the model's folder, so this holds its files."""
    config: TrainConfig
    relations: list[str]
    fingerprint: str
    gpus_here: int | None
    _loaded: dict[int | None, Predictor] = field(default_factory=dict)
    """A worker holds one copy of the model, on the GPU of its latest task."""

    def __call__(self, mentions: MentionBatch, gpu: int | None) -> Scored:
        if gpu not in self._loaded:
            self._loaded.clear()
            torch.cuda.empty_cache()
            self._loaded[gpu] = self._load(gpu)
        return scored(self._loaded[gpu], mentions)

    def _load(self, gpu: int | None) -> Predictor:
        hardware = Hardware.choose(self.config.changed(device="cpu") if gpu is None else self.config, gpu or 0)
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(content)
            return Predictor(folder, hardware)


def open_scorer(folder: Path, config: TrainConfig, like: str | None) -> tuple[ModelScorer, Callable[[Lake], Knowledge]]:
    """Return a scorer for the model, and a function that reads the knowledge that selects its candidate pairs."""
    predictor, files = Predictor(folder, Hardware(torch.device("cpu"), is_mixed=False)), model_files(folder)
    fingerprint = repr((assertion.VERSION + predictor.model.version, *map(crc32, files.values())))
    if config.device == "auto" and predictor.description["model"] == "logistic":  # Many cores beat one GPU.
        config = config.changed(device="cpu")
    gpus = None if config.device == "cpu" else torch.cuda.device_count() * torch.cuda.is_available()
    scorer = ModelScorer(files, config, predictor.classes[1:], fingerprint, gpus)
    return scorer, partial(knowledge_for, predictor, like=like)
