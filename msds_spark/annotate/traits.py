"""What matching needs to know about each distinct word, as numbers."""

import struct
from typing import NamedTuple
from zlib import crc32

import numpy as np

from msds_spark.annotate.false_friends import word_role
from msds_spark.annotate.tokens import END_OF_TEXT
from msds_spark.annotate.trie import UNKNOWN
from msds_spark.annotate.words import fold, word_key
from msds_spark.arrays import Ints

MOST_REMEMBERED_WORDS = 1_000_000


class Traits(NamedTuple):
    """Parallel arrays, one entry a word."""

    symbol: Ints
    """Shared by the word's variants; UNKNOWN if no term has any of them."""
    spelling: Ints
    """A hash that ignores case."""
    casing: Ints
    """A hash that ignores only a plural's 's' and a word's opening capital."""
    role: Ints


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
        key = word_key(word)
        if self.learning:
            self._symbols.setdefault(key, len(self._symbols))
        stem = word.removesuffix("s")
        cased = stem if len(stem) < 3 or stem[1:] != stem[1:].lower() else stem.lower()
        casing = UNKNOWN if word == END_OF_TEXT else crc32(cased.encode(), 1)
        symbol = self._symbols.get(key, UNKNOWN)
        self[word] = struct.pack("4I", symbol, crc32(fold(word).encode()), casing, word_role(word))
        return self[word]
