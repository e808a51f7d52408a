"""From a sentence and two spans to the tokens that the word-level models read, with the entities bound."""

import re
from collections.abc import Callable
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa

from msds_spark.annotate.tokens import tokenise
from msds_spark.arrays import Bools, Ints, expand, to_numpy

SPANS = ("subject_start", "subject_end", "object_start", "object_end")
MOST_TOKENS = 128
# Each is a token of its own, and is taken out of the text first.
SUBJECT, OBJECT = "\x01", "\x02"
RESERVED = re.compile(r"[\x00-\x02]")
REST_OF_WORD = re.compile(r"[^\W\d_]*")

Encoding = Callable[[pa.RecordBatch], pa.ListArray]


def word_hash(word: str) -> int:
    """Words go by their hashes, so a model holds no text. 0 is for padding."""
    return crc32(word.casefold().encode()) or 1


def end_of_word(sentence: str, end: int) -> int:
    rest = REST_OF_WORD.match(sentence, end) if sentence[end - 1].isalpha() else None
    return rest.end() if rest else end


def bind(sentence: str, subject_start: int, subject_end: int, object_start: int, object_end: int) -> str:
    """Replace each entity, with the rest of any word that it stops inside, by its placeholder."""
    sentence = RESERVED.sub(" ", sentence)
    pieces, at = [], 0
    for start, end, placeholder in sorted([(subject_start, subject_end, SUBJECT), (object_start, object_end, OBJECT)]):
        pieces += [sentence[at:start], placeholder]
        at = max(at, end_of_word(sentence, end))
    return "".join([*pieces, sentence[at:]])


def encode(pairs: pa.RecordBatch) -> pa.ListArray:
    """Each row's tokens. A long sentence keeps those nearest the entities."""
    tokens = tokenise(list(map(bind, *(pairs[name].to_pylist() for name in ("sentence", *SPANS)))))
    hashes = np.array(list(map(word_hash, tokens.words)), np.uint32)[tokens.word]
    edges = np.searchsorted(tokens.start, tokens.text_starts)
    hashes = np.delete(hashes, edges[1:] - 1)  # the end of each text
    is_entity = np.isin(hashes, [word_hash(SUBJECT), word_hash(OBJECT)])
    return nearest_tokens(hashes, edges - np.arange(len(edges)), is_entity, MOST_TOKENS, is_entity)


def nearest_tokens(tokens: np.ndarray, edges: Ints, is_anchor: Bools, most: int, is_needed: Bools) -> pa.ListArray:
    """Rows of at most `most` tokens: the needed ones, and those nearest an anchor."""
    keep = np.ones(len(tokens), bool)
    for row in np.flatnonzero(np.diff(edges) > most):
        own = slice(edges[row], edges[row + 1])
        distance = np.abs(np.arange(own.stop - own.start)[:, None] - np.flatnonzero(is_anchor[own])).min(axis=1)
        keep[own.start + np.argsort(distance * ~is_needed[own], kind="stable")[most:]] = False
    offsets = np.concatenate([[0], np.cumsum(keep)])[edges]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), tokens[keep])


class Rows(NamedTuple):
    """Encoded examples, end to end."""

    tokens: np.ndarray
    offsets: Ints
    labels: Ints
    weights: np.ndarray
    bags: np.ndarray
    """A hash of each one's triplet."""
    smoothing: np.ndarray
    """Label smoothing: the share of each example's label that goes to the other of two classes."""

    @staticmethod
    def of(tokens: pa.ListArray) -> "Rows":
        """With nothing known of them."""
        offsets, zeros = to_numpy(tokens.offsets).astype(np.int64), np.zeros(len(tokens), np.int64)
        return Rows(to_numpy(tokens.values), offsets, zeros, zeros, zeros, zeros)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def padded(self, which: Ints) -> Ints:
        start, stop = self.offsets[which], self.offsets[which + 1]
        row, at = expand(start, stop)
        matrix = np.zeros((len(which), (stop - start).max(initial=0)), np.int64)
        matrix[row, at - start[row]] = self.tokens[at]
        return matrix
