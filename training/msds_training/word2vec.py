"""Word vectors in word2vec's text format, or in its binary one for a file named .bin."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from msds_spark.errors import UserError
from msds_spark.sources.files import open_bytes, plain_name
from msds_training.encoding import word_hash


def read_word2vec(path: Path, wanted: Collection[int]) -> dict[int, np.ndarray]:
    """Read vectors by word hash. Of words that differ only in case, keep the first, which is the most frequent."""
    vectors: dict[int, np.ndarray] = {}
    is_binary, seen = plain_name(path).endswith(".bin"), 0
    with open_bytes(path) as stream:
        try:
            count, size = map(int, stream.readline().decode("utf-8-sig").split())
            for word, numbers in _binary(stream, count, size) if is_binary else _text(stream):
                seen += 1
                if (key := word_hash(word.decode(errors="replace"))) in wanted and key not in vectors:
                    vector = np.frombuffer(numbers, "<f4") if is_binary else numbers.split()
                    vectors[key] = np.array(vector, np.float32).reshape(size)
        except ValueError:
            raise UserError(f"{path}: this is not a word2vec file, or it is damaged at word {seen + 1}") from None
    if seen != count or not vectors:
        raise UserError(f"{path}: it has {seen:,} of its {count:,} words, and {len(vectors):,} of the training data's")
    return vectors


def _text(stream: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    return (line.partition(b" ")[::2] for line in stream if line.strip())


def _binary(stream: BinaryIO, count: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    for _ in range(count):
        word = bytearray()
        while (letter := stream.read(1)) not in (b" ", b""):
            word += letter
        if len(numbers := stream.read(4 * size)) < 4 * size:
            return
        yield bytes(word.strip()), numbers
