"""Keeping to one copy of a model on each GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from pyspark.sql import SparkSession

from msds_spark.spark.session import is_connect, is_on_this_machine

TASK_GPUS = "spark.task.resource.gpu.amount"


class GpuPlan(NamedTuple):
    are_assigned: bool
    """Spark gives each task a GPU."""
    own: int
    """Spark runs on this machine, where it assigns none, so there is one task for each of this many."""

    @staticmethod
    def of(spark: SparkSession, gpus_here: int) -> "GpuPlan":
        if is_on_this_machine(spark):
            return GpuPlan(False, gpus_here)
        return GpuPlan(float(spark.conf.get(TASK_GPUS, None) or 0) > 0, 0)

    @property
    def has_any(self) -> bool:
        return self.are_assigned or self.own > 0


@contextmanager
def own_workers(spark: SparkSession) -> Iterator[None]:
    """Give the kernels that are applied meanwhile a pool of Python workers of their own.

    Spark takes idle workers in turn, so in a shared pool each of them would come to hold a model on the GPU. It has a
    pool for each set of environment variables.
    """
    with patch.dict({} if is_connect(spark) else spark.sparkContext.environment, MSDS_WORKERS="gpu"):
        yield
