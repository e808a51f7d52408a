"""Changing tokens at random: masking for the language model, and CIL's substitution of unimportant words."""

from collections.abc import Collection

import numpy as np

from msds_spark.arrays import Ints
from msds_training.encoding import Rows
from msds_training.subwords import ID_BITS, ROLE_BITS

MASKED_SHARE = 0.15
SUBSTITUTED_SHARE, MOST_SUBSTITUTED = 0.3, 10
NOT_PREDICTED = -1


class Corruption:
    def __init__(self, sample: Rows, vocabulary_size: int, special_ids: Collection[int], mask_id: int) -> None:
        self._size, self._mask = vocabulary_size, mask_id + 1
        self._special = np.array([0, *(number + 1 for number in special_ids)])
        sentence = np.repeat(np.arange(len(sample.labels)), sample.lengths)
        is_word = self._is_word(sample.tokens)
        distinct = np.unique(sentence[is_word] << 32 | sample.tokens[is_word]) & ID_BITS
        frequency = np.bincount(distinct, minlength=vocabulary_size + 1)
        self._idf = np.log((1 + len(sample.labels)) / (1 + frequency))
        # Replacements are biased towards the least informative words.
        chances = frequency * (self._idf.max() - self._idf) + 1e-9
        self._replacements = np.cumsum(np.where(np.isin(np.arange(len(chances)), self._special), 0, chances))

    def mask(self, tokens: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Mask random tokens, except opening markers, and return the result with the id to predict at each position."""
        chosen = (rng.random(tokens.shape) < MASKED_SHARE) & ~np.isin(tokens, self._special)
        for bit in ROLE_BITS.values():
            chosen[np.arange(len(tokens)), (tokens & bit).argmax(1)] = False
        ids, way = tokens & ID_BITS, rng.random(tokens.shape)
        shown = np.select([way < 0.8, way < 0.9], [self._mask, rng.integers(self._size, size=tokens.shape) + 1], ids)
        return np.where(chosen, tokens - ids + shown, tokens), np.where(chosen, ids - 1, NOT_PREDICTED)

    def substitute(self, tokens: Ints, rng: np.random.Generator) -> Ints:
        """Replace some words before, between and after the entities, preferring those with a low TF-IDF."""
        changed = tokens.copy()
        for row, is_word in zip(changed, self._is_word(tokens), strict=True):
            words = np.flatnonzero(is_word)
            for segment in filter(len, np.split(words, np.flatnonzero(np.diff(words) > 1) + 1)):
                tf_idf = (row[segment, None] == row[segment]).sum(1) * self._idf[row[segment]]
                chances = tf_idf.max() - tf_idf + 1e-6
                count = np.clip(int(SUBSTITUTED_SHARE * len(segment)), 1, MOST_SUBSTITUTED)
                positions = rng.choice(segment, count, replace=False, p=chances / chances.sum())
                row[positions] = np.searchsorted(
                    self._replacements, rng.random(count) * self._replacements[-1], "right"
                )
        return changed

    def _is_word(self, tokens: np.ndarray) -> np.ndarray:
        return (tokens <= ID_BITS) & ~np.isin(tokens, self._special)
