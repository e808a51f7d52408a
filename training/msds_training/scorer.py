"""A model in the form that `msds predict --lake` sends to Spark's executors."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zlib import crc32

import pyarrow as pa
import torch
from pyspark import TaskContext

from msds_spark.config import TrainConfig
from msds_spark.lake.base import Lake
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import Pairs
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

    def __call__(self, candidates: Pairs) -> pa.RecordBatch:
        return scored(self._predictor, candidates)


def scorer_for(folder: Path, config: TrainConfig, lake: Lake, like: str | None) -> tuple[ModelScorer, Knowledge]:
    """Return a scorer for the model, and the knowledge that selects its candidate pairs."""
    predictor, files = Predictor(folder, Hardware(torch.device("cpu"), is_mixed=False)), model_files(folder)
    fingerprint = repr(list(map(crc32, files.values())))
    return ModelScorer(files, config, predictor.classes[1:], fingerprint), knowledge_for(predictor, lake, like)
