"""`msds train`: from data to a model's folder."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.lease import lease
from msds_training.backends import Backend
from msds_training.dataset import Split
from msds_training.hardware import Hardware
from msds_training.loop import CHECKPOINT, Trainer
from msds_training.sources import training_data
from msds_training.storage import DESCRIPTION, save_model, write_whole

RUN = "run.json"
# A run can be resumed with these changed.
INCIDENTAL = {"device", "checkpoint_seconds"}


def train(config: Config, out: Path, backend: Backend) -> str:
    """The same command again resumes an unfinished run. It returns what to tell the user."""
    hardware = Hardware.choose(config.train, backend.local_rank)
    data = training_data(config)
    if len(set(backend.gather(data.train.checksum))) > 1:
        raise UserError(f"{data.train.origin}: the workers read different data; each must see the same files")
    split = Split(data.train, config.train.seed, data.dev)
    run = {
        "settings": config.train.model_dump(exclude=INCIDENTAL),
        "relation": config.relation,
        "examples": data.train.size,
        "checksum": data.train.checksum,
    }
    with claimed(out, run, backend):
        if backend.broadcast((out / DESCRIPTION).exists()):
            return f"{out} already holds this model"
        state, noise = Trainer(config.train, split, backend, hardware).train(out)
        if backend.rank == 0:
            description = {
                "model": config.train.model,
                "relation": config.relation,
                "trained_on": {"source": data.train.origin, "recipe": config.recipe, "table_versions": data.versions},
                "best_epoch": state.place.best_epoch + 1,
                "dev_pr_auc": state.place.best_score,
                "noise_rates": None if noise is None else noise.tolist(),
            }
            save_model(out, state.model, description)
            (out / CHECKPOINT).unlink()
            shutil.rmtree(out / "plain", ignore_errors=True)
    left_out = f"{data.train.dropped:,} in evaluation sets were left out"
    return (
        f"Trained on {split.size:,} examples; {left_out if data.versions else 'with no --lake, none was held out'}.\n"
        f"Development PR-AUC {state.place.best_score:.3f} after epoch {state.place.best_epoch + 1}.\n"
        f"The model is in {out}"
    )


@contextmanager
def claimed(folder: Path, run: dict, backend: Backend) -> Iterator[None]:
    """A folder belongs to one run, so no other overwrites it or resumes from it. Rank 0 holds it."""
    if backend.rank:
        yield
        return
    with lease(str(folder)):
        _claim(folder, run)
        yield


def _claim(folder: Path, run: dict) -> None:
    text = json.dumps(run, indent=2, sort_keys=True) + "\n"
    if (folder / RUN).exists():
        if (folder / RUN).read_text() != text:
            raise UserError(f"{folder}: it holds a run with other data or settings (see {RUN}); choose another --out")
    elif any(not path.name.startswith((".", "_")) for path in folder.iterdir()):
        raise UserError(f"{folder}: this folder is not empty; choose another --out")
    else:
        write_whole(folder / RUN, text.encode())
