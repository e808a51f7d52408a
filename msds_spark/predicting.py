"""Handing a trained model to the stage that scores a lake."""

import re
from pathlib import Path

from msds_spark.extras import require_training
from msds_spark.stages.job import Job
from msds_spark.stages.predict import predict


def predict_lake(job: Job, folder: Path, name: str | None = None, like: str | None = None) -> None:
    require_training()
    from msds_training.scorer import scorer_for

    name = name or re.sub(r"[^A-Za-z0-9_.-]", "_", folder.resolve().name)
    predict(job, *scorer_for(folder, job.config.train, job.lake, like), name)
