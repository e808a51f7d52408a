"""Using a trained model: `msds evaluate` and `msds predict`."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.reader import LakeReader
from msds_spark.sources.files import replacing
from msds_spark.sources.labeled.opennre import read_lines
from msds_training.encoding import SPANS, Rows, encode
from msds_training.hardware import Hardware
from msds_training.loop import score
from msds_training.metrics import all_metrics
from msds_training.sources import labeled_pairs
from msds_training.storage import load_model

LINES_AT_ONCE = 8192


class Predictor:
    def __init__(self, folder: Path, config: Config) -> None:
        self._hardware = Hardware.choose(config.train)
        model, description = load_model(folder)
        self._model, self.relation = model.to(self._hardware.device), description["relation"]

    def scores(self, pairs: pa.RecordBatch) -> np.ndarray:
        """For each row, the probability that its `sentence` states the relation between its two spans."""
        return score(self._model, Rows.of(encode(pairs)), self._hardware)


def evaluate(folder: Path, name: str, config: Config) -> dict[str, float]:
    predictor = Predictor(folder, config)
    pairs = labeled_pairs(LakeReader(config.lake), name, "test", predictor.relation)
    scores = np.concatenate([predictor.scores(batch) for batch in pairs.to_batches()])
    return all_metrics(pairs["label"].to_numpy(), scores)


def predict(folder: Path, source: Path, out: Path, config: Config) -> int:
    predictor, count = Predictor(folder, config), 0
    with replacing(out) as partial, partial.open("w") as file:
        for rows, pairs in _batches(source):
            for row, probability in zip(rows, predictor.scores(pairs).tolist(), strict=True):
                file.write(json.dumps(row | {"score": round(probability, 6)}) + "\n")
            count += len(rows)
    return count


def _batches(path: Path) -> Iterator[tuple[list[dict], pa.RecordBatch]]:
    lines = read_lines(path)
    while batch := list(islice(lines, LINES_AT_ONCE)):
        pairs = []
        for line, _, (sentence, subject, object_) in batch:
            if not (subject.is_in(sentence) and object_.is_in(sentence)):
                raise UserError(f"{path}: line {line} has a span outside its sentence")
            pairs.append((sentence, *subject[:2], *object_[:2]))
        yield [row for _, row, _ in batch], pa.record_batch(list(zip(*pairs, strict=True)), ["sentence", *SPANS])
