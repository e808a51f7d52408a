"""What Spark needs from outside Python: Java, a matching installation, and some JARs."""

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

LEAST_JAVA = 17  # This is Spark's own least. Its older versions, which clusters still run, cannot use Java 25.
# The libraries that we download list these, and Spark already has them.
PROVIDED_BY_SPARK = "org.apache.hadoop:hadoop-client-runtime,org.apache.parquet:parquet-hadoop"
# Delta Lake lists these for tables that Unity Catalog manages, and a release may list ones that cannot be downloaded.
UNITY_CATALOG = "io.unitycatalog:unitycatalog-client,io.unitycatalog:unitycatalog-hadoop"
# Spark puts these folders on the class path, and then Java cannot archive its classes.
CLASS_FOLDERS = ("SPARK_CONF_DIR", "HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH")


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    remedy = "install Java 25 (21 for Spark 4.0 and 4.1), or set JAVA_HOME"
    if not java:
        raise UserError(f"Java was not found{f' in JAVA_HOME ({home})' if home else ''}: {remedy}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(\d+)', banner)
    if not found or int(found[1]) < LEAST_JAVA:
        raise UserError(f"{java} is too old for Spark, or does not run: {remedy}")


def check_spark_home() -> None:
    """Python's side of Spark and Java's must be of one minor version."""
    if not (installed := _installed_version("spark-core")):
        raise UserError(f"SPARK_HOME ({spark_home()}) holds no Spark; correct it, or unset it to use pyspark's own")
    if (theirs := _minor(installed)) != _minor(version("pyspark")):
        remedy = f"run `pip install 'pyspark=={theirs}.*' delta-spark`" if theirs >= "4" else "use Spark 4.0 or later"
        raise UserError(
            f"SPARK_HOME ({spark_home()}) has Spark {installed}, and this Python has pyspark {version('pyspark')}; "
            f"{remedy}, or unset SPARK_HOME"
        )


def spark_home() -> Path:
    pyspark = find_spec("pyspark")
    assert pyspark and pyspark.origin
    return Path(os.environ.get("SPARK_HOME") or Path(pyspark.origin).parent)


def spark_submit() -> Path:
    return spark_home() / "bin" / "spark-submit"


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "msds-spark", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def class_archive_options() -> list[str]:
    """Loading classes is much of a short run, so Java keeps them in an archive, and renews that when it is stale."""
    if any(map(os.environ.get, CLASS_FOLDERS)) or (spark_home() / "conf").exists():
        return []
    try:
        archive = cache_folder("java") / "classes.jsa"
    except OSError:  # A home folder may be read-only, and the archive only saves time.
        return []
    shared = ["-XX:+AutoCreateSharedArchive", f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]
    return ["-XX:+IgnoreUnrecognizedVMOptions", *shared]


def delta_jars(given: list[str]) -> list[Path]:
    """Return the JARs that the user names, or none if Spark has its own, or else ones that are downloaded once."""
    delta = version("delta-spark")
    for_spark = "" if _minor(delta) == "4.0" else f"_{_minor(version('pyspark'))}"
    coordinate = f"io.delta:delta-spark{for_spark}_2.13:{delta}"
    if given := given or list(filter(None, [os.environ.get("MSDS_DELTA_JARS")])):
        jars = find_files(given, (".jar",))
        if not any("delta-spark" in jar.name for jar in jars):
            raise UserError(f"{given[0]}: there is no delta-spark JAR here; it needs those of {coordinate}")
        return jars
    return [] if _installed_version("delta-spark") else _downloaded(coordinate, "io.delta_*")


def s3_jars() -> list[Path]:
    """Return Hadoop's connector for S3, unless Spark has its own."""
    hadoop = _installed_version("hadoop-client-api")
    if not hadoop or not re.fullmatch(r"[\d.]+", hadoop) or _installed_version("hadoop-aws"):  # a vendor's build
        return []
    return _downloaded(f"org.apache.hadoop:hadoop-aws:{hadoop}", "*hadoop-aws*", "software.amazon.*")


def _installed_version(library: str) -> str | None:
    """Read a library's version from the name of its JAR in Spark's own folder."""
    names = (jar.name for jar in spark_home().glob(f"jars/*{library}*.jar"))
    return next((found[1] for name in names if (found := re.search(rf"{library}(?:_[\d.]+)*-(\d.*)\.jar", name))), None)


def _minor(full_version: str) -> str:
    return ".".join(full_version.split(".")[:2])


def _downloaded(coordinate: str, *patterns: str) -> list[Path]:
    cache = cache_folder(coordinate.replace(":", "_"))
    with FileLock(cache / "lock"):
        if not (cache / "complete").exists():
            _download(coordinate, cache)
    return sorted(jar for pattern in patterns for jar in cache.glob(f"jars/{pattern}.jar"))


def _download(coordinate: str, cache: Path) -> None:
    """Spark's own resolver does it, so the site's mirror is used."""
    print(f"Downloading {coordinate}, once", file=sys.stderr)
    job, log = cache / "nothing.py", cache / "download.log"
    job.touch()
    packages = ["--packages", coordinate, "--exclude-packages", f"{PROVIDED_BY_SPARK},{UNITY_CATALOG}"]
    with log.open("w") as output:
        done = subprocess.run(
            [
                spark_submit(),
                "--master",
                "local",
                "--deploy-mode=client",
                *packages,
                f"--conf=spark.jars.ivy={cache}",
                job,
            ],
            env=os.environ | {"PYSPARK_PYTHON": sys.executable, "PYSPARK_DRIVER_PYTHON": sys.executable},
            stdout=output,
            stderr=output,
        )
    if done.returncode:
        raise UserError(
            f"{coordinate} could not be downloaded (see {log}); "
            "put its JARs in a folder, with Delta Lake's, and pass --delta-jars FOLDER"
        )
    (cache / "complete").touch()
