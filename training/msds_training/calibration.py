"""Calibrating scores, so that 0.5 is a good decision threshold."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

LEAST_SPREAD = LEAST_SCALE = 0.01
PENALTY = 1e-7
"""This is too small to move a usual fit, and keeps one from magnifying rounding errors."""


def platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Fit Platt scaling, and return the scale and the shift to apply to the logits."""
    logits, is_positive = torch.from_numpy(scores).double().logit(1e-6), torch.from_numpy(labels) == 1
    # Targets short of 0 and 1 keep the scale finite when the classes are separable.
    targets = torch.where(is_positive, 1 - 1 / (is_positive.sum() + 2), 1 / ((~is_positive).sum() + 2)).double()
    # Standardised, the fit is well scaled even where a barely trained model's scores hardly differ.
    mean, spread = logits.mean(), logits.std().clamp(min=LEAST_SPREAD)
    standard, fitted = (logits - mean) / spread, torch.zeros(2, dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([fitted], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = F.binary_cross_entropy_with_logits(fitted[0] * standard + fitted[1], targets)
        value = value + PENALTY * (fitted[0] / spread) ** 2
        value.backward()
        return value

    optimizer.step(loss)
    scale = (fitted[0] / spread).clamp(min=LEAST_SCALE)  # Calibration must not reverse the ranking.
    return scale.item(), (fitted[1] - scale * mean).item()
