"""Tokenising a whole batch of texts at once."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msds_spark.arrays import Bools, Ints

# A token is a run of letters, a run of digits, a Greek letter or a mark. Gaps separate tokens and are
# otherwise ignored, so 'IL6', 'IL-6' and 'IL 6' are the same two tokens.
GAP, LETTER, DIGIT, GREEK, MARK = range(5)
APOSTROPHES = "'’‘ʼ`´"
HYPHENS = "-‐‑‒–−\u00ad"
END_OF_TEXT = "\0"


@dataclass(frozen=True)
class Tokens:
    """Parallel arrays with one entry for each token. Each text ends with the token END_OF_TEXT."""

    joined: str
    codes: NDArray[np.uint32]
    text_starts: Ints
    start: Ints
    end: Ints
    continues_word: Bools
    """The token touches the one before it, as the '4' of 'CD4' does."""
    word: Ints
    """An index into `words`."""
    words: list[str]

    def text_of(self, tokens: Ints) -> Ints:
        return np.searchsorted(self.text_starts, self.start[tokens], side="right") - 1


def tokenise(texts: Sequence[str]) -> Tokens:
    joined = END_OF_TEXT.join([*texts, ""])
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    kinds = _kinds(codes)

    alone = kinds >= GREEK
    opens = np.concatenate([[True], (kinds[1:] != kinds[:-1]) | alone[1:], [True]])
    edges = np.flatnonzero(opens)
    run_kinds = kinds.take(edges[:-1])
    is_token = run_kinds != GAP
    runs = np.flatnonzero(is_token)
    start, end = edges.take(runs), edges[1:].take(runs)

    in_word = run_kinds.take(runs) != MARK
    continues_word = np.concatenate([[False], (start[1:] == end[:-1]) & in_word[1:] & in_word[:-1]])

    text_starts = np.concatenate([[0], np.cumsum(np.fromiter(map(len, texts), np.int64) + 1)])
    word_of_run, words = _distinct(codes, edges, is_token)
    return Tokens(
        joined, codes, text_starts, start, end, continues_word, word_of_run.take(runs).astype(np.int64), words
    )


def _distinct(codes: NDArray[np.uint32], edges: Ints, is_token: Bools) -> tuple[NDArray[np.int32], list[str]]:
    """Number the distinct tokens, making a Python string only once for each. A gap's number means nothing."""
    buffers = np.packbits(is_token, bitorder="little"), edges * codes.itemsize, codes
    encoded = pa.Array.from_buffers(
        pa.large_binary(), len(is_token), list(map(pa.py_buffer, buffers))
    ).dictionary_encode()
    words = pa.LargeListArray.from_arrays([0, len(encoded.dictionary)], encoded.dictionary)
    spaced = pc.binary_join(words, pa.scalar(" ".encode("utf-32-le"), pa.large_binary()))[0].as_py()
    return np.frombuffer(encoded.indices.buffers()[1], np.int32), spaced.decode("utf-32-le").split(" ")


def _kinds(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    kinds = _ASCII_KINDS.take(codes, mode="clip")
    unusual = np.flatnonzero(kinds == _UNUSUAL)
    characters = [chr(code) for code in codes[unusual].tolist()]
    kinds[unusual] = [_kind(character) for character in characters]
    # The 's of a possessive is a gap too. The text's last character is END_OF_TEXT, so these indexes exist.
    after = unusual[np.array([character in APOSTROPHES for character in characters], bool)] + 1
    after = after[(codes[after] | 0x20) == ord("s")]
    kinds[after[(kinds[after - 2] == LETTER) & (kinds[after + 1] != LETTER)]] = GAP
    return kinds


@cache
def _kind(character: str) -> int:
    if character.isspace() or character in APOSTROPHES or character in HYPHENS:
        return GAP
    if "\u0391" <= character <= "\u03c9" or character == "µ":
        return GREEK
    if character.isdigit():
        return DIGIT
    return LETTER if unicodedata.category(character)[0] in "LM" else MARK


_UNUSUAL = 255
_ASCII_KINDS = np.array(
    [_UNUSUAL if chr(code) in APOSTROPHES else _kind(chr(code)) for code in range(128)] + [_UNUSUAL], np.uint8
)
