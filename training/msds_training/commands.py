"""What the commands that need torch do."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msds_spark.cli import main
from msds_spark.config import Config, load_config
from msds_training import launch, use
from msds_training.backends import Backend, launched_backend
from msds_training.train import train

NOT_SETTINGS = ("out", "model", "labeled", "input", "name", "json", "entities")


def dispatch(command: str, files: list[str], options: dict[str, Any], arguments: Sequence[str]) -> None:
    given = {key: options.pop(key, None) for key in NOT_SETTINGS}
    config = load_config(files, options)
    if command == "evaluate":
        metrics = use.evaluate(Path(given["model"]), given["labeled"], config)
        print(
            json.dumps(metrics)
            if given["json"]
            else "\n".join(f"{name:<10}{value:.3f}" for name, value in metrics.items())
        )
    elif command == "predict":
        count = use.predict(Path(given["model"]), Path(given["input"]), Path(given["out"]), config)
        print(f"{count:,} scored pairs written to {given['out']}")
    elif launched_backend() is not Backend or not _launch(config, arguments):
        _work(config, given["name"], Path(given["out"]))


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


def _work(config: Config, experiment: str | None, out: Path) -> None:
    backend = launched_backend()()
    if experiment:
        from msds_training.experiments.run import run_experiment

        message = run_experiment(experiment, config, out, backend)
    else:
        message = train(config, out, backend)
    backend.close()
    if backend.rank == 0:
        print(message)
