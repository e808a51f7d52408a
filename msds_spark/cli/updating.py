"""`msds run`, `msds update` and `msds migrate`."""

from pathlib import Path
from typing import TYPE_CHECKING

from msds_spark.cli.running import running
from msds_spark.config import INPUT_KINDS, Config
from msds_spark.errors import UserError

if TYPE_CHECKING:
    from msds_spark.stages.predict import Model


def run(config: Config) -> None:
    has_files = any(getattr(config, kind) for kind in INPUT_KINDS)
    if not has_files and not config.model:
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    model = _model(config)
    with running(config, may_create=has_files, extras=["train"] if model else []) as job:
        from msds_spark.stages.pipeline import run

        run(job, model)


def update(config: Config, downloads: Path) -> None:
    from msds_spark.fetch import fetch_pubmed

    model = _model(config)
    with running(config, extras=["train"] if model else []) as job:
        from msds_spark.stages.pipeline import update

        update(job, lambda loaded: fetch_pubmed(downloads, job.config.fetch, loaded), model)


def migrate(config: Config) -> None:
    """Opening a lake for writing migrates it. Spark starts only if there is work to do."""
    with running(config, needs_spark=False) as job:
        print(f"{job.lake.root} has format {job.lake.format()}, which is this release's")


def _model(config: Config) -> Model | None:
    """A bad model shows before Spark starts. Without a model, the stages are imported while it does."""
    if not config.model:
        return None
    from msds_spark.predicting import model_of

    return model_of(config)
