"""From a sentence and two spans to the tokens that the word-level models read, with the entities bound."""

import re
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa

from msds_spark.annotate.tokens import tokenise
from msds_spark.arrays import Ints, expand, to_numpy

SPANS = ("subject_start", "subject_end", "object_start", "object_end")
MOST_TOKENS = 128
# Each is a token of its own, and is taken out of the text first.
SUBJECT, OBJECT = "\x01", "\x02"
RESERVED = re.compile(r"[\x00-\x02]")
REST_OF_WORD = re.compile(r"[^\W\d_]*")


def word_hash(word: str) -> int:
    """Words go by their hashes, so a model holds no text. 0 is for padding."""
    return crc32(word.casefold().encode()) or 1


def bind(sentence: str, subject_start: int, subject_end: int, object_start: int, object_end: int) -> str:
    """Replace each entity, with the rest of any word that it stops inside, by its placeholder."""
    sentence = RESERVED.sub(" ", sentence)
    pieces, at = [], 0
    for start, end, placeholder in sorted([(subject_start, subject_end, SUBJECT), (object_start, object_end, OBJECT)]):
        pieces += [sentence[at:start], placeholder]
        rest = REST_OF_WORD.match(sentence, end) if sentence[end - 1].isalpha() else None
        at = max(at, rest.end() if rest else end)
    return "".join([*pieces, sentence[at:]])


def encode(pairs: pa.RecordBatch) -> pa.ListArray:
    """Each row's tokens. A long sentence keeps those nearest the entities."""
    tokens = tokenise(list(map(bind, *(pairs[name].to_pylist() for name in ("sentence", *SPANS)))))
    hashes = np.array(list(map(word_hash, tokens.words)), np.uint32)[tokens.word]
    edges = np.searchsorted(tokens.start, tokens.text_starts)
    keep = np.ones(len(hashes), bool)
    keep[edges[1:] - 1] = False  # the end of each text
    for row in np.flatnonzero(np.diff(edges) - 1 > MOST_TOKENS):
        words = hashes[edges[row] : edges[row + 1] - 1]
        entities = np.flatnonzero(np.isin(words, [word_hash(SUBJECT), word_hash(OBJECT)]))
        distance = np.abs(np.arange(len(words))[:, None] - entities).min(axis=1)
        keep[edges[row] + np.argsort(distance, kind="stable")[MOST_TOKENS:]] = False
    offsets = np.concatenate([[0], np.cumsum(keep)])[edges]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), hashes[keep])


class Rows(NamedTuple):
    """Encoded examples, end to end."""

    tokens: np.ndarray
    offsets: Ints
    labels: Ints

    @staticmethod
    def of(tokens: pa.ListArray, labels: pa.Array | None = None) -> "Rows":
        offsets = to_numpy(tokens.offsets).astype(np.int64)
        known = np.zeros(len(tokens), np.int64) if labels is None else to_numpy(labels).astype(np.int64)
        return Rows(to_numpy(tokens.values), offsets, known)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def padded(self, which: Ints) -> Ints:
        start, stop = self.offsets[which], self.offsets[which + 1]
        row, at = expand(start, stop)
        matrix = np.zeros((len(which), (stop - start).max(initial=0)), np.int64)
        matrix[row, at - start[row]] = self.tokens[at]
        return matrix
