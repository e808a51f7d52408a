"""What the commands that need torch do."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msds_spark.cli import main
from msds_spark.config import Config, load_config
from msds_spark.lake.reader import LakeReader
from msds_training import launch
from msds_training.backends import Backend, launched_backend
from msds_training.hardware import Hardware
from msds_training.train import train
from msds_training.use import Predictor

NOT_SETTINGS = ("out", "model", "labeled", "split", "input", "name", "json", "text")


def dispatch(command: str, files: list[str], options: dict[str, Any], arguments: Sequence[str]) -> None:
    given = {key: options.pop(key, None) for key in NOT_SETTINGS}
    config = load_config(files, options)
    if command == "evaluate":
        predictor = Predictor(given["model"], Hardware.choose(config.train))
        metrics = predictor.evaluate(LakeReader(config.lake), given["labeled"], given["split"] or "test")
        print(json.dumps(metrics) if given["json"] else "\n".join(_metric_lines(metrics)))
    elif command == "predict":
        _predict(config, given)
    elif launched_backend() is not Backend or not _launch(config, arguments):
        _work(config, command, given["name"], Path(given["out"]))


def _metric_lines(metrics: dict[str, Any]) -> Iterator[str]:
    by_class = metrics.pop("classes", {})
    yield from (f"{name:<10}{value:.3f}" for name, value in metrics.items())
    for relation, own in by_class.items():
        yield f"  {relation:<14}{'  '.join(f'{name} {value:.3f}' for name, value in own.items())}"


def _predict(config: Config, given: dict[str, Any]) -> None:
    predictor = Predictor(given["model"], Hardware.choose(config.train))
    print(f"{predictor.score_file(Path(given['input']), Path(given['out'])):,} scored pairs written to {given['out']}")


def _launch(config: Config, arguments: Sequence[str]) -> bool:
    """Have Horovod's workers run this same command, if any are asked for."""
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        from msds_spark.spark.session import start_spark

        start_spark(config.spark)
        launch.on_spark(config.pool, main, arguments)
    elif config.pool.hosts or (config.pool.workers or 1) > 1:
        launch.by_horovodrun(config.pool, arguments)
    else:
        return False
    return True


def _work(config: Config, command: str, experiment: str | None, out: Path) -> None:
    backend = launched_backend()()
    if experiment:
        from msds_training.experiments.run import run_experiment

        message = run_experiment(experiment, config, out, backend)
    elif command == "pretrain":
        from msds_training.pretraining.pretrain import pretrain

        message = pretrain(config, out, backend)
    else:
        message = train(config, out, backend)
    backend.close()
    if backend.rank == 0:
        print(message)
