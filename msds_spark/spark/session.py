"""Starting Spark."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from msds_spark.config import SparkConfig
from msds_spark.errors import UserError
from msds_spark.spark.runtime import check_java
from msds_spark.spark.settings import SQL_SETTINGS, spark_settings


def start_spark(config: SparkConfig) -> SparkSession:
    builder = SparkSession.builder.appName("msds")
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started Java, and chosen the master
        return builder.config(map=dict(SQL_SETTINGS | config.conf)).getOrCreate()
    check_java()
    settings = spark_settings(config)
    if python := settings.get("spark.pyspark.python"):
        os.environ["PYSPARK_PYTHON"] = python
    with tempfile.TemporaryFile("w+") as noise:
        try:
            with _stderr_to(noise):
                return builder.config(map=dict(settings)).getOrCreate()
        except PySparkRuntimeError:
            noise.seek(0)
            raise UserError(f"Spark did not start. Java said:\n{noise.read().strip()}") from None


@contextmanager
def _stderr_to(file: IO[str]) -> Iterator[None]:
    """A process that starts meanwhile keeps this file as its standard error."""
    sys.stderr.flush()
    terminal = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
