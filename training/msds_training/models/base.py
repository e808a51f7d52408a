"""The interface between a model and the training loop."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from msds_spark.arrays import Ints
from msds_training.encoding import Rows, encode
from msds_training.hardware import Hardware, moved

# A CPU is fastest on what fits in its cache.
TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 65536}


@dataclass(frozen=True)
class Dropout:
    """Dropout masks are drawn for the whole batch and then sliced, so they do not depend on the number of workers."""

    generator: torch.Generator
    batch_size: int
    share: slice

    def __call__(self, values: Tensor, rate: float) -> Tensor:
        """Apply one mask to each row, and use the same mask at every step of a sequence."""
        noise = torch.rand(self.batch_size, values.shape[-1], generator=self.generator, device=self.generator.device)
        mask = moved((noise[self.share] >= rate) / (1 - rate), values.device).to(values.dtype)
        return values * (mask.unsqueeze(1) if values.dim() == 3 else mask)


class Defaults(NamedTuple):
    batch_size: int
    learning_rate: float
    weight_decay: float
    epochs: int
    warm_up: float = 0.0
    """The learning rate rises over this share of all steps, and then falls. With 0, it is constant."""
    clip: float = 0.0
    fewest_dev_rows: int = 0
    """With fewer development rows than this the last epoch is kept, since noise could favour a barely trained one."""
    gpu_batch_size: int = 0
    """A batch of this size keeps one GPU busy. With 0, the batch is the same on any hardware."""


class Model(nn.Module):
    """A model of pairs overrides `logits`, or has a `forward(tokens, dropout)` that takes rows padded with 0."""

    defaults: Defaults
    sizes: dict[str, Any]
    """These are the arguments that build an untrained model of the same shape."""
    scores_in_bfloat16 = False
    """If false, the model scores in float32, which gives the same result on any hardware."""
    version = 0
    """Increase this when stored models of this kind come to score differently, so that lakes are scored again."""
    is_packed = False
    """If true, the model pads nothing, so a batch's rows need not be of like length."""

    def prepare(self, hardware: Hardware, examples: int = 0) -> None:
        """Move to the hardware, to train on this many examples in all, or to score."""
        self.to(hardware.device)

    def logits(self, rows: Rows, which: Ints, dropout: Dropout | None = None) -> Tensor:
        """Return the class logits of some of the rows that `encode` made."""
        return self(moved(rows.padded(which), next(self.parameters()).device), dropout)

    def encode(self, pairs: pa.RecordBatch) -> pa.ListArray:
        return encode(pairs)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), rate, weight_decay=self.defaults.weight_decay, fused=True)

    def calibrate(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Calibrate a binary model, given its scores on the development rows."""

    def own_weights(self) -> dict[str, Tensor]:
        """Return all the weights except those that `save_beside` writes."""
        return self.state_dict()

    def save_beside(self, folder: Path) -> None:
        pass
