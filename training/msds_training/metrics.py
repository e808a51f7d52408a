"""Evaluation metrics. The binary ones accept many sets of predictions at once, one in each row."""

from collections.abc import Callable

import numpy as np

from msds_spark.tables import STATED

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]


def pr_auc(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Compute average precision. Tied scores share one threshold."""
    order = np.argsort(-scores, axis=-1)
    ranked, hits = (np.take_along_axis(np.broadcast_to(values, scores.shape), order, -1) for values in (scores, labels))
    size = scores.shape[-1]
    ends = np.where(np.diff(ranked, axis=-1, append=-np.inf) != 0, np.arange(size), size)
    last_of_tie = np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]
    precision = np.take_along_axis(hits.cumsum(-1), last_of_tie, -1) / (last_of_tie + 1)
    return _ratio((precision * hits).sum(-1), hits.sum(-1))


def confusion(labels: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    predicted, true = scores >= STATED, labels == 1
    return {
        "tp": (predicted & true).sum(-1),
        "tn": (~predicted & ~true).sum(-1),
        "fp": (predicted & ~true).sum(-1),
        "fn": (~predicted & true).sum(-1),
    }


def f1(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    tp, _, fp, fn = confusion(labels, scores).values()
    return _ratio(2 * tp, 2 * tp + fp + fn)


def all_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Micro-average as BLUE does: class 0 is not scored, and confusing two others is a false positive and a miss."""
    return _scored(labels, probabilities, np.arange(1, probabilities.shape[1])) | {
        "accuracy": float((_predicted_classes(probabilities) == labels).mean())
    }


def pr_curve(labels: np.ndarray, probabilities: np.ndarray, points: int = 50) -> list[list[float]]:
    """Return micro-averaged (recall, precision) points, at even steps of recall."""
    true = (labels[:, None] == np.arange(1, probabilities.shape[1])).ravel()
    ranks = np.flatnonzero(true[np.argsort(-probabilities[:, 1:].ravel(), kind="stable")]) + 1
    found = np.unique(np.linspace(1, len(ranks), min(points, len(ranks))).astype(int))
    return np.stack([found / max(1, len(ranks)), found / ranks[found - 1]], axis=1).round(3).tolist()


def class_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[int, dict[str, float]]:
    return {at: _scored(labels, probabilities, np.array([at])) for at in range(1, probabilities.shape[1])}


def _scored(labels: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    true, predicted = ((chosen[:, None] == classes).ravel() for chosen in (labels, _predicted_classes(probabilities)))
    tp, _, fp, fn = confusion(true, predicted).values()
    values = {
        "pr_auc": pr_auc(true, probabilities[:, classes].ravel()),
        "f1": f1(true, predicted),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
    }
    return {name: float(value) for name, value in values.items()}


def _predicted_classes(probabilities: np.ndarray) -> np.ndarray:
    """Return the most likely class. A tie goes to the later class, so that a score of 0.5 is positive."""
    return probabilities.shape[1] - 1 - probabilities[:, ::-1].argmax(1)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)
