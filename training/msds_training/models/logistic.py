"""Logistic regression over TF-IDF weights of word 1- to 3-grams."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from msds_training.calibration import platt
from msds_training.encoding import Rows
from msds_training.models.base import Defaults, Dropout, Model

BITS = 20
LEAST_ROWS_FOR_A_FEATURE = 2
MIX = -7046029254386353131  # this hash multiplier is 2^64 divided by the golden ratio


class Logistic(Model):
    idf: Tensor

    def __init__(self, bits: int = 18) -> None:
        super().__init__()
        self.sizes = {"bits": bits}
        self.weight = nn.Parameter(torch.zeros(1 << bits))
        self.bias = nn.Parameter(torch.zeros(()))
        self.register_buffer("idf", torch.zeros(1 << bits))

    @staticmethod
    def new(windows: Iterable[Rows], examples: int) -> Logistic:
        model = Logistic(BITS)
        # The L2 penalty is a fixed prior, so its weight falls as the number of examples grows.
        model.defaults = Defaults(
            min(max(128, examples // 500), 4096), 0.05, weight_decay=0.5 / examples, epochs=8, warm_up=0.05
        )
        frequency, seen = torch.zeros(1 << BITS, dtype=torch.int64), 0
        for rows in windows:
            seen += len(rows.labels)
            for which in np.array_split(np.argsort(rows.lengths), len(rows.labels) // 2048 + 1):
                features, present = _features(torch.from_numpy(rows.padded(which)), BITS)
                frequency += torch.bincount(features[present], minlength=1 << BITS)
        model.idf = (torch.log((1 + seen) / (1 + frequency)) + 1) * (frequency >= LEAST_ROWS_FOR_A_FEATURE)
        return model

    def calibrate(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Apply Platt scaling, because the penalty that ranks best leaves every score near the share of positives."""
        scale, shift = platt(scores, labels)
        with torch.no_grad():
            self.weight.mul_(scale)
            self.bias.mul_(scale).add_(shift)

    def forward(self, tokens: Tensor, dropout: Dropout | None = None) -> Tensor:
        features, present = _features(tokens, self.sizes["bits"])
        values = F.normalize(self.idf[features] * present, dim=1)
        score = (self.weight.gather(0, features.flatten()).view_as(values) * values).sum(1) + self.bias
        return torch.stack([torch.zeros_like(score), score], dim=1)


def _features(tokens: Tensor, bits: int) -> tuple[Tensor, Tensor]:
    """Return the hash of each n-gram, and whether it is free of padding."""
    grams, present = [tokens * MIX], [tokens != 0]
    for skip in 1, 2:
        grams.append((grams[-1][:, :-1] + tokens[:, skip:]) * MIX)
        present.append(tokens[:, skip:] != 0)
    return (torch.cat(grams, 1) >> (64 - bits)) & ((1 << bits) - 1), torch.cat(present, 1)
