"""What matching needs to know about each distinct word, as numbers."""

import struct
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from msds_spark.annotate.roles import ACRONYM, word_roles
from msds_spark.annotate.tokens import END_OF_TEXT
from msds_spark.annotate.trie import UNKNOWN
from msds_spark.annotate.words import GROUP_OF, fold, word_key
from msds_spark.arrays import Ints

MOST_REMEMBERED_WORDS = 1_000_000


class Traits(NamedTuple):
    """Parallel arrays with one entry for each distinct word."""

    symbol: Ints
    """A number that related words share. It is UNKNOWN if no term has any of them."""
    key: Ints
    """A hash of the word's `word_key`."""
    spelling: Ints
    """A hash that ignores case."""
    casing: Ints
    """A hash that ignores only a plural's 's' and a word's opening capital."""
    roles: Ints
    """The bits that `roles.py` declares."""
    initial: Ints
    """A hash of the first character."""
    letters: Ints
    """For an acronym, the sum of its letters' hashes, which equals the sum of its long form's `initial`s."""


_PACK = struct.Struct(f"{len(Traits._fields)}I").pack


def key_hash(word: str) -> int:
    return crc32(word_key(word).encode())


class TraitTable(dict[str, bytes]):
    """Works out a word's traits when it is first seen. While `learning`, it gives new words new symbols."""

    def __init__(self) -> None:
        self.learning = True
        self._symbols = {END_OF_TEXT: UNKNOWN}

    def of(self, words: list[str]) -> Traits:
        if len(self) > MOST_REMEMBERED_WORDS:
            self.clear()
        packed = np.frombuffer(b"".join(map(self.__getitem__, words)), np.uint32)
        return Traits(*packed.reshape(-1, len(Traits._fields)).T.astype(np.int64, order="C"))

    def __missing__(self, word: str) -> bytes:
        folded, stem = fold(word), word.removesuffix("s")
        key = word_key(folded)
        group, roles = GROUP_OF.get(key, key), word_roles(word, key)
        if self.learning:
            self._symbols.setdefault(group, len(self._symbols))
        cased = stem if len(stem) < 3 or stem[1:] != stem[1:].lower() else stem.lower()
        traits = self[word] = _PACK(
            self._symbols.get(group, UNKNOWN),
            crc32(key.encode()),
            crc32(folded.encode()),
            UNKNOWN if word == END_OF_TEXT else crc32(cased.encode(), 1),
            roles,
            _letter_hash(folded[:1]),
            sum(map(_letter_hash, stem.lower())) if roles & ACRONYM and len(stem) > 1 and stem.isupper() else 0,
        )
        return traits


@cache
def _letter_hash(letter: str) -> int:
    """This is small enough that the sum for an acronym fits in 32 bits."""
    return pow(7, crc32(letter.encode()), 100_000_007)
