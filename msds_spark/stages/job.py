"""What the stages of one command share: its settings, its lake, and its Spark session."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from pyspark.sql import SparkSession

from msds_spark.config import Config
from msds_spark.lake.arrow_lake import S3_SCHEMES, ArrowLake
from msds_spark.lake.base import Lake
from msds_spark.lake.lease import RemoteLease, lock
from msds_spark.lake.location import Location
from msds_spark.lake.runs import Run, recording
from msds_spark.lake.spark_lake import SparkLake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.spark.failures import explaining_failures
from msds_spark.spark.progress import Shown, progress
from msds_spark.spark.session import uses_connect
from msds_spark.stages.migration import migrate
from msds_spark.tables import Table


class Job:
    def __init__(self, config: Config, spark: Callable[[], SparkSession], lake: Lake) -> None:
        """`spark` is called only by the stages that need a session."""
        self.config, self.lake, self._spark = config, lake, spark
        self.runs: list[Run] = []
        self.shown = Shown()

    @property
    def spark(self) -> SparkSession:
        return self.tables.spark

    @cached_property
    def tables(self) -> SparkTables:
        return SparkTables(self._spark(), self.lake)

    @contextmanager
    def stage(self, name: str, reads: Sequence[Table] = (), writes: Sequence[Table] = ()) -> Iterator[Run]:
        """Show a stage's progress, and record it in `runs`."""
        with recording(self.lake, name, self.config, reads, writes) as run:
            self.runs.append(run)
            is_clinical = any(table.is_clinical for table in (*reads, *writes))
            with progress(name) as self.shown, explaining_failures(self.lake.root, is_clinical):
                yield run


@contextmanager
def open_job(
    config: Config, spark: Callable[[], SparkSession], needs_spark: bool = True, may_create: bool = True
) -> Iterator[Job]:
    """Hold the lake for writing. It is migrated if it is of an earlier format."""
    location = Location.of(config.lake)
    with explaining_failures(location.root), ExitStack() as held:
        lake = lake_for(config, spark, needs_spark)
        if not may_create:
            lake.format()
        is_here = location.is_local and (isinstance(lake, ArrowLake) or Path(location.root).is_dir())
        held.enter_context(lock(location.root) if is_here else RemoteLease(lake).held())
        lake.create_if_missing()
        job = Job(config, spark, lake)
        migrate(lake, lambda: job.tables)
        yield job


def lake_for(config: Config, spark: Callable[[], SparkSession], needs_spark: bool = True) -> Lake:
    """deltalake handles small tables far faster, but only Spark is sure to reach a lake that is not on this machine."""
    location = Location.of(config.lake)
    has_keys = "AWS_ACCESS_KEY_ID" in os.environ  # Otherwise Spark may have credentials of its own.
    is_quick = location.is_local or (location.scheme in S3_SCHEMES and (has_keys or not needs_spark))
    if is_quick and not uses_connect(config.spark) and not (lake := ArrowLake(config.lake)).has_newer_features():
        return lake
    return SparkLake(config.lake, spark())
