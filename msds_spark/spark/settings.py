"""The Spark settings of an application, whichever way it is started."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from msds_spark.config import SparkConfig
from msds_spark.spark.environment import shipping_settings
from msds_spark.spark.runtime import delta_jars

DELTA_SETTINGS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
}
SETTINGS = {
    # The driver compares tables by some 20 bytes a document, which for all of PubMed nears the default of 1 GB.
    "spark.driver.maxResultSize": "4g",
    "spark.sql.autoBroadcastJoinThreshold": "32m",
    # Parsing XML allocates and frees small blocks by the million. A larger cache of them saves a fifth of the time.
    "spark.executorEnv.GLIBC_TUNABLES": "glibc.malloc.tcache_count=4000:glibc.malloc.trim_threshold=134217728"
    ":glibc.malloc.mmap_threshold=33554432",
    "spark.ui.showConsoleProgress": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# The optimising compiler is kept for the loops over data; by default it spends seconds on Spark's planner.
LOCAL_JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000"
    " -XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=500000"
)


def spark_settings(config: SparkConfig, with_delta: bool, extras: Sequence[str] = ()) -> dict[str, str]:
    """`extras` are those of this package that the executors need."""
    jars = [str(jar) for jar in delta_jars(config.delta_jars)] if with_delta else []
    quiet = f'"-Dlog4j2.configurationFile={Path(__file__).with_name("log4j2.properties").as_uri()}"'
    settings = SETTINGS | (DELTA_SETTINGS if with_delta else {})
    settings |= {"spark.master": config.master, "spark.driver.defaultJavaOptions": quiet}
    if config.master.startswith("local"):
        settings |= _local_settings(jars)
    else:
        has_own_python = os.environ.get("PYSPARK_PYTHON") or "spark.pyspark.python" in config.conf
        settings |= shipping_settings(extras, config.ship_environment and not has_own_python)
        settings |= {"spark.pyspark.driver.python": sys.executable, **({"spark.jars": ",".join(jars)} if jars else {})}
        if theirs := config.conf.get("spark.archives"):
            config = config.changed(conf=config.conf | {"spark.archives": f"{settings['spark.archives']},{theirs}"})
    if config.partitions:
        settings["spark.sql.shuffle.partitions"] = str(config.partitions)
    return settings | config.conf


def _local_settings(jars: list[str]) -> dict[str, str]:
    cores = os.cpu_count() or 1
    half_of_memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 21
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        "spark.driver.memory": f"{min(2048 + 512 * cores, half_of_memory)}m",
        "spark.driver.extraJavaOptions": LOCAL_JAVA_OPTIONS,
        "spark.pyspark.python": sys.executable,
        "spark.sql.shuffle.partitions": str(2 * cores),
    }
