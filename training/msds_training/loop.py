"""The training loop for all models. Every worker iterates over the same batches and takes its share of each."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_training.backends import Backend
from msds_training.checkpoint import State
from msds_training.dataset import Batch
from msds_training.hardware import Hardware
from msds_training.models.base import Model
from msds_training.monitor import Monitor, Silent

CHECKPOINT = "checkpoint.safetensors"


class Step(NamedTuple):
    seed: int
    """The seed is the same on every worker."""
    warmth: float
    """This is the number of steps so far, divided by the number of warm-up steps."""


class Objective(Protocol):
    @property
    def size(self) -> int:
        """Return the number of examples in an epoch."""
        ...

    @property
    def dev_size(self) -> int: ...

    def new_model(self) -> Model: ...

    def batches(self, epoch: int, size: int) -> Iterator[Batch]: ...

    def loss(self, model: Any, batch: Batch, step: Step) -> Tensor:
        """Return this worker's part of the batch's loss. The parts add up, so uneven shares need no reweighting."""
        ...

    def assess(self, model: Model) -> dict[str, float]:
        """Return development metrics, including `pr_auc`. If there are none, the last weights count as the best."""
        ...


@dataclass
class Loop:
    config: TrainConfig
    objective: Objective
    backend: Backend
    hardware: Hardware

    def fit(self, folder: Path | None) -> State:
        """Train until development PR-AUC stops rising, and end with the best weights. Only rank 0 uses the folder."""
        config, own_folder = self.config, folder if self.backend.rank == 0 else None
        state = self._start(own_folder and own_folder / CHECKPOINT)
        place, defaults, saved_at = state.place, state.model.defaults, time.monotonic()
        batch_size = config.batch_size or defaults.batch_size
        epochs = config.epochs or defaults.epochs
        steps = epochs * sum(1 for _ in self.objective.batches(0, batch_size)) if defaults.warm_up else 0
        with closing(
            Monitor(own_folder / "logs", self.objective.size, place.step) if own_folder else Silent()
        ) as monitor:
            while place.epoch < epochs and place.epoch - place.best_epoch <= config.patience:
                state.model.train()
                for batch in islice(self.objective.batches(place.epoch, batch_size), place.batch, None):
                    loss = self._step(state, batch, steps)
                    place.batch, place.step = place.batch + 1, place.step + 1
                    monitor.step(place.step, batch.which.size, loss)
                    if own_folder and time.monotonic() - saved_at > config.checkpoint_seconds:
                        state.save(own_folder / CHECKPOINT)
                        saved_at = time.monotonic()
                state.model.eval()
                monitor.epoch(place.epoch, place.step, self._end_epoch(state))
                if own_folder:
                    state.save(own_folder / CHECKPOINT)
        if state.best_weights:
            state.model.load_state_dict(state.best_weights)
        state.model.eval()
        return state

    def _start(self, checkpoint: Path | None) -> State:
        torch.manual_seed(self.config.seed)
        model = self.objective.new_model()
        model.load_state_dict(self.backend.broadcast(model.state_dict()))
        model.prepare(self.hardware, self.objective.size * (self.config.epochs or model.defaults.epochs))
        state = State(model, model.optimizer(self._rate(model)))
        for group in state.optimizer.param_groups:
            group["peak_lr"] = group["lr"]
        if saved := self.backend.broadcast(checkpoint.read_bytes() if checkpoint and checkpoint.exists() else None):
            state.restore(saved)
        return state

    def _rate(self, model: Model) -> float:
        return self.config.learning_rate or model.defaults.learning_rate

    def _step(self, state: State, batch: Batch, steps: int) -> Tensor:
        """Take one optimiser step. If `steps` is not 0, the learning rate warms up and decays to 0 over that many."""
        model, done, warmth = state.model, state.place.step, 1.0
        if steps:
            warm_steps = max(1.0, model.defaults.warm_up * steps)
            warmth, left = (done + 1) / warm_steps, max(1, steps - done) / max(1, steps - warm_steps)
            for group in state.optimizer.param_groups:
                group["lr"] = group["peak_lr"] * min(warmth, left, 1)
        seed = hash((self.config.seed, done))
        if self.config.encoder_dropout:
            torch.manual_seed(hash((seed, self.backend.rank)))

        state.optimizer.zero_grad()
        with self.hardware.autocast():
            loss = self.objective.loss(model, batch, Step(seed, warmth))
        loss.backward()
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        if self.backend.size > 1:
            loss = self.backend.sum_gradients(trained, loss.detach())
        if model.defaults.clip:
            torch.nn.utils.clip_grad_norm_(trained, model.defaults.clip, foreach=True)
        state.optimizer.step()
        return loss.detach()

    def _end_epoch(self, state: State) -> dict[str, float]:
        if not all(weight.isfinite().all() for weight in state.model.parameters()):
            raise UserError("training has diverged; use a lower --learning-rate, and another --out")
        metrics, place = self.objective.assess(state.model), state.place
        if not metrics:
            place.best_epoch = place.epoch
        elif metrics["pr_auc"] >= place.best_score or self.objective.dev_size < state.model.defaults.fewest_dev_rows:
            place.best_score, place.best_epoch = metrics["pr_auc"], place.epoch
            state.best_weights = {name: tensor.clone() for name, tensor in state.model.state_dict().items()}
        place.epoch, place.batch = place.epoch + 1, 0
        return metrics
