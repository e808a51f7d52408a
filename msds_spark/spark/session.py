"""Starting Spark."""

import os
import shlex
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from unittest.mock import patch

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from msds_spark.config import SparkConfig
from msds_spark.errors import UserError
from msds_spark.spark.runtime import check_java, check_spark_home, class_archive_options
from msds_spark.spark.settings import properties_file, site_settings, spark_settings

JAVA_OPTIONS = "spark.driver.defaultJavaOptions"
# The stages hand pandas only plain columns of text, which the tests cover.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")


def start_spark(config: SparkConfig, lake: str = "", extras: Sequence[str] = ()) -> SparkSession:
    """Start a session with Delta Lake, and with a connector for S3 if the lake is there."""
    if config.master.startswith("sc://"):
        return SparkSession.builder.remote(config.master).config(map=dict(config.conf)).getOrCreate()
    if is_submitted():
        return SparkSession.builder.getOrCreate()
    if not SparkContext._active_spark_context:  # a session is active only in the thread that made it
        check_java()
        check_spark_home()
        _start_java(spark_settings(config, site_settings(), lake, extras))
    return SparkSession.builder.getOrCreate()


def uses_connect(config: SparkConfig) -> bool:
    return is_remote() or config.master.startswith("sc://")


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def is_on_this_machine(spark: SparkSession) -> bool:
    """Tell whether Spark is in local mode, where the tasks run beside this process."""
    return not is_connect(spark) and str(spark.sparkContext.master).partition("[")[0] == "local"


def is_submitted() -> bool:
    """Tell whether spark-submit has already started Java, with its own settings."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _start_java(settings: Mapping[str, str]) -> None:
    if python := settings.get("spark.pyspark.python"):
        os.environ["PYSPARK_PYTHON"] = python
    is_local = settings["spark.master"].startswith("local")
    if is_local:
        options = " ".join([*(f'"{one}"' for one in class_archive_options()), settings[JAVA_OPTIONS]])
        settings = {**settings, JAVA_OPTIONS: options}
    with properties_file(settings) as path, tempfile.TemporaryFile("w+") as noise:
        arguments = f"--properties-file {shlex.quote(path)} {os.environ.get('PYSPARK_SUBMIT_ARGS', 'pyspark-shell')}"
        try:
            with patch.dict(os.environ, PYSPARK_SUBMIT_ARGS=arguments):
                gateway = launch_gateway(popen_kwargs={"stdout": noise, "stderr": noise} if is_local else None)
            SparkContext(appName=settings["spark.app.name"], gateway=gateway)
        except PySparkRuntimeError:
            noise.seek(0)
            raise UserError(f"Spark did not start. {noise.read().strip() or 'Its message is above.'}") from None
        except Py4JJavaError as error:
            raise UserError(f"Spark did not start: {str(error).splitlines()[1].lstrip(': ')}") from None
