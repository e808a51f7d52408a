"""`msds run`, `msds update` and `msds migrate`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from msds_spark.cli.running import running
from msds_spark.config import INPUT_KINDS, Config
from msds_spark.errors import UserError
from msds_spark.extras import require_training

if TYPE_CHECKING:
    from msds_spark.stages.job import Job


def run(config: Config) -> None:
    if not any(getattr(config, kind) for kind in INPUT_KINDS):
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    with _running(config, may_create=True) as job:
        from msds_spark.predicting import run

        run(job)


def update(config: Config, downloads: Path) -> None:
    from msds_spark.fetch import fetch_pubmed

    with _running(config) as job:
        from msds_spark.predicting import model_of
        from msds_spark.stages.pipeline import update

        update(job, lambda loaded: fetch_pubmed(downloads, job.config.fetch, loaded), model_of(config))


def migrate(config: Config) -> None:
    """Opening a lake for writing migrates it. Spark starts only if there is work to do."""
    with running(config, needs_spark=False) as job:
        print(f"{job.lake.root} has format {job.lake.format()}, which is this release's")


def _running(config: Config, may_create: bool = False) -> AbstractContextManager["Job"]:
    if config.model:
        require_training()
    return running(config, may_create=may_create, extras=["train"] if config.model else [])
