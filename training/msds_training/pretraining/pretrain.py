"""`msds pretrain`: from distant examples to an encoder's folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from msds_spark.arrays import look_up
from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_training.backends import Backend
from msds_training.dataset import Dataset
from msds_training.hardware import Hardware
from msds_training.loop import CHECKPOINT, Loop
from msds_training.models import encoding_for
from msds_training.models.encoder import Transformer
from msds_training.predictor import Predictor
from msds_training.pretraining.objectives import OBJECTIVES
from msds_training.runs import claimed, identity
from msds_training.sources import Source, read_source
from msds_training.storage import write_description

DESCRIPTION = "pretrained.json"


def pretrain(config: Config, out: Path, backend: Backend) -> str:
    """Pre-train an encoder, or resume an unfinished run in `out`, and return a message for the user."""
    wanted = config.pretrain
    settings = config.train.model_copy(
        update={
            "model": "encoder",
            "labeled": None,
            "labels": "human",
            **wanted.model_dump(exclude={"objective", "reliability", "blanking"}),
        }
    )
    hardware = Hardware.choose(settings, backend.gpu)
    source = read_source(config.model_copy(update={"train": settings}), with_bags=True)
    pairs = _weighted(source, Predictor(wanted.reliability, hardware=hardware)) if wanted.reliability else source.pairs
    encoding = encoding_for(settings, wanted.blanking if wanted.objective == "cp" else 0)
    data = Dataset(pairs, source.held_out, source.origin, encoding, len(source.classes), backend)
    run = identity(settings, source.relation, data.size, data.checksum, data.origin, backend) | {
        "pretrain": wanted.model_dump()
    }
    objective = OBJECTIVES[wanted.objective](settings, data, backend, hardware)
    if not objective.size:
        raise UserError(f"{source.origin}: no relation has two examples to pair")
    with claimed(out, run, backend):
        if backend.broadcast((out / DESCRIPTION).exists()):
            return f"{out} already holds this encoder"
        model = Loop(settings, objective, backend, hardware).fit(out).model
        assert isinstance(model, Transformer)
        if backend.rank == 0:
            model.save_network(out)
            write_description(out / DESCRIPTION, {"objective": wanted.objective, "trained_on": source.provenance})
            (out / CHECKPOINT).unlink()
    return f"Pre-trained on {data.size:,} examples.\nNext: msds train --model encoder --encoder {out} ..."


def _weighted(source: Source, judge: Predictor) -> Iterator[pa.RecordBatch]:
    """Weight each example by the probability that a trained model gives to its label."""
    column = look_up(pa.array(source.classes), {name: at for at, name in enumerate(judge.classes)}, -1)
    if (column < 0).any():
        raise UserError(f"the model for --reliability does not know the relation {source.classes[column.argmin()]}")
    for pairs in source.pairs:
        chances = judge.probabilities(pairs)[np.arange(len(pairs)), column[pairs["label"].to_numpy()]]
        yield pairs.append_column("weight", pa.array(chances))
