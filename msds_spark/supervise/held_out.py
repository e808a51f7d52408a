"""Recognising the sentences of development and test splits, however they were tokenised or cut."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, expand, text_bytes, to_numpy

WORD = re.compile(r"[^\W_]+")
RUN_OF_WORDS = 10
FINGERPRINT_BITS, MIX = 25, np.uint64(0x9E3779B97F4A7C15)
WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256)).lower()


class HeldOut:
    def __init__(self, sentences: Iterable[str]) -> None:
        self._keys = {key for sentence in set(sentences) for key in _keys(sentence)}

    def __contains__(self, sentence: str) -> bool:
        """Tell whether the sentence has the same letters and digits as a held-out one, or shares ten words in a row."""
        return bool(self._keys) and not self._keys.isdisjoint(_keys(sentence))

    def has_each(self, sentences: pa.StringArray) -> Bools:
        """Do as `in` does, for a whole column. Only a sentence that has a held-out fingerprint is looked at closely."""
        if not self._keys or not len(sentences):
            return np.zeros(len(sentences), bool)
        encoded = sentences.dictionary_encode()
        owners, fingerprints = _fingerprints(encoded.dictionary)
        suspects, found = np.unique(owners[self._is_known[fingerprints]]), np.zeros(len(encoded.dictionary), bool)
        found[suspects] = [sentence in self for sentence in encoded.dictionary.take(suspects).to_pylist()]
        return found[to_numpy(encoded.indices)]

    @cached_property
    def _is_known(self) -> Bools:
        data, bounds = text_bytes(pa.array(self._keys, pa.string()))
        is_known = np.zeros(1 << FINGERPRINT_BITS, bool)
        is_known[_fingerprint(data, bounds[:-1], bounds[1:])] = True
        return is_known


def _fingerprints(sentences: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of the sentence that each of their keys is from, and its fingerprint."""
    is_unusual = pc.invert(pc.string_is_ascii(sentences))
    folded = [" ".join(WORD.findall(sentence.casefold())) for sentence in sentences.filter(is_unusual).to_pylist()]
    sentences = pc.replace_with_mask(sentences, is_unusual, pa.array(folded, pa.string()))
    data, bounds = text_bytes(pc.binary_join_element_wise(sentences, "", " "))
    text = data.tobytes().translate(WORD_BYTES)
    edges = np.flatnonzero(np.diff(np.frombuffer(text, np.uint8) > 0, prepend=False))
    starts, firsts = np.append(0, np.cumsum(edges[1::2] - edges[::2])), np.searchsorted(edges[::2], bounds)
    owner, run = expand(firsts[:-1], np.maximum(firsts[:-1], firsts[1:] - RUN_OF_WORDS + 1))
    letters = np.frombuffer(text.translate(None, b"\0"), np.uint8)
    begin, end = np.append(firsts[:-1], run), np.append(firsts[1:], run + RUN_OF_WORDS)
    return np.append(np.arange(len(sentences)), owner), _fingerprint(letters, starts[begin], starts[end])


def _fingerprint(data: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Hash the length of each stretch of bytes, with its first eight and last eight if it has as many."""
    eights = np.ndarray(len(data) + 1, np.uint64, data.tobytes() + bytes(8), strides=[1])
    ends = (eights[start] * MIX + eights[np.maximum(end - 8, 0)]) * (end - start >= 8)
    return ((ends ^ ends >> np.uint64(29)) + (end - start).astype(np.uint64)) * MIX >> np.uint64(64 - FINGERPRINT_BITS)


def _keys(sentence: str) -> Iterator[str]:
    words = WORD.findall(sentence.casefold())
    yield "".join(words)
    yield from ("".join(words[at : at + RUN_OF_WORDS]) for at in range(len(words) - RUN_OF_WORDS + 1))
