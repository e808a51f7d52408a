"""Showing how far Spark has got: a bar on a terminal, and an occasional line in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from py4j.protocol import Py4JError
from pyspark import SparkContext
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LOG_LINES = 15


@contextmanager
def progress(name: str) -> Iterator[None]:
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
                done, total = _tasks()
                bar.update(task, completed=done, total=total or 1, refresh=True)
                if total and not console.is_terminal:
                    console.print(f"{name}: {done} of {total} tasks after {time.monotonic() - start:.0f} s")

    watcher = threading.Thread(target=watch, daemon=True)
    if console.is_terminal:
        bar.start()
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        if console.is_terminal:
            bar.stop()


def _tasks() -> tuple[int, int]:
    """Count the finished tasks of the running Spark stages, and all their tasks. Spark Connect does not tell."""
    context = SparkContext._active_spark_context
    if not context or not getattr(context, "_jsc", None):
        return 0, 0
    tracker = context.statusTracker()
    stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
    return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)
