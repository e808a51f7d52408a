"""A series of stages on one lake: the lease, the progress display, and the record in `runs`."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from deltalake.transaction import AddAction
from pyspark import RDD, Broadcast
from pyspark.sql import SparkSession

from msds_spark.arrays import Ints
from msds_spark.config import Config
from msds_spark.errors import UserError, naming_a_full_disk, user_errors_from_workers
from msds_spark.lake.lease import lease
from msds_spark.lake.migration import migrate
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import RUNS, Table
from msds_spark.lake.writer import Lake
from msds_spark.spark.progress import progress
from msds_spark.spark.tasks import deal
from msds_spark.storage import S3_SCHEMES, S3_VARIABLES

T = TypeVar("T")
FILE_BYTES_PER_TASK = 128 << 20


@dataclass
class Run:
    """A row of `runs`."""

    started: datetime
    stage: str
    seconds: float = 0.0
    error: str | None = None
    config: str = ""
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


class Job:
    def __init__(self, config: Config, spark: Callable[[], SparkSession], lake: Lake) -> None:
        """`spark` is called only by the stages that need a session."""
        self.config = config
        self.lake = lake
        self.runs: list[Run] = []
        self.progress = [0, 0]
        """Work done and all work, for a stage that is not one Spark job."""
        self._spark = spark

    @property
    def spark(self) -> SparkSession:
        spark = self._spark()
        locations = [self.config.lake, *self.config.medline, *self.config.notes, *self.config.semmeddb]
        if any(location.startswith(S3_SCHEMES) for location in locations):
            # These go to the Python workers with each task, so they are in no setting and on no command line.
            spark.sparkContext.environment |= {name: os.environ[name] for name in S3_VARIABLES if name in os.environ}
        return spark

    def task_count(self, work: int, per_task: int) -> int:
        """Enough for tasks of that size, in whole rounds of the cores."""
        cores = self.spark.sparkContext.defaultParallelism
        return self.config.spark.partitions or cores * (work // (per_task * cores) + 1)

    def shares(self, pieces: Sequence[Piece], rows_per_task: int = 100_000) -> list[list[Piece]]:
        """The pieces, cut up and dealt out to tasks of about equal size."""
        rows = sum(map(len, pieces))
        count = self.task_count(rows, rows_per_task)
        return deal([cut for piece in pieces for cut in piece.split(rows // count + 1)], len, count)

    def file_tasks(self, files: Sequence[Path]) -> RDD[list[Path]]:
        """A file cannot be split, so each task gets whole ones."""
        sizes = {path: path.stat().st_size for path in files}
        count = self.task_count(sum(sizes.values()), FILE_BYTES_PER_TASK)
        return self._task_each(deal(files, sizes.__getitem__, count))

    def share_tasks(self, pieces: Sequence[Piece], rows_per_task: int = 100_000) -> RDD[list[Piece]]:
        return self._task_each(self.shares(pieces, rows_per_task))

    def _task_each(self, shares: list[list[T]]) -> RDD[list[T]]:
        return self.spark.sparkContext.parallelize(shares, len(shares))

    def tasks(self, pieces: Sequence[Piece], rows_per_task: int = 100_000) -> RDD[Piece]:
        return self.share_tasks(pieces, rows_per_task).flatMap(iter)

    @contextmanager
    def shared(self, value: T) -> Iterator[Broadcast[T]]:
        """Each worker loads it once."""
        broadcast = self.spark.sparkContext.broadcast(value)
        del value
        try:
            yield broadcast
        finally:
            broadcast.destroy()

    def commit(
        self,
        parts: Parts,
        added: list[AddAction],
        dropped: Mapping[str, Ints | range],
        marks: Mapping[str, int] | None = None,
    ) -> None:
        """Add files and drop rows, in one commit. `dropped` has row numbers by file, for old files and added ones."""
        files = {piece.name: piece for piece in self.lake.pieces(parts.table) + parts.pieces(added)}
        rests = [(files[name], rows) for name, rows in dropped.items() if len(rows) < len(files[name])]
        copies = []
        if rests:
            shares = deal(rests, lambda rest: len(rest[0]), self.task_count(len(rests), 4))
            copies = self._task_each(shares).flatMap(iter).flatMap(lambda rest: parts.copy_without(*rest)).collect()
        whole = [action for action in added if action.path not in dropped]
        self.lake.commit_parts(parts, whole + copies, dropped.keys() - {action.path for action in added}, marks)

    @contextmanager
    def stage(self, name: str, reads: Sequence[Table] = (), writes: Sequence[Table] = ()) -> Iterator[Run]:
        config = self.config.model_dump_json(exclude={"spark": {"conf"}})
        run = Run(datetime.now(UTC), name, config=config, inputs=self.lake.versions(reads))
        self.lake.lineage = json.dumps({"stage": name, "inputs": run.inputs})
        start = time.monotonic()
        try:
            self.progress = [0, 0]
            with progress(name, self.progress), naming_a_full_disk(self.lake.root), user_errors_from_workers():
                yield run
            run.outputs = self.lake.versions(writes)
        except BaseException as error:
            # Only our own messages are known to quote no data.
            run.error = str(error) if isinstance(error, UserError) else type(error).__name__
            raise
        finally:
            run.seconds = time.monotonic() - start
            self.runs.append(run)
            self.lake.append(RUNS, RUNS.arrow([astuple(run)]))


@contextmanager
def open_job(config: Config, spark: Callable[[], SparkSession]) -> Iterator[Job]:
    with lease(config.lake) as confirm, naming_a_full_disk(config.lake):
        migrate(lake := Lake(config.lake, confirm))
        yield Job(config, spark, lake)
