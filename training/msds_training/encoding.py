"""Tokenising sentences for the word-level models, with placeholders for the two entities."""

from collections.abc import Callable
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.tokens import tokenise
from msds_spark.arrays import Bools, Ints, to_numpy
from msds_training.spans import Cut

MOST_TOKENS = 128
# These control characters become single tokens, and are first removed from the text so that they are unambiguous.
SUBJECT, OBJECT = "\x01", "\x02"
RESERVED = r"[\x00-\x02]"

Encoding = Callable[[pa.RecordBatch], pa.ListArray]


def word_hash(word: str) -> int:
    """Hash a word, so that a model stores no text. The value 0 is reserved for padding."""
    return crc32(word.casefold().encode()) or 1


def bind(pairs: pa.RecordBatch) -> pa.StringArray:
    """Replace each entity with its placeholder."""
    cut = Cut.of(pairs)
    before, between, after = (pc.replace_substring_regex(text, RESERVED, " ") for text in cut.around())
    first, second = (pa.array([SUBJECT, OBJECT]).take(1 * cut.is_object(side)) for side in (0, 1))
    return pc.binary_join_element_wise(before, first, between, second, after, "")


def encode(pairs: pa.RecordBatch) -> pa.ListArray:
    """Tokenise each pair's sentence. A long sentence keeps the tokens nearest the entities."""
    tokens = tokenise(bind(pairs).to_pylist())
    hashes = np.array(list(map(word_hash, tokens.words)), np.uint32)[tokens.word]
    edges = np.searchsorted(tokens.start, tokens.text_starts)
    hashes = np.delete(hashes, edges[1:] - 1)  # drop the end-of-text tokens
    is_entity = np.isin(hashes, [word_hash(SUBJECT), word_hash(OBJECT)])
    return nearest_tokens(hashes, edges - np.arange(len(edges)), is_entity, MOST_TOKENS, is_entity)


def nearest_tokens(tokens: np.ndarray, edges: Ints, is_anchor: Bools, most: int, is_needed: Bools) -> pa.ListArray:
    """Truncate each row to `most` tokens, keeping the needed ones and those nearest an anchor."""
    keep = np.ones(len(tokens), bool)
    for row in np.flatnonzero(np.diff(edges) > most):
        own = slice(edges[row], edges[row + 1])
        distance = np.abs(np.arange(own.stop - own.start)[:, None] - np.flatnonzero(is_anchor[own])).min(axis=1)
        keep[own.start + np.argsort(distance * ~is_needed[own], kind="stable")[most:]] = False
    offsets = np.concatenate([[0], np.cumsum(np.minimum(np.diff(edges), most))])
    return pa.ListArray.from_arrays(offsets.astype(np.int32), tokens[keep])


class Rows(NamedTuple):
    """This holds encoded examples, with all their tokens concatenated in one array."""

    tokens: np.ndarray
    offsets: Ints
    labels: Ints
    weights: np.ndarray
    bags: np.ndarray
    """An example's bag is the hash of its triplet."""
    smoothing: np.ndarray
    """Label smoothing moves this share of each example's label to the other of two classes."""

    @staticmethod
    def of(tokens: pa.ListArray) -> Rows:
        """Wrap tokens as unlabelled rows, with zeros in the other fields."""
        offsets, zeros = to_numpy(tokens.offsets).astype(np.int64), np.zeros(len(tokens), np.int64)
        return Rows(to_numpy(tokens.values), offsets, zeros, zeros, zeros, zeros)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def padded(self, which: Ints) -> Ints:
        return padded(*take_texts(self.tokens, self.offsets, which))


def take_texts(tokens: np.ndarray, offsets: Ints, which: Ints) -> tuple[np.ndarray, Ints]:
    """Return the tokens of some texts, end to end, and their offsets."""
    lengths = offsets[which + 1] - offsets[which]
    edges = np.concatenate([[0], np.cumsum(lengths)])
    return tokens[np.repeat(offsets[which] - edges[:-1], lengths) + np.arange(edges[-1])], edges


def padded(tokens: np.ndarray, offsets: Ints) -> Ints:
    """Return a row for each text, padded with 0."""
    lengths = np.diff(offsets)
    matrix = np.zeros((len(lengths), lengths.max(initial=0)), np.int64)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = tokens
    return matrix


def runs_by_length(lengths: Ints, tokens: int) -> list[Ints]:
    """Sort texts by length, and cut them into runs of about this many tokens."""
    order = np.argsort(lengths, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // tokens)) + 1) if len(order) else []
