"""Handing a trained model to the stages that score a lake."""

import re
from pathlib import Path

from msds_spark.config import Config
from msds_spark.extras import require_training
from msds_spark.stages import pipeline
from msds_spark.stages.job import Job
from msds_spark.stages.predict import Model


def run(job: Job) -> None:
    """Do what `msds run` does. It keeps the facts of the config's model up to date, if that names one."""
    pipeline.run(job, model_of(job.config))


def predict_lake(job: Job, folder: Path, name: str | None = None, like: str | None = None) -> None:
    pipeline.predict(job, open_model(folder, job.config, name, like))


def model_of(config: Config) -> Model | None:
    return open_model(Path(config.model), config) if config.model else None


def open_model(folder: Path, config: Config, name: str | None = None, like: str | None = None) -> Model:
    require_training()
    from msds_training.scorer import open_scorer

    scorer, read_knowledge = open_scorer(folder, config.train, like)
    return Model(name or re.sub(r"[^A-Za-z0-9_.-]", "_", folder.resolve().name), scorer, read_knowledge)
