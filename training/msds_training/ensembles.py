"""Bootstrapped ensembling, as in Kavuluru, Rios and Tran (2017)."""

from typing import NamedTuple

import numpy as np

from msds_training.metrics import Metric

ENSEMBLES = 10_000
DRAWS_AT_ONCE = 1000


class Estimate(NamedTuple):
    mean: float
    ensemble_margin: float
    """The paper's 95% margin of the mean reflects only the choice of members and shrinks with more draws."""
    spread: float
    """This is the standard deviation across ensembles."""
    low: float
    high: float
    """`low` and `high` bound a 95% interval that also resamples the test rows, to show whether a difference is real."""


def estimate(metric: Metric, labels: np.ndarray, pool: np.ndarray, seed: int = 0) -> Estimate:
    """Estimate a metric over random ensembles, each the average of half of `pool`, which has a row for each model."""
    rng, members = np.random.default_rng(seed), max(1, len(pool) // 2)
    plain, resampled = [], []
    for _ in range(ENSEMBLES // DRAWS_AT_ONCE):
        chosen = rng.random((DRAWS_AT_ONCE, len(pool))).argsort(axis=1) < members
        scores = chosen @ pool.astype(np.float64) / members
        rows = rng.integers(len(labels), size=scores.shape)
        plain.append(metric(labels, scores))
        resampled.append(metric(labels[rows], np.take_along_axis(scores, rows, 1)))
    values = np.concatenate(plain)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(*map(float, (values.mean(), 1.96 * values.std() / np.sqrt(ENSEMBLES), values.std(), low, high)))
