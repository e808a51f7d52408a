"""Finding a lake's models, and reading their scores."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.tables import RUNS

Score = dict[str, Any]
DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError)


def model_scores(lake: ArrowLake, named: Sequence[str], in_facts: Collection[str]) -> tuple[list[Score], list[str]]:
    """Return the scores of the named models, or else of the lake's own, with a remark on each that is left out."""
    if named:
        return [score for folder in named for score in _scores(Path(folder))], []
    scores, remarks, found = [], [], set()
    for folder in _models_nearby(lake):
        try:
            if folder.name in in_facts or _was_trained_on(lake, folder):
                found.add(folder.name)
                scores += _scores(folder)
            else:
                remarks.append(f"The model {folder.name} is left out, since it was trained on other data.")
        except UserError:
            remarks.append(f"The model {folder.name} is left out, since it is damaged.")
    remarks += [f"The folder of the model {name} was not found." for name in sorted(set(in_facts) - found)]
    return scores, remarks + ["Name a model's folder with --models to add its scores."] * bool(remarks)


def _models_nearby(lake: ArrowLake) -> list[Path]:
    """Look in the lake, beside it, and in the working folder."""
    places = {Path.cwd(), *([Path(lake.root), Path(lake.root).parent] if lake.location.is_local else [])}
    return sorted({path.parent for place in places for path in place.glob("*/model.json")})


def _was_trained_on(lake: ArrowLake, folder: Path) -> bool:
    """A model that was copied with its lake names the lake's old place, whose name is in the lake's runs."""
    try:
        origin = json.loads((folder / "model.json").read_bytes()).get("trained_on", {}).get("lake") or ""
    except DAMAGE:
        raise _damaged(folder) from None
    configs = lake.read(RUNS, ["config"])["config"].unique().to_pylist()
    old_names = {PurePosixPath(json.loads(config)["lake"]).name for config in configs}
    was_copied = PurePosixPath(origin).name in old_names and Path(origin).parent not in folder.parents[:2]
    return bool(origin == lake.root or Path(lake.root) == folder.parent or was_copied)


def _scores(folder: Path) -> list[Score]:
    try:
        description = json.loads((folder / "model.json").read_bytes())
        relations = description.get("classes", [])[1:] or [description["relation"]]
        about = {"model": folder.resolve().name, "relation": ", ".join(relations)}
        return [about | {"on": name} | _figures(own) for name, own in _evaluations(folder, description)]
    except DAMAGE:
        raise _damaged(folder) from None


def _evaluations(folder: Path, description: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield from ((path.stem, json.loads(path.read_bytes())) for path in sorted(folder.glob("evaluations/*.json")))
    if "dev_pr_auc" in description:
        yield "its own development rows", {"pr_auc": description["dev_pr_auc"], "curve": description.get("dev_curve")}


def _figures(evaluation: dict[str, Any]) -> Score:
    """An evaluation from raw text has no curve. A browser's JSON cannot hold NaN."""
    figures = {name: float(evaluation[name]) for name in ("pr_auc", "f1") if evaluation.get(name) is not None}
    curve = [[float(recall), float(precision)] for recall, precision in evaluation.get("curve") or []]
    return {name: value for name, value in figures.items() if math.isfinite(value)} | {
        "curve": [point for point in curve if all(map(math.isfinite, point))]
    }


def _damaged(folder: Path) -> UserError:
    return UserError(f"{folder}: there is no finished model here, or it is damaged")
