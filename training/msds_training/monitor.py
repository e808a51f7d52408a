"""Showing a run's progress, and logging it for TensorBoard."""

import sys
from pathlib import Path

from tensorboardX import SummaryWriter
from torch import Tensor

from msds_training.progress import Progress

STEPS_BETWEEN_LOGS = 20


class Silent:
    def step(self, epoch: int, examples: int) -> None:
        pass

    def loss(self, step: int, loss: Tensor) -> None:
        pass

    def epoch(self, epoch: int, step: int, metrics: dict[str, float]) -> None:
        pass

    def close(self) -> None:
        pass


class Monitor(Silent):
    def __init__(self, logs: Path, epochs: int, progress: Progress, first_step: int) -> None:
        # A resumed run hides what was logged after its checkpoint.
        self._writer = SummaryWriter(str(logs), purge_step=first_step + 1 if first_step else None)
        self._epochs, self._progress = epochs, progress
        self._losses: dict[int, Tensor] = {}

    def step(self, epoch: int, examples: int) -> None:
        self._progress.advance(examples, f"epoch {epoch + 1} of {self._epochs}: ")

    def loss(self, step: int, loss: Tensor) -> None:
        """Log the losses ten at a time, since reading one makes the host wait for the GPU."""
        self._losses[step] = loss
        if len(self._losses) == 10:
            self._write_losses()

    def _write_losses(self) -> None:
        for step, loss in self._losses.items():
            self._writer.add_scalar("train/loss", float(loss), step)
        self._losses.clear()

    def epoch(self, epoch: int, step: int, metrics: dict[str, float]) -> None:
        self._progress.close()
        scores = f": development PR-AUC {metrics['pr_auc']:.3f}, F1 {metrics['f1']:.3f}" if metrics else ""
        print(f"epoch {epoch + 1}{scores}", file=sys.stderr, flush=True)
        self._write_losses()
        for name, value in metrics.items():
            self._writer.add_scalar(f"dev/{name}", value, step)
        self._writer.flush()

    def close(self) -> None:
        self._progress.close()
        self._writer.close()
