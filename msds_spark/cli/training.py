"""What each command that needs torch does."""

import gc
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow.dataset as ds

from msds_spark.cli.request import Request
from msds_spark.cli.workers import on_each_worker
from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import open_examples
from msds_spark.lake.labeled import is_set_of_documents
from msds_spark.supervise.recipe import EVERY_RELATION
from msds_spark.tables import ALIGNED, ASSERTED, STATED
from msds_training.hardware import Hardware
from msds_training.predictor import Predictor

gc.freeze()  # Otherwise each full collection walks all of torch's objects again.


def train(request: Request) -> None:
    if {"encoder", "model"} & request.config.train.model_fields_set == {"encoder"}:
        raise UserError("--encoder is for --model encoder")
    module = "joint_training.train" if _is_joint(request.config) else "train"
    on_each_worker(request, import_module(f"msds_training.{module}").train)


def _is_joint(config: Config) -> bool:
    """A file, or a set of labelled or aligned pairs, has no abstracts, so it gets a model of pairs."""
    wanted = config.train
    if (config.relation, wanted.model) != (EVERY_RELATION, "encoder") or wanted.input or config.clinical:
        return False
    if wanted.labeled:
        return is_set_of_documents(open_lake(config.lake), wanted.labeled.split(",")[0])
    return not (config.recipe or "").startswith(ALIGNED)


def pretrain(request: Request) -> None:
    from msds_training.pretraining.pretrain import pretrain

    on_each_worker(request, pretrain)


def experiment(request: Request) -> None:
    from msds_training.experiments.run import run_experiment

    on_each_worker(request, partial(run_experiment, request["name"], label=_examples_of_recipe))


def evaluate(request: Request) -> None:
    config, asked = request.config, (request["labeled"], request["split"])
    lake, hardware = open_lake(config.lake), Hardware.choose(config.train)
    if is_set_of_documents(lake, request["labeled"]):
        from msds_training.evaluation import evaluate_abstracts
        from msds_training.text import Extractor

        metrics = evaluate_abstracts(Extractor(request["model"], config.lake, hardware=hardware), *asked)
    else:
        metrics = Predictor(request["model"], hardware).evaluate(lake, *asked)
    print(json.dumps(metrics) if request["json"] else "\n".join(_metric_lines(metrics)))


def _metric_lines(metrics: dict[str, Any]) -> Iterator[str]:
    by_class = metrics.pop("classes", {})
    yield from (f"{name:<10}{value:.3f}" for name, value in metrics.items())
    for relation, own in by_class.items():
        yield f"  {relation:<14}{'  '.join(f'{name} {value:.3f}' for name, value in own.items())}"


def predict(request: Request) -> None:
    config = request.config
    lake = config.lake if "lake" in config.model_fields_set else None
    if bool(request["input"]) != bool(request["out"]) or (request["input"] and request["text"] is not None):
        raise UserError("give --input with --out, or --text, or --lake")
    if request["input"]:
        predictor = Predictor(request["model"], Hardware.choose(config.train))
        count = predictor.score_file(Path(request["input"]), Path(request["out"]))
        print(f"{count:,} scored pairs written to {request['out']}")
    elif request["text"] is not None:
        _predict_text(request, lake)
    elif lake:
        _predict_lake(request, Path(request["model"]))
    else:
        raise UserError("say what to score: --input with --out, or --text, or --lake")


def _predict_text(request: Request, lake: str | None) -> None:
    from msds_training.text import Extractor

    extractor = Extractor(request["model"], lake, request["like"], Hardware.choose(request.config.train))
    found = extractor(request["text"], least_score=0)
    if request["json"]:
        print(json.dumps([one._asdict() for one in found]))
    else:
        for one in found:
            verdict = "not: " if one.score < STATED else "" if one.assertion == ASSERTED else f"{one.assertion}: "
            places = f"[{one.subject_start}:{one.subject_end}, {one.object_start}:{one.object_end}]"
            print(f"{one.score:.2f}  {one.subject}  {verdict}{one.relation}  {one.object}  {places}")
    if not found:
        reasons = extractor.why_no_pairs(request["text"]) or ["It names no concept of the vocabulary."]
        lines = "".join(f"\n  {reason}" for reason in reasons)
        print(
            f"No sentence has a subject and an object that suit each other.{lines}",
            file=sys.stderr if request["json"] else None,
        )


def _predict_lake(request: Request, folder: Path) -> None:
    from msds_spark.cli.running import running

    with running(request.config, extras=["train"]) as job:
        from msds_spark.predicting import predict_lake

        predict_lake(job, folder, request["name"], request["like"])


@contextmanager
def _examples_of_recipe(config: Config) -> Iterator[ds.Dataset]:
    """Label the lake by the config's recipe, and remove those examples afterwards."""
    from msds_spark.spark.session import start_spark
    from msds_spark.stages.job import open_job
    from msds_spark.stages.pipeline import temporary_examples

    with open_job(config, lambda: start_spark(config.spark, config.lake)) as job, temporary_examples(job):
        yield open_examples(open_lake(config.lake), config.recipe, config.relation)
