"""Training on noisy labels: the backward correction and noise estimation of Patrini et al. (2017)."""

import numpy as np
import torch
from torch import Tensor

from msds_spark.errors import UserError
from msds_training.hardware import moved

LEAST_PROBABILITY = 1e-7
PERCENTILE = 97


def losses(logits: Tensor, labels: Tensor, smoothing: Tensor, noise: np.ndarray | None) -> Tensor:
    """Return each row's cross-entropy. `noise[i, j]` is the probability that a true label i is observed as j."""
    by_label = -logits.float().log_softmax(1)
    if noise is not None:
        # The corrected loss can be negative, and only this clipping bounds it below.
        clipped = by_label.clamp(max=-np.log(LEAST_PROBABILITY))
        by_label = (moved(np.linalg.inv(noise), clipped.device).float() * clipped.unsqueeze(1)).sum(2)
    given, other = by_label.gather(1, torch.stack([labels, (labels == 0).long()], dim=1)).T
    return given.lerp(other, smoothing)


def estimate_noise(scores: np.ndarray) -> np.ndarray:
    """Estimate the noise matrix from a plain model's scores. Row i is the example at class i's 97th percentile."""
    probabilities = np.stack([1 - scores, scores], axis=1).astype(np.float64)
    rows = []
    for of_class in probabilities.T:
        below = np.where(of_class < np.percentile(of_class, PERCENTILE, method="higher"), of_class, 0)
        rows.append(probabilities[below.argmax()])
    noise = np.stack(rows)
    if noise[0, 1] + noise[1, 0] >= 1:
        raise UserError("the plain model does not tell the classes apart, so their noise rates cannot be estimated")
    return noise
