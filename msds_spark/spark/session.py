"""Starting Spark."""

import os
import tempfile
from collections.abc import Sequence

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from msds_spark.config import SparkConfig
from msds_spark.errors import UserError
from msds_spark.spark.runtime import check_java
from msds_spark.spark.settings import SETTINGS, spark_settings


def start_spark(config: SparkConfig, with_delta: bool = True, extras: Sequence[str] = ()) -> SparkSession:
    """The stages read and commit through Arrow and deltalake, so only queries need Delta Lake's JARs."""
    builder = SparkSession.builder.appName("msds")
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started Java, and chosen the master
        given = {key: value for key, value in config.conf.items() if key != "spark.archives"}  # ours are beside those
        return builder.config(map=dict(SETTINGS | given)).getOrCreate()
    if SparkContext._active_spark_context:  # a session is active only in the thread that made it
        return builder.getOrCreate()
    check_java()
    settings = spark_settings(config, with_delta, extras)
    if python := settings.get("spark.pyspark.python"):
        os.environ["PYSPARK_PYTHON"] = python
    conf = SparkConf(loadDefaults=False).setAll([("spark.app.name", "msds"), *settings.items()])
    with tempfile.TemporaryFile("w+") as noise:
        try:
            SparkContext(conf=conf, gateway=launch_gateway(conf, {"stderr": noise}))
        except PySparkRuntimeError:
            noise.seek(0)
            raise UserError(f"Spark did not start. Java said:\n{noise.read().strip()}") from None
        except Py4JJavaError as error:
            raise UserError(f"Spark did not start: {str(error).splitlines()[1].lstrip(': ')}") from None
    return builder.getOrCreate()
