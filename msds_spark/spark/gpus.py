"""Keeping to one copy of a model on each GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from pyspark import TaskContext
from pyspark.sql import SparkSession

from msds_spark.errors import UserError
from msds_spark.spark.session import is_connect, is_on_this_machine

TASK_GPUS = "spark.task.resource.gpu.amount"


class GpuPlan(NamedTuple):
    are_assigned: bool = False
    """Spark gives each task a GPU."""
    own: int = 0
    """Spark is in local mode, where it assigns none, so there is one task for each of this many."""

    @staticmethod
    def of(spark: SparkSession, gpus_here: int) -> GpuPlan:
        """On a cluster, a task that was given no GPU uses none: every core's task would take the same one."""
        if is_on_this_machine(spark):
            return GpuPlan(own=gpus_here)
        return GpuPlan(are_assigned=float(spark.conf.get(TASK_GPUS, None) or 0) > 0)

    @property
    def has_any(self) -> bool:
        return self.are_assigned or self.own > 0

    def of_this_task(self) -> int | None:
        """Return CUDA's number for the GPU that the running task may use."""
        if not self.has_any:
            return None
        task = TaskContext.get()
        assert task
        return task.partitionId() % self.own if self.own else gpu_number(task.resources()["gpu"].addresses[0])


def gpu_number(address: str) -> int:
    """Return CUDA's number for a GPU that Spark has assigned. CUDA counts only the GPUs that are visible."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    if address not in visible and not address.isdecimal():
        raise UserError(f"Spark gave a task the GPU {address}; have its discovery script list the GPUs by number")
    return visible.index(address) if address in visible else int(address)


@contextmanager
def own_workers(spark: SparkSession) -> Iterator[None]:
    """Give the kernels that are applied meanwhile a pool of Python workers of their own.

    Spark takes idle workers in turn, so in a shared pool each of them would come to hold a model on the GPU. It has a
    pool for each set of environment variables.
    """
    with patch.dict({} if is_connect(spark) else spark.sparkContext.environment, MSDS_WORKERS="gpu"):
        yield
