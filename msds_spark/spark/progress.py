"""Showing how far Spark has got: a bar on a terminal, and an occasional line in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from py4j.protocol import Py4JError
from pyspark import SparkContext
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from msds_spark.spark.rates import duration, rate_line

SECONDS_BETWEEN_LOG_LINES = 15


@dataclass
class Tally:
    """This says how many of a stage's rows are done."""

    unit: str
    total: int
    done: Callable[[], int]
    start: float = field(default_factory=time.monotonic)

    def line(self, now: float) -> str:
        done, seconds = min(self.done(), self.total), now - self.start
        if not done:
            return f"0 of {self.total:,} {self.unit} after {duration(seconds)}"
        return rate_line(done, self.total, self.unit, done / seconds)


@dataclass
class Shown:
    tally: Tally | None = None
    """While a stage sets this, it is shown in place of Spark's tasks."""


@contextmanager
def progress(name: str) -> Iterator[Shown]:
    shown = Shown()
    console, finished, start = (
        Console(stderr=True, highlight=False, markup=False),
        threading.Event(),
        time.monotonic(),
    )
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal)
    task = bar.add_task(name, total=None)

    def watch() -> None:
        with suppress(Py4JError):  # the stage itself reports a Spark that has died
            while not finished.wait(1 if console.is_terminal else SECONDS_BETWEEN_LOG_LINES):
                if tally := shown.tally:
                    done, total, line = tally.done(), tally.total, f"{name}: {tally.line(time.monotonic())}"
                else:
                    done, total = map(sum, zip((0, 0), *running_stages(), strict=True))
                    line = f"{name}: {done} of {total} tasks after {time.monotonic() - start:.0f} s"
                bar.update(task, description=line if tally else name, completed=done, total=total or 1, refresh=True)
                if total and not console.is_terminal:
                    console.print(line, soft_wrap=True)

    watcher = threading.Thread(target=watch, daemon=True)
    if console.is_terminal:
        bar.start()
    watcher.start()
    try:
        yield shown
    finally:
        finished.set()
        watcher.join()
        if console.is_terminal:
            bar.stop()


def running_stages() -> list[tuple[int, int]]:
    """Count the finished tasks of each running Spark stage, and all its tasks. Spark Connect does not tell."""
    context = SparkContext._active_spark_context
    if not context or not getattr(context, "_jsc", None):
        return []
    tracker = context.statusTracker()
    stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
    return [(stage.numCompletedTasks, stage.numTasks) for stage in stages]
