"""`msds run` and `msds update`."""

from pathlib import Path

from msds_spark.cli.running import running
from msds_spark.config import INPUT_KINDS, Config
from msds_spark.errors import UserError


def run(config: Config) -> None:
    if not any(getattr(config, kind) for kind in INPUT_KINDS):
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    with running(config, may_create=True) as job:
        from msds_spark.stages.pipeline import run

        run(job)


def update(config: Config, downloads: Path) -> None:
    from msds_spark.fetch import fetch_pubmed

    with running(config) as job:
        from msds_spark.stages.pipeline import update

        update(job, lambda loaded: fetch_pubmed(downloads, job.config.fetch, loaded))
