"""A batch of sentences as the matching rules see it, and the candidate mentions that the rules pass on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from msds_spark.annotate.tokens import HYPHENS, Tokens
from msds_spark.annotate.traits import Traits
from msds_spark.arrays import Bools, Ints, expand, is_among

_HYPHEN_CODES = np.array(list(map(ord, HYPHENS)), np.uint32)


class Batch:
    """Positions are token numbers. One outside the batch reads as END_OF_TEXT, the token that closes every sentence."""

    def __init__(self, tokens: Tokens, traits: Traits, document_of_text: Ints) -> None:
        self.tokens, self.traits, self.document_of_text = tokens, traits, document_of_text
        self.size = len(tokens.word)
        self.first_tokens = np.searchsorted(tokens.start, tokens.text_starts)
        """The first token of each text, and then the number of tokens."""
        self.text = np.repeat(np.arange(len(document_of_text), dtype=np.int32), np.diff(self.first_tokens))
        """The text that each token is in."""
        self._roles = traits.roles.astype(np.int32).take(tokens.word)

    def having(self, roles: int) -> Ints:
        """Find the tokens that have any of the roles."""
        return np.flatnonzero((self._roles & roles) != 0)

    def has(self, at: Ints, roles: int) -> Bools:
        return (self._roles.take(self._inside(at)) & roles) != 0

    def count(self, roles: int, first: Ints, stop: Ints) -> Ints:
        """Count the tokens of each span that have any of the roles."""
        span, at = expand(first, np.maximum(first, stop))
        return np.bincount(span[self.has(at, roles)], minlength=len(first))

    def read(self, trait: np.ndarray, at: Ints) -> np.ndarray:
        """`trait` has an entry for each distinct word."""
        return trait.take(self.tokens.word.take(self._inside(at)), axis=0)

    def sums(self, trait: np.ndarray, first: Ints, stop: Ints) -> np.ndarray:
        """Add up a trait over each span. A sum of hashes is a hash of the span's words in any order."""
        totals = self.read(trait, first)
        totals[first >= stop] = 0
        longer, offset = np.flatnonzero(first + 1 < stop), 1
        while len(longer):
            totals[longer] += self.read(trait, first[longer] + offset)
            offset += 1
            longer = longer[first[longer] + offset < stop[longer]]
        return totals

    def document(self, at: Ints) -> Ints:
        return self.document_of_text.take(self.text.take(at))

    def are_whole_words(self, first: Ints, stop: Ints) -> Bools:
        return ~(self.tokens.continues_word[first] | self.tokens.continues_word[stop])

    def follows_hyphen(self, at: Ints) -> Bools:
        """Whether only a hyphen stands between each token and the one before it."""
        start = self.tokens.start[at]
        return np.isin(self.tokens.codes[start - 1], _HYPHEN_CODES) & (self.tokens.end[at - 1] + 1 == start)

    def _inside(self, at: Ints) -> Ints:
        return np.minimum(np.maximum(at, -1), self.size - 1)


class Candidates(NamedTuple):
    """Concepts for the token spans `first:stop`. Among those of one span, the lowest `rank` is the likeliest."""

    first: Ints
    stop: Ints
    concept: Ints
    rank: Ints

    def take(self, which: Ints | Bools) -> Candidates:
        rows = np.flatnonzero(which) if which.dtype == bool else which
        return Candidates(*(column.take(rows) for column in self))

    def at(self, first: Ints, stop: Ints) -> Candidates:
        """Move the concepts to other spans."""
        return self._replace(first=first, stop=stop)

    def replaced_by(self, others: Candidates) -> Candidates:
        """Add the others, in place of any candidates with the same spans."""
        return Candidates.join([self.take(~same_span(self.first, self.stop, others)), others])

    @staticmethod
    def join(parts: Iterable[Candidates]) -> Candidates:
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def is_at(positions: Ints, others: Ints) -> Bools:
    """Whether each token position is among the others. A mask over the tokens is faster than hashing."""
    mask = np.zeros(max(positions.max(initial=0), others.max(initial=0)) + 1, bool)
    mask[others] = True
    return mask.take(positions)


def same_span(first: Ints, stop: Ints, others: Candidates) -> Bools:
    """Whether each span is that of one of the others."""
    same = is_at(first, others.first)
    others = others.take(is_at(others.first, first[same]))
    same[same] = is_among(first[same] << 32 | stop[same], others.first << 32 | others.stop)
    return same


def equal_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """List every (i, j) for which `left[i] == right[j]`, in order."""
    order = np.argsort(right, kind="stable")
    in_order = right[order]
    i, j = expand(np.searchsorted(in_order, left, "left"), np.searchsorted(in_order, left, "right"))
    return i, order[j]


def changes(values: Ints) -> Bools:
    """Whether each value differs from the one before it."""
    return np.diff(values, prepend=-1) != 0
