"""What the training loop asks of a model."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Dropout:
    """Masks are drawn for the whole batch and then shared out, so the number of workers does not change them."""

    generator: torch.Generator
    batch_size: int
    share: slice

    def __call__(self, values: Tensor, rate: float) -> Tensor:
        """One mask a row. In a sequence, it holds for every step."""
        noise = torch.rand(self.batch_size, values.shape[-1], generator=self.generator)[self.share]
        mask = ((noise >= rate) / (1 - rate)).to(values)
        return values * (mask.unsqueeze(1) if values.dim() == 3 else mask)


class Defaults(NamedTuple):
    batch_size: int
    learning_rate: float
    weight_decay: float


class Model(nn.Module):
    """`forward(tokens, dropout)` takes padded word hashes, and gives two logits a row."""

    defaults: Defaults
    sizes: dict[str, int]
    """The arguments that build an empty one like it."""
