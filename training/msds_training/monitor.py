"""Showing a run's progress, and logging it for TensorBoard."""

from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from tensorboardX import SummaryWriter
from torch import Tensor

STEPS_BETWEEN_LOGS = 20


class Silent:
    def step(self, step: int, examples: int, loss: Tensor) -> None:
        pass

    def epoch(self, epoch: int, step: int, metrics: dict[str, float]) -> None:
        pass

    def close(self) -> None:
        pass


class Monitor(Silent):
    def __init__(self, logs: Path, examples_per_epoch: int, first_step: int) -> None:
        # A resumed run hides what was logged after its checkpoint.
        self._writer = SummaryWriter(str(logs), purge_step=first_step + 1 if first_step else None)
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._bar = Progress(console=self._console, transient=True)
        self._task = self._bar.add_task("training", total=examples_per_epoch)
        if self._console.is_terminal:
            self._bar.start()

    def step(self, step: int, examples: int, loss: Tensor) -> None:
        self._bar.advance(self._task, examples)
        if step % STEPS_BETWEEN_LOGS == 0:
            self._writer.add_scalar("train/loss", float(loss), step)

    def epoch(self, epoch: int, step: int, metrics: dict[str, float]) -> None:
        self._bar.reset(self._task)
        scores = f": development PR-AUC {metrics['pr_auc']:.3f}, F1 {metrics['f1']:.3f}" if metrics else ""
        self._console.print(f"epoch {epoch + 1}{scores}")
        for name, value in metrics.items():
            self._writer.add_scalar(f"dev/{name}", value, step)
        self._writer.flush()

    def close(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()
        self._writer.close()
