"""Cutting a batch of sentences at their two entities, with no Python loop over the rows."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Bools, Ints, byte_offsets, text_bytes, to_numpy

SPANS = ("subject_start", "subject_end", "object_start", "object_end")
REST_OF_WORD = re.compile(r"[^\W\d_]*")
MAY_BE_A_LETTER = np.array([chr(byte).isalpha() or byte > 127 for byte in range(256)])


def end_of_word(sentence: str, end: int) -> int:
    rest = REST_OF_WORD.match(sentence, end) if sentence[end - 1].isalpha() else None
    return rest.end() if rest else end


class Cut(NamedTuple):
    """A span that ends inside a word is extended to the end of that word. The two spans may overlap."""

    sentences: pa.StringArray
    edges: Ints
    """Each row has the byte offsets of the first entity's start and end, and then the second's."""
    is_object_first: Bools

    @staticmethod
    def of(pairs: pa.RecordBatch) -> Cut:
        sentences = pairs["sentence"].cast(pa.string())
        spans = np.stack([to_numpy(pairs[name]) for name in SPANS], axis=1).astype(np.int64)
        is_object_first = (spans[:, 2] < spans[:, 0]) | ((spans[:, 2] == spans[:, 0]) & (spans[:, 3] < spans[:, 1]))
        spans = np.where(is_object_first[:, None], spans[:, [2, 3, 0, 1]], spans)
        edges, (data, bounds) = byte_offsets(sentences, spans), text_bytes(sentences)
        ends = edges[:, 1::2]
        rows, sides = np.nonzero(MAY_BE_A_LETTER[data.take(ends, mode="clip")] & (ends < bounds[1:, None]))
        for row, column, sentence in zip(rows, 2 * sides + 1, sentences.take(rows).to_pylist(), strict=True):
            edges[row, column] = bounds[row] + len(sentence[: end_of_word(sentence, spans[row, column])].encode())
        return Cut(sentences, edges, is_object_first)

    def around(self) -> tuple[pa.StringArray, pa.StringArray, pa.StringArray]:
        """Return the text before, between and after the entities."""
        (_, bounds), (start, end, next_start, next_end) = text_bytes(self.sentences), self.edges.T
        between = self._parts(np.minimum(end, next_start), next_start)
        return self._parts(bounds[:-1], start), between, self._parts(np.maximum(end, next_end), bounds[1:])

    def name(self, side: int) -> pa.StringArray:
        """Return the text of the first entity, for 0, or of the second."""
        return self._parts(self.edges[:, 2 * side], self.edges[:, 2 * side + 1])

    def is_object(self, side: int) -> Bools:
        return self.is_object_first != side

    def _parts(self, starts: np.ndarray, ends: np.ndarray) -> pa.StringArray:
        offsets = np.column_stack([starts, ends]).ravel().astype(np.int32)
        parts = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), self.sentences.buffers()[2])
        return parts.take(np.arange(0, len(parts), 2))
