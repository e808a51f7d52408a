"""`msds train`: from data to a model's folder."""

import shutil
from pathlib import Path

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import Backend
from msds_training.classification import Trainer
from msds_training.dataset import Dataset, Split
from msds_training.hardware import Hardware
from msds_training.loop import CHECKPOINT
from msds_training.metrics import pr_curve
from msds_training.models import encoding_for
from msds_training.runs import claimed, identity
from msds_training.sources import read_source
from msds_training.storage import DESCRIPTION, save_model


def train(config: Config, out: Path, backend: Backend) -> str:
    """Train a model, or resume an unfinished run in `out`, and return a message for the user."""
    settings = config.train
    if settings.vectors and settings.model != "bilstm":
        raise UserError("--vectors is for --model bilstm")
    if settings.entities != "masked" and settings.model != "encoder":
        raise UserError(f"--entities {settings.entities} is for --model encoder")
    hardware = Hardware.choose(settings, backend.gpu)
    source, encoding = read_source(config), encoding_for(settings)
    data = Dataset(source.pairs, source.held_out, source.origin, encoding, len(source.classes), backend)
    dev = source.dev and Dataset(source.dev, HeldOut([]), source.origin, encoding, len(source.classes))
    run = identity(settings, source.relation, data.size, data.checksum, data.origin, backend)
    split = Split(data, settings.seed, dev or None)
    with claimed(out, run, backend):
        if backend.broadcast((out / DESCRIPTION).exists()):
            return f"{out} already holds this model"
        trainer = Trainer(settings, split, backend, hardware)
        state, noise = trainer.train(out)
        curve = pr_curve(split.dev.labels, trainer.dev_scores(state))
        if backend.rank == 0:
            description = {
                "model": settings.model,
                "relation": source.relation,
                "classes": source.classes,
                "tags": sorted(data.types) if settings.entities == "tags" else [],
                "trained_on": source.provenance,
                "best_epoch": state.place.best_epoch + 1,
                "dev_pr_auc": state.place.best_score,
                "dev_curve": curve,
                "noise_rates": None if noise is None else noise.tolist(),
            }
            save_model(out, state.model, description)
            (out / CHECKPOINT).unlink()
            shutil.rmtree(out / "plain", ignore_errors=True)
    left_out = f"{data.dropped:,} in evaluation sets were left out"
    return (
        f"Trained on {split.size:,} examples; "
        f"{left_out if source.provenance['lake'] else 'with no --lake, none was held out'}.\n"
        f"Development PR-AUC {state.place.best_score:.3f} after epoch {state.place.best_epoch + 1}.\n"
        f"The model is in {out}"
    )
