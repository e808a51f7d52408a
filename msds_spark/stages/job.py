"""A series of stages on one lake: the lease, the progress display, and the record in `runs`."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pyspark import RDD
from pyspark.sql import SparkSession

from msds_spark.config import Config
from msds_spark.errors import UserError, user_errors_from_workers
from msds_spark.lake.frames import Frames
from msds_spark.lake.lease import lease
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import RUNS, Table
from msds_spark.lake.writer import Lake
from msds_spark.spark.progress import progress
from msds_spark.spark.tasks import deal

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
    def __init__(self, config: Config, spark: Callable[[], SparkSession]) -> None:
        """`spark` is called only by the stages that need a session."""
        self.config = config
        self.lake = Lake(config.lake)
        self.runs: list[Run] = []
        self.progress = [0, 0]
        """Work done and all work, for a stage that is not one Spark job."""
        self._spark = spark

    @property
    def spark(self) -> SparkSession:
        return self._spark()

    @property
    def frames(self) -> Frames:
        return Frames(self.spark, self.lake)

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
        shares = deal(files, sizes.__getitem__, self.task_count(sum(sizes.values()), FILE_BYTES_PER_TASK))
        return self.spark.sparkContext.parallelize(shares, len(shares))

    def tasks(self, pieces: Sequence[Piece]) -> RDD[Piece]:
        shares = self.shares(pieces)
        return self.spark.sparkContext.parallelize(shares, len(shares)).flatMap(iter)

    @contextmanager
    def stage(self, name: str, reads: Sequence[Table] = (), writes: Sequence[Table] = ()) -> Iterator[Run]:
        config = self.config.model_dump_json(exclude={"spark": {"conf"}})
        run = Run(datetime.now(UTC), name, config=config, inputs=self.lake.versions(reads))
        self.lake.lineage = json.dumps({"stage": name, "inputs": run.inputs})
        start = time.monotonic()
        try:
            self.progress = [0, 0]
            with progress(name, self.progress), user_errors_from_workers():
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
    with lease(config.lake):
        yield Job(config, spark)
