"""What Spark needs from outside Python: Java, and Delta Lake's JARs."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from msds_spark.errors import UserError
from msds_spark.sources.files import find_files

LEAST_JAVA = 17
# Delta's POM lists these, and Spark already has them.
PROVIDED_BY_SPARK = "org.apache.hadoop:hadoop-client-runtime,org.apache.parquet:parquet-hadoop"


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    remedy = f"install Java {LEAST_JAVA} or later (such as `apt install openjdk-17-jre-headless`) or set JAVA_HOME"
    if not java:
        raise UserError(f"Java was not found{f' in JAVA_HOME ({home})' if home else ''}: {remedy}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(\d+)', banner)
    if not found or int(found[1]) < LEAST_JAVA:
        raise UserError(f"{java} is too old for Spark, or does not run: {remedy}")


def spark_submit() -> Path:
    pyspark = find_spec("pyspark")
    assert pyspark and pyspark.origin
    return Path(os.environ.get("SPARK_HOME") or Path(pyspark.origin).parent, "bin", "spark-submit")


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "msds-spark", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def delta_jars(given: list[str]) -> list[Path]:
    """The JARs that the user names, or else ones that Spark's own resolver downloads once."""
    if given := given or list(filter(None, [os.environ.get("MSDS_DELTA_JARS")])):
        jars = find_files(given, (".jar",))
        if not any("delta-spark" in jar.name for jar in jars):
            raise UserError(f"{given[0]}: there is no delta-spark JAR here; it needs those of {_coordinate()}")
        return jars
    cache = cache_folder(_coordinate().replace(":", "_"))
    with FileLock(cache / "lock"):
        if not (cache / "complete").exists():
            _download(cache)
    return sorted([*cache.glob("jars/io.delta_*.jar"), *cache.glob("jars/io.unitycatalog_*.jar")])


def _coordinate() -> str:
    spark = ".".join(version("pyspark").split(".")[:2])
    return f"io.delta:delta-spark_{spark}_2.13:{version('delta-spark')}"


def _download(cache: Path) -> None:
    print(f"Downloading {_coordinate()}, once", file=sys.stderr)
    job, log = cache / "nothing.py", cache / "download.log"
    job.touch()
    packages = ["--packages", _coordinate(), "--exclude-packages", PROVIDED_BY_SPARK]
    with log.open("w") as output:
        done = subprocess.run(
            [spark_submit(), "--master", "local", *packages, "--conf", f"spark.jars.ivy={cache}", job],
            env=os.environ | {"PYSPARK_PYTHON": sys.executable, "PYSPARK_DRIVER_PYTHON": sys.executable},
            stdout=output,
            stderr=output,
        )
    if done.returncode:
        raise UserError(
            f"Delta Lake's JARs could not be downloaded (see {log}): "
            f"put those of {_coordinate()} in a folder, and pass --delta-jars FOLDER"
        )
    (cache / "complete").touch()
