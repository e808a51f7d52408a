"""The one training loop. Every worker walks the same batches and takes its share of each."""

import time
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from msds_spark.config import TrainConfig
from msds_training.backends import Backend
from msds_training.checkpoint import State
from msds_training.dataset import Batch, Split
from msds_training.encoding import Rows
from msds_training.hardware import Hardware
from msds_training.metrics import all_metrics
from msds_training.models import MODELS, Logistic
from msds_training.models.base import Dropout, Model
from msds_training.monitor import Monitor, Silent
from msds_training.noise import estimate_noise, losses

CHECKPOINT = "checkpoint.safetensors"
ROWS_TO_ESTIMATE_NOISE = 3000
ROWS_TO_SCORE_AT_ONCE = 256


@torch.no_grad()
def score(model: Model, rows: Rows, hardware: Hardware, which: np.ndarray | None = None) -> np.ndarray:
    """The probability of label 1, in float32 throughout so that it does not depend on the hardware."""
    which = np.arange(len(rows.labels)) if which is None else which
    scores, order = np.zeros(len(which), np.float32), np.argsort(rows.lengths[which], kind="stable")
    for start in range(0, len(order), ROWS_TO_SCORE_AT_ONCE):
        at = order[start : start + ROWS_TO_SCORE_AT_ONCE]
        scores[at] = model(torch.from_numpy(rows.padded(which[at])).to(hardware.device)).softmax(1)[:, 1].cpu().numpy()
    return scores


@dataclass
class Trainer:
    config: TrainConfig
    data: Split
    backend: Backend
    hardware: Hardware

    def train(self, folder: Path | None) -> tuple[State, np.ndarray | None]:
        """With noise correction, a plain model is trained first, to estimate the noise rates that are returned."""
        if not self.config.noise_correction:
            return self.fit(folder), None
        noise = self.noise_rates(self.fit(folder and folder / "plain").model, self.data.sample())
        return self.fit(folder, noise), noise

    def noise_rates(self, plain: Model, rows: Rows) -> np.ndarray:
        which = np.random.default_rng(self.config.seed).permutation(len(rows.labels))[:ROWS_TO_ESTIMATE_NOISE]
        return estimate_noise(self._score_together(plain, rows, which))

    def fit(self, folder: Path | None, noise: np.ndarray | None = None) -> State:
        """Train until development PR-AUC stops rising, and end with the best weights. Only rank 0 uses the folder."""
        config, own_folder = self.config, folder if self.backend.rank == 0 else None
        state = self._start(own_folder and own_folder / CHECKPOINT)
        place, saved_at = state.place, time.monotonic()
        batch_size = config.batch_size or state.model.defaults.batch_size
        with closing(Monitor(own_folder / "logs", self.data.size, place.step) if own_folder else Silent()) as monitor:
            while place.epoch < config.epochs and place.epoch - place.best_epoch <= config.patience:
                for batch in islice(self.data.batches(place.epoch, batch_size), place.batch, None):
                    loss = self._step(state, batch, noise)
                    place.batch, place.step = place.batch + 1, place.step + 1
                    monitor.step(place.step, len(batch.which), loss)
                    if own_folder and time.monotonic() - saved_at > config.checkpoint_seconds:
                        state.save(own_folder / CHECKPOINT)
                        saved_at = time.monotonic()
                monitor.epoch(place.epoch, place.step, self._end_epoch(state))
                if own_folder:
                    state.save(own_folder / CHECKPOINT)
        state.model.load_state_dict(state.best_weights)
        if isinstance(state.model, Logistic) and noise is None:  # fitting the noisy labels would undo a correction
            state.model.calibrate(self._dev_scores(state.model), self.data.dev.labels)
        return state

    def _start(self, checkpoint: Path | None) -> State:
        torch.manual_seed(self.config.seed)
        model = MODELS[self.config.model].new(self.data.sample(), self.config)
        model.load_state_dict(self.backend.broadcast(model.state_dict()))
        model.to(self.hardware.device)
        rate = self.config.learning_rate or model.defaults.learning_rate
        state = State(
            model, torch.optim.Adam(model.parameters(), rate, weight_decay=model.defaults.weight_decay, fused=True)
        )
        if saved := self.backend.broadcast(checkpoint.read_bytes() if checkpoint and checkpoint.exists() else None):
            state.restore(saved)
        return state

    def _step(self, state: State, batch: Batch, noise: np.ndarray | None) -> Tensor:
        """Each worker's loss is its share of the whole batch's mean, so uneven shares need no other care."""
        share = slice(self.backend.rank, None, self.backend.size)
        which, loss = batch.which[share], torch.zeros((), device=self.hardware.device)
        state.optimizer.zero_grad()
        if len(which):
            tokens, labels = (
                torch.from_numpy(array).to(self.hardware.device)
                for array in (batch.rows.padded(which), batch.rows.labels[which])
            )
            generator = torch.Generator().manual_seed(hash((self.config.seed, state.place.step)))
            with self.hardware.autocast():
                logits = state.model(tokens, Dropout(generator, len(batch.which), share))
            loss = losses(logits, labels, noise).sum() / len(batch.which)
            loss.backward()
        if self.backend.size > 1:
            loss = self._sum_gradients(state.model, loss.detach())
        state.optimizer.step()
        return loss.detach()

    def _sum_gradients(self, model: Model, loss: Tensor) -> Tensor:
        parameters = list(model.parameters())
        own = [(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in parameters]
        *summed, loss = self.backend.sum(torch.cat([*own, loss.view(1)])).split([*map(len, own), 1])
        for parameter, gradient in zip(parameters, summed, strict=True):
            parameter.grad = gradient.view_as(parameter)
        return loss[0]

    def _end_epoch(self, state: State) -> dict[str, float]:
        dev, place = self.data.dev, state.place
        metrics = all_metrics(dev.labels, self._dev_scores(state.model))
        if metrics["pr_auc"] >= place.best_score:
            place.best_score, place.best_epoch = metrics["pr_auc"], place.epoch
            state.best_weights = {name: tensor.clone() for name, tensor in state.model.state_dict().items()}
        place.epoch, place.batch = place.epoch + 1, 0
        return metrics

    def _dev_scores(self, model: Model) -> np.ndarray:
        return self._score_together(model, self.data.dev, np.arange(len(self.data.dev.labels)))

    def _score_together(self, model: Model, rows: Rows, which: np.ndarray) -> np.ndarray:
        share = np.array_split(which, self.backend.size)[self.backend.rank]
        return np.concatenate(self.backend.gather(score(model, rows, self.hardware, share)))
