"""What spark-submit.sh runs: spark-submit, with this package, its libraries and the config's settings."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from msds_spark.config import Config, load_config
from msds_spark.errors import UserError
from msds_spark.spark.runtime import check_java, check_spark_home, spark_submit
from msds_spark.spark.settings import properties_file, site_settings, spark_settings

CHECKOUT = Path(__file__).parents[2]
JOBS = {job.stem: job for job in sorted((CHECKOUT / "jobs").glob("*.py"))}
USAGE = f"usage: spark-submit.sh [SPARK-SUBMIT OPTIONS] {'|'.join(JOBS)} [THE JOB'S OPTIONS]"


def submit(arguments: list[str]) -> int:
    at = next((at for at, word in enumerate(arguments) if _names_job(word, arguments[:at])), None)
    if at is None:
        print(USAGE)
        return 0 if arguments in (["-h"], ["--help"]) else 2
    job, job_options = Path(arguments[at]).stem, arguments[at + 1 :]
    config, site, others = _spark_config(arguments[:at], job_options)
    check_java()
    check_spark_home()
    spark = config.spark
    if job in ("train", "pretrain"):  # Horovod starts its workers with the path of the driver's own Python
        spark = spark.changed(ship_environment=False)
    python = {"PYSPARK_DRIVER_PYTHON": sys.executable, "PYSPARK_PYTHON": sys.executable}
    scores = job == "predict" or (job in ("run", "update") and bool(config.model))
    with properties_file(spark_settings(spark, site, config.lake, ["train"] * scores)) as path:
        command = [spark_submit(), "--properties-file", path, *others, JOBS[job], *job_options]
        environment = python | {name: value for name, value in os.environ.items() if value}
        return subprocess.run(list(map(str, command)), env=environment).returncode


def _spark_config(options: list[str], job_options: list[str]) -> tuple[Config, dict[str, str], list[str]]:
    """Return the job's config, the site's settings, and the options that go to spark-submit as they are."""
    submit_parser, job_parser = (argparse.ArgumentParser(add_help=False, allow_abbrev=False) for _ in range(2))
    submit_parser.add_argument("-c", "--conf", action="append", default=[])
    for option in "--master", "--jars", "--archives", "--properties-file":
        submit_parser.add_argument(option)
    job_parser.add_argument("-c", "--config", action="append", default=[])
    for option in "--master", "--lake", "--model", "--delta-jars", "--partitions":
        job_parser.add_argument(option)
    (given, others), job = submit_parser.parse_known_args(options), job_parser.parse_known_args(job_options)[0]

    conf = {key: value for key, _, value in (setting.partition("=") for setting in given.conf)}
    conf |= {f"spark.{name}": value for name in ("jars", "archives") if (value := getattr(given, name))}
    master = job.master or given.master or conf.pop("spark.master", None)
    flags = {"lake": job.lake, "model": job.model, "spark.master": master, "spark.conf": conf}
    flags |= {"spark.delta_jars": job.delta_jars, "spark.partitions": job.partitions}
    config = load_config(job.config, {key: value for key, value in flags.items() if value})
    site = site_settings(given.properties_file)
    if "master" not in config.spark.model_fields_set and (usual := site.get("spark.master", os.environ.get("MASTER"))):
        config = config.changed(spark=config.spark.changed(master=usual))
    return config, site, others


def _names_job(word: str, before: list[str]) -> bool:
    """A job goes by `run` or `jobs/run.py`, unless that is the value of an option, as in `--name run`."""
    is_value = bool(before) and before[-1] in ("--name", "--queue", "--py-files", "--files")
    return Path(word).stem in JOBS and Path(word).suffix in ("", ".py") and not is_value


if __name__ == "__main__":
    try:
        sys.exit(submit(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"msds: {error}")
