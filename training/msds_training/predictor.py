"""Applying a trained model to given pairs: `msds evaluate` and `msds predict --input`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from msds_spark.arrays import slices_of
from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.sources.files import open_bytes, replacing
from msds_spark.sources.labeled.opennre import read_lines
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_training.classification import started_probabilities
from msds_training.encoding import Rows
from msds_training.hardware import Hardware
from msds_training.metrics import all_metrics, class_metrics, pr_curve
from msds_training.progress import Progress
from msds_training.sources import labeled_pairs
from msds_training.storage import load_model, write_whole
from msds_training.threads import ahead

LINES_AT_ONCE = 8192
LINE_COLUMNS = ["sentence", *(f"{role}_{name}" for role in ("subject", "object") for name in ("start", "end", "type"))]


class Predictor:
    def __init__(self, folder: str | Path, hardware: Hardware | None = None) -> None:
        self.hardware = hardware or Hardware.choose(TrainConfig())
        self._folder = Path(folder)
        self.model, self.description = load_model(self._folder)
        self.model.eval().prepare(self.hardware)
        self.classes: list[str] = self.description.get("classes", [NO_RELATION, self.description["relation"]])

    def probabilities(self, pairs: pa.RecordBatch) -> np.ndarray:
        """Return, for each row and class, the probability that the sentence states that relation between its spans."""
        if not len(pairs):
            return np.zeros((0, len(self.classes)), np.float32)
        if own_way := getattr(self.model, "pair_probabilities", None):
            with torch.no_grad(), self.hardware.autocast():
                return own_way(pairs)
        encoded = ahead(self.model.encode, slices_of(pairs, LINES_AT_ONCE))
        return (
            torch.cat([started_probabilities(self.model, Rows.of(one), self.hardware) for one in encoded]).cpu().numpy()
        )

    def best(self, pairs: pa.RecordBatch) -> tuple[pa.Array, np.ndarray]:
        """Return each row's most likely relation, and its score."""
        related = self.probabilities(pairs)[:, 1:]
        return pa.array(self.classes[1:]).take(related.argmax(1)), related.max(1)

    def check_types(self, types: Iterable[str | None], origin: str) -> None:
        """Fail if the model reads type tags and knows none of these entity types."""
        tags, given = self.description.get("tags"), {kind.lower() for kind in types if kind}
        if tags and given and given.isdisjoint(map(str.lower, tags)):
            raise UserError(
                f"{origin}: this model reads the tags {', '.join(tags)}, and no entity here has such a type"
            )

    def evaluate(self, lake: Lake, name: str, split: str = "test") -> dict[str, Any]:
        pairs = labeled_pairs(lake, name, split, self.classes)
        self.check_types(_types(pairs), f"the set {name}")
        labels = pairs["label"].to_numpy()
        scores = np.concatenate([self.probabilities(batch) for batch in pairs.combine_chunks().to_batches()])
        asked = set(pairs["relation"].unique().to_pylist())
        if len(asked) == 1 and len(self.classes) > 2:  # A yes-or-no set says nothing of the other relations.
            own = scores[:, self.classes.index(asked.pop())]
            labels, scores = np.sign(labels), np.column_stack([1 - own, own])
        by_class = {self.classes[at]: metrics for at, metrics in class_metrics(labels, scores).items()}
        metrics = all_metrics(labels, scores) | ({"classes": by_class} if len(by_class) > 1 else {})
        with suppress(UserError):  # only the report needs this file, and the folder may be read-only
            record = self._folder / "evaluations" / (name if split == "test" else f"{name} ({split})")
            write_whole(
                record.with_name(f"{record.name}.json"),
                json.dumps(metrics | {"curve": pr_curve(labels, scores)}).encode(),
            )
        return metrics

    def score_file(self, source: Path, out: Path) -> int:
        count, progress = 0, Progress("pairs", _line_count(source))
        with replacing(out) as partial, partial.open("w") as file, closing(progress):
            for rows, pairs in _batches(source):
                if not count:
                    self.check_types(_types(pairs), str(source))
                relations, scores = self.best(pairs)
                for row, relation, score in zip(rows, relations.to_pylist(), scores.tolist(), strict=True):
                    named = {"predicted_relation": relation} if len(self.classes) > 2 else {}
                    file.write(json.dumps(row | named | {"score": round(score, 6)}) + "\n")
                count += len(rows)
                progress.advance(len(rows))
        return count


def _line_count(path: Path) -> int | None:
    if not path.is_file():  # a pipe can be read only once
        return None
    with open_bytes(path) as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _types(pairs: pa.Table | pa.RecordBatch) -> list[str | None]:
    return [*pairs["subject_type"].to_pylist(), *pairs["object_type"].to_pylist()]


def _batches(path: Path) -> Iterator[tuple[list[dict], pa.RecordBatch]]:
    lines = read_lines(path)
    while batch := list(islice(lines, LINES_AT_ONCE)):
        pairs = []
        for line, _, (sentence, subject, object_) in batch:
            if not (subject.is_in(sentence) and object_.is_in(sentence)):
                raise UserError(f"{path}: line {line} has a span outside its sentence")
            pairs.append((sentence, *subject, *object_))
        yield [row for _, row, _ in batch], pa.record_batch(list(zip(*pairs, strict=True)), LINE_COLUMNS)
