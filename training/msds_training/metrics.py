"""Scores of binary predictions. Each function takes many sets of predictions at once, one a row."""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]
THRESHOLD = 0.5


def pr_auc(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Average precision. Tied scores share one threshold."""
    order = np.argsort(-scores, axis=-1)
    ranked, hits = (np.take_along_axis(np.broadcast_to(values, scores.shape), order, -1) for values in (scores, labels))
    size = scores.shape[-1]
    ends = np.where(np.diff(ranked, axis=-1, append=-np.inf) != 0, np.arange(size), size)
    last_of_tie = np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]
    precision = np.take_along_axis(hits.cumsum(-1), last_of_tie, -1) / (last_of_tie + 1)
    return _ratio((precision * hits).sum(-1), hits.sum(-1))


def confusion(labels: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    said, true = scores >= THRESHOLD, labels == 1
    return {
        "tp": (said & true).sum(-1),
        "tn": (~said & ~true).sum(-1),
        "fp": (said & ~true).sum(-1),
        "fn": (~said & true).sum(-1),
    }


def f1(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    tp, _, fp, fn = confusion(labels, scores).values()
    return _ratio(2 * tp, 2 * tp + fp + fn)


def all_metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    tp, tn, fp, fn = confusion(labels, scores).values()
    values = {
        "pr_auc": pr_auc(labels, scores),
        "f1": f1(labels, scores),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "accuracy": (tp + tn) / len(labels),
    }
    return {name: float(value) for name, value in values.items()}


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)
