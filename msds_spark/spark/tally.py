"""Counting the rows that a slow kernel has done, while it runs."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from msds_spark.spark.progress import running_stages
from msds_spark.spark.session import is_connect, is_on_this_machine


class RowCounter:
    """Workers on this machine report their rows through a file. Elsewhere, rows are estimated from finished tasks."""

    def __init__(self, spark: SparkSession, file: Path) -> None:
        self._spark, self._file = spark, file
        self.report: Callable[[int], None] = partial(_append, file if is_on_this_machine(spark) else None)
        """A kernel calls this with the number of rows that it has just done."""
        self._before = self._rows = self._tasks = self._tasks_done = 0

    def done(self) -> int:
        if reported := self._file.stat().st_size:
            return reported
        self._see(running_stages())
        return self._before + self._rows * self._tasks_done // max(self._tasks, 1)

    @contextmanager
    def counting(self, rows: int, tasks: int) -> Iterator[None]:
        """The kernel is about to run on these rows, in a stage of this many tasks."""

        def handle(stages: Any, **_: Any) -> None:
            self._see([(stage.num_completed_tasks, stage.num_tasks) for stage in stages or () if not stage.done])

        self._rows, self._tasks, self._tasks_done = rows, tasks, 0
        if is_connect(self._spark):
            self._spark.registerProgressHandler(handle)  # type: ignore[arg-type]
        try:
            yield
        finally:
            self._before, self._rows = self._before + rows, 0
            if is_connect(self._spark):
                self._spark.removeProgressHandler(handle)  # type: ignore[arg-type]

    def _see(self, stages: list[tuple[int, int]]) -> None:
        self._tasks_done = max([self._tasks_done, *(done for done, tasks in stages if tasks == self._tasks)])


@contextmanager
def row_counter(spark: SparkSession) -> Iterator[RowCounter]:
    with tempfile.NamedTemporaryFile(prefix="msds-") as file:
        yield RowCounter(spark, Path(file.name))


def _append(file: Path | None, count: int) -> None:
    if file:
        with file.open("ab") as stream:
            stream.write(bytes(count))
