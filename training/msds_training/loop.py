"""The training loop for all models. Every worker iterates over the same batches and takes its share of each."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from safetensors.torch import load_file
from torch import Tensor

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_training.backends import Backend
from msds_training.checkpoint import State
from msds_training.hardware import Hardware
from msds_training.models.base import Defaults, Model
from msds_training.monitor import STEPS_BETWEEN_LOGS, Monitor, Silent
from msds_training.progress import Progress

CHECKPOINT = "checkpoint.safetensors"
FEWEST_STEPS, MOST_RATE_GROWTH = 500, 4.0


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

    def batches(self, epoch: int, size: int) -> Iterator[Any]:
        """Yield an epoch's batches, the same on every worker. A batch's `which` has an entry for each example."""
        ...

    def loss(self, model: Any, batch: Any, step: Step) -> Tensor:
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
        place, epochs = state.place, self._epochs(state.model)
        step, saved_at = self._stepping(state), time.monotonic()
        progress = Progress("examples", epochs * self.objective.size, place.examples)
        with closing(Monitor(own_folder / "logs", epochs, progress, place.step) if own_folder else Silent()) as monitor:
            while place.epoch < epochs and place.epoch - place.best_epoch <= config.patience:
                state.model.train()
                for batch in islice(self.objective.batches(place.epoch, place.batch_size), place.batch, None):
                    loss = step(batch)
                    place.batch, place.step = place.batch + 1, place.step + 1
                    place.examples += batch.which.size
                    monitor.step(place.epoch, batch.which.size)
                    if place.step % STEPS_BETWEEN_LOGS == 0:
                        monitor.loss(place.step, self.backend.sum(loss))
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

    def _epochs(self, model: Model) -> int:
        return self.config.epochs or model.defaults.epochs

    def _start(self, checkpoint: Path | None) -> State:
        torch.manual_seed(self.config.seed)
        model = self.objective.new_model()
        saved = self.backend.broadcast_tensors(load_file(checkpoint) if checkpoint and checkpoint.exists() else {})
        if not saved and self.backend.size > 1:
            model.load_state_dict(self.backend.broadcast_tensors(model.state_dict()))
        model.prepare(self.hardware, self._epochs(model) * self.objective.size)
        state = State(model, model.optimizer(self.config.learning_rate or model.defaults.learning_rate))
        if saved:
            state.restore(saved)
        state.place.batch_size = state.place.batch_size or self.backend.broadcast(self.batch_size(model.defaults))
        return state

    def batch_size(self, defaults: Defaults) -> int:
        """On GPUs, double the model's batch until it keeps them busy, or an epoch would have too few steps."""
        size, wanted = defaults.batch_size, defaults.gpu_batch_size * self.backend.size
        while self.hardware.device.type == "cuda" and 2 * size <= min(wanted, self.objective.size / FEWEST_STEPS):
            size *= 2
        return self.config.batch_size or size

    def _stepping(self, state: State) -> Callable[[Any], Tensor]:
        """Return a function that takes one optimiser step, and returns this worker's part of the loss."""
        config, model, place, groups = self.config, state.model, state.place, state.optimizer.param_groups
        defaults, trained = model.defaults, [parameter for group in groups for parameter in group["params"]]
        # Adam's rate should grow as the square root of the batch.
        is_chosen = config.learning_rate or config.batch_size
        growth = 1.0 if is_chosen else min(MOST_RATE_GROWTH, (place.batch_size / defaults.batch_size) ** 0.5)
        peaks = [growth * group["lr"] for group in groups]
        steps = (
            self._epochs(model) * sum(1 for _ in self.objective.batches(0, place.batch_size)) if defaults.warm_up else 0
        )

        def loss(batch: Any, step: Step) -> Tensor:
            with self.hardware.autocast():
                return self.objective.loss(model, batch, step)

        differentiated = self.backend.differentiating(model, loss)

        def step(batch: Any) -> Tensor:
            warmth, left = _schedule(place.step, steps, defaults.warm_up)
            for group, peak in zip(groups, peaks, strict=True):
                group["lr"] = peak * min(warmth, left, 1)
            seed = hash((config.seed, place.step))
            if config.encoder_dropout:
                torch.manual_seed(hash((seed, self.backend.rank)))
            value = differentiated(batch, Step(seed, warmth))
            if defaults.clip:
                torch.nn.utils.clip_grad_norm_(trained, defaults.clip, foreach=True)
            state.optimizer.step()
            return value

        return step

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


def _schedule(done: int, steps: int, warm_up: float) -> tuple[float, float]:
    """Return the rising and the falling share of the peak rate. If `steps` is 0, the rate is constant."""
    if not steps:
        return 1.0, 1.0
    warm_steps = max(1.0, warm_up * steps)
    return (done + 1) / warm_steps, max(1, steps - done) / max(1, steps - warm_steps)
