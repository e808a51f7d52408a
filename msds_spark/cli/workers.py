"""Running a training command in this process, or on each of Horovod's workers."""

import os
from collections.abc import Callable
from pathlib import Path

from msds_spark.cli.request import Request
from msds_spark.config import Config
from msds_training import launch
from msds_training.backends import Backend, launched_backend


def on_each_worker(request: Request, work: Callable[[Config, Path, Backend], str]) -> None:
    """If Horovod's workers are asked for, each runs this same command."""
    config, is_worker = request.config, launched_backend() is not Backend
    if not is_worker and "PYSPARK_GATEWAY_PORT" in os.environ:
        from msds_spark.spark.session import start_spark

        start_spark(config.spark)
        launch.on_spark(config.pool, request.main, request.arguments)
    elif not is_worker and (config.pool.hosts or (config.pool.workers or 1) > 1):
        launch.by_horovodrun(config.pool, request.arguments)
    else:
        backend = launched_backend()()
        message = work(config, Path(request["out"]), backend)
        backend.close()
        if backend.rank == 0:
            print(message)
