"""The Spark settings of an application, whichever way it is started."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import javaproperties

from msds_spark.config import SparkConfig
from msds_spark.errors import UserError
from msds_spark.spark.environment import shipping_settings
from msds_spark.spark.runtime import delta_jars, s3_jars, spark_home

FREE_TEXT = ("title", "abstract", "text", "sentence", "example_id", "digest")
ARROW_OPTIONS = "-Darrow.enable_unsafe_memory_access=true -Darrow.enable_null_check_for_get=false"
# The site's spark-defaults.conf overrides these.
DEFAULTS = {
    "spark.app.name": "msds",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.autoCompact.minNumFiles": "16",
    "spark.databricks.delta.autoCompact.minFileSize": str(4 << 20),
    # This would have one task write a whole slice.
    "spark.databricks.delta.merge.repartitionBeforeWrite.enabled": "false",
    "spark.sql.join.preferSortMergeJoin": "false",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.sql.maxConcurrentOutputFileWriters": "8",  # This spares sorting rows that are all of one partition.
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.buffer.size": str(1 << 20),
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # Dictionaries and statistics of free text take a quarter of the time of a write, and are of no use.
    **{f"spark.hadoop.parquet.enable.dictionary#{column}": "false" for column in FREE_TEXT},
    "spark.hadoop.parquet.column.statistics.enabled": "false",
    "spark.hadoop.parquet.column.statistics.enabled#doc_id": "true",
    "spark.hadoop.parquet.size.statistics.enabled": "false",
    "spark.executor.defaultJavaOptions": ARROW_OPTIONS,
    # Parsing XML allocates and frees small blocks by the million. A larger cache of them saves a fifth of the time.
    "spark.executorEnv.GLIBC_TUNABLES": "glibc.malloc.tcache_count=4000:glibc.malloc.trim_threshold=134217728"
    ":glibc.malloc.mmap_threshold=33554432",
    "spark.ui.showConsoleProgress": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# Ours are added to the site's and the user's, with this between them.
LISTS = {
    **dict.fromkeys(["spark.jars", "spark.archives", "spark.sql.extensions"], ","),
    "spark.driver.extraClassPath": os.pathsep,
}
# The optimising compiler is kept for the loops over data; by default it spends seconds on Spark's planner.
LOCAL_JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"
    " -XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000"
    " -XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=500000"
)
# A short run does not repay Java's optimising compiler.
BRIEF_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
# With a few thousand rows, generating code and optimising it take longer than running it.
TINY_TABLES = {
    "spark.driver.extraJavaOptions": f"{LOCAL_JAVA_OPTIONS} {BRIEF_JAVA}",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.databricks.delta.autoCompact.enabled": "false",
    "spark.databricks.delta.writeChecksumFile.enabled": "false",
}


def site_settings(path: str | None = None) -> dict[str, str]:
    """Read spark-defaults.conf, or the file that stands in for it."""
    file = Path(path or Path(os.environ.get("SPARK_CONF_DIR") or spark_home() / "conf", "spark-defaults.conf"))
    try:
        found = javaproperties.loads(file.read_text("utf-8")) if path or file.exists() else {}
    except (OSError, ValueError) as error:
        raise UserError(f"{file}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    return {key: value.strip() for key, value in found.items()}


def spark_settings(config: SparkConfig, site: Mapping[str, str], lake: str, extras: Sequence[str]) -> dict[str, str]:
    """Return every setting, the site's included. `extras` are those of this package that the executors need."""
    master = config.master if "master" in config.model_fields_set else config.conf.get("spark.master", config.master)
    jars = delta_jars(config.delta_jars)
    defaults = dict(DEFAULTS)
    if lake.startswith(("s3://", "s3a://")):
        jars += [] if any("hadoop-aws" in jar.name for jar in jars) else s3_jars()
        defaults |= _s3_settings(any("hadoop-aws" in jar.name for jar in jars))
    ours = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.driver.extraClassPath": os.pathsep.join(map(str, jars)),
    }
    if master.startswith("local"):
        ours |= _local_settings()
    else:
        has_own_python = os.environ.get("PYSPARK_PYTHON") or "spark.pyspark.python" in {*site, *config.conf}
        ours |= shipping_settings(extras, config.ship_environment and not has_own_python)
        ours |= {"spark.pyspark.driver.python": sys.executable, "spark.jars": ",".join(jar.as_uri() for jar in jars)}
    if config.partitions:
        ours["spark.sql.shuffle.partitions"] = str(config.partitions)
    layers = [defaults, site, ours, config.conf]
    joined = {key: sign.join(filter(None, (layer.get(key) for layer in layers))) for key, sign in LISTS.items()}
    merged = {key: value for layer in layers for key, value in layer.items()} | joined | {"spark.master": master}
    return {key: value for key, value in merged.items() if value or key not in LISTS}


@contextmanager
def properties_file(settings: Mapping[str, str]) -> Iterator[str]:
    """Settings can hold secrets, so they reach Spark in a private file, and not on a command line."""
    with tempfile.NamedTemporaryFile("w", prefix="msds-", suffix=".conf") as file:
        javaproperties.dump(settings, file, timestamp=False)  # type: ignore[arg-type]
        file.flush()
        yield file.name


def _local_settings() -> dict[str, str]:
    cores = os.cpu_count() or 1
    half_of_memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 21
    no_log = Path(__file__).with_name("log4j2.properties").as_uri()
    return {
        "spark.submit.deployMode": "client",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.memory": f"{min(2048 + 512 * cores, half_of_memory)}m",
        "spark.driver.defaultJavaOptions": f'"-Dlog4j2.configurationFile={no_log}"',
        "spark.driver.extraJavaOptions": f"{LOCAL_JAVA_OPTIONS} {ARROW_OPTIONS}",
        "spark.pyspark.python": sys.executable,
        "spark.sql.files.maxPartitionBytes": "64m",
        "spark.sql.shuffle.partitions": str(max(16, 4 * cores)),
    }


def _s3_settings(has_our_connector: bool) -> dict[str, str]:
    """Spark itself passes the keys in the environment on to the executors."""
    settings = {"s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem"} if has_our_connector else {}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL"):
        settings |= {"s3a.endpoint": endpoint, "s3a.path.style.access": "true", "s3a.endpoint.region": "us-east-1"}
    if region := os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
        settings["s3a.endpoint.region"] = region
    return {f"spark.hadoop.fs.{key}": value for key, value in settings.items()}
