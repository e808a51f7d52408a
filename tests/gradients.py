"""Save the gradients of one batch of CP and of CIL, under whichever launcher runs this: ENCODER OUT."""

import sys
from functools import partial

import numpy as np
import pyarrow as pa
import torch
from invented import invented_triplets
from safetensors.torch import save_file

from msds_spark.config import TrainConfig
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import launched_backend
from msds_training.dataset import Dataset
from msds_training.hardware import Hardware
from msds_training.loop import Step
from msds_training.models import encoding_for
from msds_training.pretraining.objectives import OBJECTIVES
from msds_training.sources import numbered


def gradients(encoder, backend):
    config = TrainConfig(model="encoder", encoder=str(encoder), entities="markers")
    pairs = numbered(invented_triplets(90), ["NA", "helps", "harms"])
    pairs = pairs.append_column("weight", pa.array(np.linspace(0.2, 1, 90, dtype=np.float32)))
    data, found = Dataset(pairs.to_batches(), HeldOut([]), "", encoding_for(config, 0.7), 3, backend), {}
    for name, kind in OBJECTIVES.items():
        objective = kind(config, data, backend, Hardware(torch.device("cpu"), is_mixed=False))
        batch = next(objective.batches(0, 45))
        # With one sentence, the second worker has none.
        for size, which in enumerate([batch.which[::6], np.full_like(batch.which[:1], 1)]):
            torch.manual_seed(0)
            model = objective.new_model().train()
            loss = backend.differentiating(model, partial(objective.loss, model))(
                batch._replace(which=which), Step(7, 1.0)
            )
            found[f"{name}{size}/loss"] = backend.sum(loss).clone()
            found |= {f"{name}{size}/{key}": value.grad.clone() for key, value in model.named_parameters()}
    return found


if __name__ == "__main__":
    backend = launched_backend()()
    assert backend.size == 2
    found = gradients(sys.argv[1], backend)
    if backend.rank == 0:
        save_file(found, sys.argv[2])
    backend.close()
