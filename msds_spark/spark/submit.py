"""What spark-submit.sh runs: spark-submit, with this package, its libraries and the config's settings."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from msds_spark.config import load_config
from msds_spark.errors import UserError
from msds_spark.spark.runtime import check_java, spark_submit
from msds_spark.spark.settings import spark_settings

CHECKOUT = Path(__file__).parents[2]
JOBS = {job.stem: job for job in sorted((CHECKOUT / "jobs").glob("*.py"))}
USAGE = f"usage: spark-submit.sh [SPARK-SUBMIT OPTIONS] {'|'.join(JOBS)} [THE JOB'S OPTIONS]"


def submit(arguments: list[str]) -> int:
    at = next((at for at, word in enumerate(arguments) if _names_job(word, arguments[:at])), None)
    if at is None:
        print(USAGE)
        return 0 if arguments in (["-h"], ["--help"]) else 2
    peek = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("-c", "--config", action="append", default=[])
    peek.add_argument("--master", dest="spark.master", default=argparse.SUPPRESS)
    before = vars(peek.parse_known_args([word for word in arguments[:at] if word != "-c"])[0])
    overrides = before | vars(peek.parse_known_args(arguments[at + 1 :])[0])
    config = load_config(overrides.pop("config"), overrides).spark

    check_java()
    job = Path(arguments[at]).stem
    if job in ("train", "pretrain"):  # Horovod starts its workers with the path of the driver's own Python
        config = config.changed(ship_environment=False)
    settings = spark_settings(config, with_delta=False, extras=["train"] * (job == "predict"))
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    command = [spark_submit(), *options, *arguments[:at], JOBS[job], *arguments[at + 1 :]]
    python = {"PYSPARK_DRIVER_PYTHON": sys.executable, "PYSPARK_PYTHON": sys.executable}
    return subprocess.run(
        list(map(str, command)), env=python | {name: value for name, value in os.environ.items() if value}
    ).returncode


def _names_job(word: str, before: list[str]) -> bool:
    """A job goes by `run` or `jobs/run.py`, unless that is the value of an option, as in `--name run`."""
    is_value = bool(before) and before[-1] in ("--name", "--queue", "--py-files", "--files")
    return Path(word).stem in JOBS and Path(word).suffix in ("", ".py") and not is_value


if __name__ == "__main__":
    try:
        sys.exit(submit(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"msds: {error}")
