"""What the commands that need torch do."""

import gc
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from msds_spark.cli import main
from msds_spark.commands import running
from msds_spark.config import Config, load_config
from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder
from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import STATED
from msds_training import launch
from msds_training.backends import Backend, launched_backend
from msds_training.hardware import Hardware
from msds_training.train import train
from msds_training.use import Predictor

NOT_SETTINGS = ("out", "model", "labeled", "split", "input", "name", "json", "text", "like")


def dispatch(command: str, files: list[str], options: dict[str, Any], arguments: Sequence[str]) -> None:
    given = {key: options.pop(key, None) for key in NOT_SETTINGS}
    config = load_config(files, options)
    gc.freeze()  # or each full collection walks all of torch's objects again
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
    names_lake = "lake" in config.model_fields_set
    if bool(given["input"]) != bool(given["out"]) or (given["input"] and given["text"] is not None):
        raise UserError("give --input with --out, or --text, or --lake")
    if given["input"]:
        count = Predictor(given["model"], Hardware.choose(config.train)).score_file(
            Path(given["input"]), Path(given["out"])
        )
        print(f"{count:,} scored pairs written to {given['out']}")
    elif given["text"] is not None:
        from msds_training.text import Extractor

        extractor = Extractor(
            given["model"], config.lake if names_lake else None, given["like"], Hardware.choose(config.train)
        )
        found = extractor(given["text"], least_score=0)
        lines = [
            f"{one.score:.2f}  {one.subject}  {'not: ' * (one.score < STATED)}{one.relation}  {one.object}"
            for one in found
        ]
        plain = "\n".join(lines) or "No two concepts in it have this relation's types, or a sentence is too crowded."
        print(json.dumps([one._asdict() for one in found]) if given["json"] else plain)
    elif names_lake:
        Folder.at(config.lake).check_stamp()
        with running(config, extras=["train"]) as job:
            from msds_training.corpus import predict_lake

            predict_lake(job, Path(given["model"]), given["like"], given["name"])
    else:
        raise UserError("say what to score: --input with --out, or --text, or --lake")


def train_quietly(config: Config, out: Path) -> None:
    with redirect_stderr(io.StringIO()):
        train(config, out, Backend())


def _launch(config: Config, arguments: Sequence[str]) -> bool:
    """Have Horovod's workers run this same command, if any are asked for."""
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        from msds_spark.spark.session import start_spark

        start_spark(config.spark, with_delta=False)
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
    elif {"encoder", "model"} & config.train.model_fields_set == {"encoder"}:
        raise UserError("--encoder is for --model encoder")
    else:
        message = train(config, out, backend)
    backend.close()
    if backend.rank == 0:
        print(message)
