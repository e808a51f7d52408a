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
        # Replacements are drawn towards the words that say least.
        chances = frequency * (self._idf.max() - self._idf) + 1e-9
        self._replacements = np.cumsum(np.where(np.isin(np.arange(len(chances)), self._special), 0, chances))

    def mask(self, tokens: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The tokens with some hidden, and the id to predict at each place. Opening marks are spared."""
        chosen = (rng.random(tokens.shape) < MASKED_SHARE) & ~np.isin(tokens, self._special)
        for bit in ROLE_BITS.values():
            chosen[np.arange(len(tokens)), (tokens & bit).argmax(1)] = False
        ids, way = tokens & ID_BITS, rng.random(tokens.shape)
        shown = np.select([way < 0.8, way < 0.9], [self._mask, rng.integers(self._size, size=tokens.shape) + 1], ids)
        return np.where(chosen, tokens - ids + shown, tokens), np.where(chosen, ids - 1, NOT_PREDICTED)

    def substitute(self, tokens: Ints, rng: np.random.Generator) -> Ints:
        """Before, between and after the entities, replace words, and most often those of low TF-IDF."""
        changed = tokens.copy()
        for row, is_word in zip(changed, self._is_word(tokens), strict=True):
            words = np.flatnonzero(is_word)
            for piece in filter(len, np.split(words, np.flatnonzero(np.diff(words) > 1) + 1)):
                tf_idf = (row[piece, None] == row[piece]).sum(1) * self._idf[row[piece]]
                chances = tf_idf.max() - tf_idf + 1e-6
                count = np.clip(int(SUBSTITUTED_SHARE * len(piece)), 1, MOST_SUBSTITUTED)
                places = rng.choice(piece, count, replace=False, p=chances / chances.sum())
                row[places] = np.searchsorted(self._replacements, rng.random(count) * self._replacements[-1], "right")
        return changed

    def _is_word(self, tokens: np.ndarray) -> np.ndarray:
        return (tokens <= ID_BITS) & ~np.isin(tokens, self._special)
