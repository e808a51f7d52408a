"""Table 3 of Wan et al.: fine-tuning alone, and after each kind of pre-training."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import aligned_recipe, example_slices
from msds_spark.lake.labeled import is_open_set
from msds_spark.tables import EXAMPLES
from msds_training.backends import Backend
from msds_training.experiments import published
from msds_training.hardware import Hardware
from msds_training.predictor import Predictor
from msds_training.pretraining.pretrain import pretrain
from msds_training.storage import write_whole
from msds_training.train import train

METHODS = {"FT": None, "CIL + FT": "cil", "CP + FT": "cp"}
METRICS = ("precision", "recall", "f1")


def table_3(config: Config, out: Path, backend: Backend) -> pd.DataFrame:
    """Micro-F1 on the test split, with and without distant pre-training."""
    name = config.experiment.labeled
    config = config.changed(clinical=config.clinical or not is_open_set(open_lake(config.lake), name))
    if backend.rank == 0:
        _align(config)
    backend.gather(None)
    rows = list(_runs(config, out / f"{name}-{config.share:g}", backend))
    if backend.rank:
        return pd.DataFrame()
    runs = pd.DataFrame(rows).groupby("method", sort=False)
    table = (100 * runs[list(METRICS)].mean()).rename(columns={"f1": "ours"})
    table = table.assign(sd=100 * runs["f1"].std(), low=100 * runs["f1"].min(), high=100 * runs["f1"].max())
    paper = published.WAN_TABLE_3.get(Path(config.train.encoder).name, {}) if "i2b2" in name else {}
    return table.assign(
        paper=table.index.map(paper), seeds=runs.size(), model=f"{name}, {config.share:.0%} of labels"
    ).reset_index()


def _align(config: Config) -> None:
    """Align in a separate process, so that the JVM has exited before training starts."""
    lake, name = open_lake(config.lake), config.experiment.labeled
    if aligned_recipe(name, config.share) not in dict(
        example_slices(lake, EXAMPLES.clinical if config.clinical else EXAMPLES)
    ):
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            file.write(config.model_dump_json(include={"lake", "share", "align", "spark"}))
            file.flush()
            command = [sys.executable, "-m", "msds_spark", "align", "--labeled", name, "-c", file.name]
            if subprocess.run(command).returncode:
                raise UserError(f"the set {name} could not be aligned; the message is above")


def _runs(config: Config, out: Path, backend: Backend) -> Iterator[dict]:
    name, lake = config.experiment.labeled, open_lake(config.lake)
    for seed in range(config.train.seed, config.train.seed + config.experiment.seeds):
        for method, objective in METHODS.items():
            folder, seeded = out / f"{objective or 'ft'}-{seed}", config.train.changed(model="encoder", seed=seed)
            if objective:
                wanted = config.pretrain.changed(objective=objective)
                recipe = aligned_recipe(name, config.share)
                pretrain(
                    config.changed(train=seeded, pretrain=wanted, recipe=recipe, relation="all"),
                    folder / "pretrained",
                    backend,
                )
                backend.gather(None)
                seeded = seeded.changed(encoder=str(folder / "pretrained"))
            train(
                config.changed(train=seeded.changed(labeled=name), recipe=None, relation="all"),
                folder / "model",
                backend,
            )
            if backend.rank == 0:
                if not (result := folder / "test.json").exists():
                    metrics = Predictor(folder / "model", Hardware.choose(seeded)).evaluate(lake, name)
                    write_whole(result, json.dumps(metrics).encode())
                yield {"method": method, **json.loads(result.read_text())}
