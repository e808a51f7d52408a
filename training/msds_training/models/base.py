"""What the training loop asks of a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from msds_training.encoding import encode


@dataclass(frozen=True)
class Dropout:
    """Masks are drawn for the whole batch and then shared out, so the number of workers does not change them."""

    generator: torch.Generator
    batch_size: int
    share: slice

    def __call__(self, values: Tensor, rate: float) -> Tensor:
        """Each row has one mask, which in a sequence applies at every step."""
        noise = torch.rand(self.batch_size, values.shape[-1], generator=self.generator)[self.share]
        mask = ((noise >= rate) / (1 - rate)).to(values)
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
    """With fewer development rows the last epoch is kept, since luck would often favour a hardly trained one."""


class Model(nn.Module):
    """`forward(tokens, dropout)` takes what `encode` gives, padded with 0, and gives a logit for each class."""

    defaults: Defaults
    sizes: dict[str, Any]
    """The arguments that build an untrained model of the same shape."""
    scores_in_bfloat16 = False
    """If false, the model scores in float32, which gives the same result on any hardware."""

    def encode(self, pairs: pa.RecordBatch) -> pa.ListArray:
        return encode(pairs)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), rate, weight_decay=self.defaults.weight_decay, fused=True)

    def calibrate(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Adjust a binary model to its scores on development rows."""

    def own_weights(self) -> dict[str, Tensor]:
        """All the weights but those that `save_beside` writes."""
        return self.state_dict()

    def save_beside(self, folder: Path) -> None:
        pass
