"""A series of stages on one lake: the lease, the progress display, and the record in `runs`."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime

from pyspark.sql import SparkSession

from msds_spark.config import Config
from msds_spark.errors import UserError, user_errors_from_workers
from msds_spark.lake.lease import lease
from msds_spark.lake.stamp import locate
from msds_spark.lake.store import Lake
from msds_spark.lake.tables import RUNS, Table
from msds_spark.spark.progress import progress

COMMIT_METADATA = "spark.databricks.delta.commitInfo.userMetadata"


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
    def __init__(self, lake: Lake, config: Config) -> None:
        self.lake = lake
        self.spark = lake.spark
        self.config = config
        self.runs: list[Run] = []

    @contextmanager
    def stage(self, name: str, reads: Sequence[Table] = (), writes: Sequence[Table] = ()) -> Iterator[Run]:
        config = self.config.model_dump_json(exclude={"spark": {"conf"}})
        run = Run(datetime.now(UTC), name, config=config, inputs=self.versions(reads))
        self.spark.conf.set(COMMIT_METADATA, json.dumps({"stage": name, "inputs": run.inputs}))
        start = time.monotonic()
        try:
            with progress(self.spark, name), user_errors_from_workers():
                yield run
            run.outputs = self.versions(writes)
        except BaseException as error:
            # Only our own messages are known to quote no data.
            run.error = str(error) if isinstance(error, UserError) else type(error).__name__
            raise
        finally:
            run.seconds = time.monotonic() - start
            self.runs.append(run)
            self.spark.conf.unset(COMMIT_METADATA)

    def versions(self, tables: Sequence[Table]) -> dict[str, int]:
        return {table.name: version for table in tables if (version := self.lake.version(table)) is not None}


@contextmanager
def open_job(spark: SparkSession, config: Config) -> Iterator[Job]:
    with lease(locate(config.lake)):
        job = Job(Lake(spark, config.lake), config)
        try:
            yield job
        finally:
            if job.runs:
                job.lake.append(RUNS, job.lake.frame(RUNS, [astuple(run) for run in job.runs]))
