"""Logistic regression that tags each token as outside a mention, at its beginning, or inside it."""

import numpy as np

from msds_spark.annotate.learned.features import FEATURE_BITS
from msds_spark.arrays import Bools, Ints, expand

OUTSIDE, BEGINS, INSIDE = range(3)
EPOCHS, TOKENS_IN_A_STEP, RATE, DROPOUT = 8, 256, 0.1, 0.3


class Tagger:
    def __init__(self, features: np.ndarray, first: Ints, stop: Ints, is_labelled: Bools) -> None:
        """Learn by AdaGrad that the tokens `first[i]:stop[i]` are the mentions, among those that are labelled."""
        tags = np.full(len(features), OUTSIDE)
        tags[expand(first, stop)[1]], tags[first] = INSIDE, BEGINS
        self._weights = np.zeros((1 << FEATURE_BITS, 3), np.float32)
        rng, squares, rows = np.random.default_rng(0), np.full_like(self._weights, 0.1), np.flatnonzero(is_labelled)
        for _ in range(EPOCHS):
            for some in np.array_split(rng.permutation(rows), 1 + len(rows) // TOKENS_IN_A_STEP):
                # Hiding some features keeps the tagger from resting on the words that it has seen.
                own, shown = features[some], (rng.random((len(some), features.shape[1], 1)) > DROPOUT) / (1 - DROPOUT)
                errors = _softmax((self._weights[own] * shown).sum(1)) - np.eye(3)[tags[some]]
                used, at = np.unique(own.ravel(), return_inverse=True)
                gradient = np.column_stack([np.bincount(at, one) for one in (errors[:, None] * shown).reshape(-1, 3).T])
                squares[used] += gradient**2
                self._weights[used] -= RATE * gradient / np.sqrt(squares[used])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return _softmax(sum(self._weights.take(column, axis=0) for column in features.T))  # type: ignore[arg-type]


def likely_spans(probabilities: np.ndarray, is_word: Bools, least: float) -> tuple[Ints, Ints]:
    """Return the first token of each mention, and the token after its last."""
    is_in = (probabilities[:, OUTSIDE] < 1 - least) & is_word
    begins = is_in & (~np.roll(is_in, 1) | (probabilities[:, BEGINS] > probabilities[:, INSIDE]))
    return np.flatnonzero(begins), np.flatnonzero(is_in & np.roll(begins | ~is_in, -1)) + 1


def span_chances(probabilities: np.ndarray, first: Ints, stop: Ints) -> np.ndarray:
    """A span is as likely as the least likely of its tags, and of its ending where it does."""
    chances, (span, at) = (
        np.minimum(probabilities[first, BEGINS], 1 - probabilities[stop, INSIDE]),
        expand(first + 1, stop),
    )
    np.minimum.at(chances, span, probabilities[at, INSIDE])
    return chances


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
