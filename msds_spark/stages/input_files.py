"""Reading a user's files on the executors."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame

from msds_spark.spark.dataframes import MOST_TASKS, map_items
from msds_spark.stages.job import Job

LEAST_BYTES_PER_TASK = 1 << 20


def read_files(
    job: Job,
    files: Sequence[Path],
    read: Callable[[int, Path], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
    is_clinical: bool = False,
) -> DataFrame:
    """A file cannot be split, so a task reads whole ones. The largest go first, so that none is left to the end."""
    sizes = {path: path.stat().st_size for path in files}
    tasks = job.config.spark.partitions or min(sum(sizes.values()) // LEAST_BYTES_PER_TASK + 1, MOST_TASKS)
    return map_items(job.spark, sorted(files, key=lambda path: -sizes[path]), read, schema, tasks, is_clinical)
