"""Training relation classifiers, and scoring pairs with them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_training.backends import Backend
from msds_training.checkpoint import State
from msds_training.dataset import Split, WindowBatch
from msds_training.encoding import Rows, runs_by_length
from msds_training.hardware import Hardware
from msds_training.loop import Loop, Step
from msds_training.metrics import all_metrics
from msds_training.models import new_model
from msds_training.models.base import TOKENS_AT_ONCE, Dropout, Model
from msds_training.noise import estimate_noise, losses

ROWS_TO_ESTIMATE_NOISE = 3000


def probabilities(model: Model, rows: Rows, hardware: Hardware, which: np.ndarray | None = None) -> np.ndarray:
    """Return class probabilities, with a row for each example and a column for each class. Class 0 is no relation."""
    return started_probabilities(model, rows, hardware, which).cpu().numpy()


@torch.no_grad()
def started_probabilities(model: Model, rows: Rows, hardware: Hardware, which: np.ndarray | None = None) -> Tensor:
    """Do as `probabilities` does, but leave the result on the device, which may still be computing it."""
    which = np.arange(len(rows.labels)) if which is None else which
    if not len(which):
        return torch.zeros(0, model.sizes.get("classes", 2), device=hardware.device)
    runs = runs_by_length(rows.lengths[which], TOKENS_AT_ONCE[hardware.device.type] * (16 if model.is_packed else 2))
    with hardware.autocast(model.scores_in_bfloat16):
        logits = torch.cat([model.logits(rows, which[run]) for run in runs])
    return logits.float().softmax(1).index_select(0, hardware.tensor(np.argsort(np.concatenate(runs))))


@dataclass
class Trainer:
    config: TrainConfig
    data: Split
    backend: Backend
    hardware: Hardware
    noise: np.ndarray | None = None
    _by_score: dict[float, np.ndarray] = field(default_factory=dict)
    """This caches each epoch's development probabilities, keyed by their PR-AUC."""
    _pads: bool = True

    def train(self, folder: Path | None) -> tuple[State, np.ndarray | None]:
        """Train a model. With noise correction, also return the noise rates, estimated by a plain model first."""
        if not self.config.noise_correction:
            return self.fit(folder), None
        if self.data.classes > 2:
            raise UserError("--noise-correction is for one relation; name it with --relation")
        noise = self.noise_rates(self.fit(folder and folder / "plain").model, self.data.sample())
        return replace(self, noise=noise).fit(folder), noise

    def noise_rates(self, plain: Model, rows: Rows) -> np.ndarray:
        which = np.random.default_rng(self.config.seed).permutation(len(rows.labels))[:ROWS_TO_ESTIMATE_NOISE]
        return estimate_noise(self._score_together(plain, rows, which)[:, 1])

    def fit(self, folder: Path | None) -> State:
        state = Loop(self.config, self, self.backend, self.hardware).fit(folder)
        if self.data.classes == 2 and self.noise is None:  # fitting the noisy labels would undo a correction
            state.model.calibrate(self.dev_scores(state)[:, 1], self.data.dev.labels)
        return state

    @property
    def size(self) -> int:
        return self.data.size

    @property
    def dev_size(self) -> int:
        return len(self.data.dev.labels)

    def new_model(self) -> Model:
        model = new_model(self.data, self.config)
        self._pads = not model.is_packed
        return model

    def batches(self, epoch: int, size: int) -> Iterator[WindowBatch]:
        return self.data.batches(epoch, size, by_length=self._pads)

    def loss(self, model: Model, batch: WindowBatch, step: Step) -> Tensor:
        rows, share = batch.rows, self.backend.share  # even a worker with no share helps to tokenise
        if not len(which := batch.which[share]):
            return torch.zeros((), device=self.hardware.device, requires_grad=True)
        dropout = Dropout(torch.Generator(self.hardware.device).manual_seed(step.seed), len(batch.which), share)
        logits = model.logits(rows, which, dropout)
        labels, smoothing = (self.hardware.tensor(column[which]) for column in (rows.labels, rows.smoothing))
        return losses(logits, labels, smoothing, self.noise).sum() / len(batch.which)

    def assess(self, model: Model) -> dict[str, float]:
        scores = self._score_dev(model)
        metrics = all_metrics(self.data.dev.labels, scores)
        self._by_score[metrics["pr_auc"]] = scores
        return metrics

    def dev_scores(self, state: State) -> np.ndarray:
        """Return the best epoch's development probabilities. Only a resumed run has to compute them again."""
        scores = self._by_score.get(state.place.best_score)
        return self._score_dev(state.model) if scores is None else scores

    def _score_dev(self, model: Model) -> np.ndarray:
        return self._score_together(model, self.data.dev, np.arange(self.dev_size))

    def _score_together(self, model: Model, rows: Rows, which: np.ndarray) -> np.ndarray:
        share = np.array_split(which, self.backend.size)[self.backend.rank]
        return np.concatenate(self.backend.gather(probabilities(model, rows, self.hardware, share)))
