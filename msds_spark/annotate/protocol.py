"""The interface that every annotator implements."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Bools, Ints

Row = tuple[int, int, int, str, bool]


class Mentions(NamedTuple):
    """Mentions are parallel arrays, sorted by sentence and start. Offsets count code points within the sentence."""

    sentence: Ints
    start: Ints
    end: Ints
    concept_id: pa.Array
    preferred: Bools
    failed: Mapping[int, str] = MappingProxyType({})
    """This maps each document that could not be annotated to a reason that does not quote its text."""

    @staticmethod
    def of(rows: Sequence[Row], failed: Mapping[int, str]) -> Mentions:
        sentence, start, end = np.array([row[:3] for row in rows], np.int64).reshape(-1, 3).T
        ids, preferred = pa.array([row[3] for row in rows], pa.string()), np.array([row[4] for row in rows], bool)
        return Mentions(sentence, start, end, ids, preferred, failed)

    def rows_by_sentence(self) -> defaultdict[int, list[Row]]:
        found = defaultdict(list)
        for row in zip(*(one.tolist() for one in self[:5]), strict=True):
            found[row[0]].append(row)
        return found

    def by_sentence(self, sentences: int) -> pa.ListArray:
        offsets = np.searchsorted(self.sentence, np.arange(sentences + 1)).astype(np.int32)
        columns = [self.start.astype(np.int32), self.end.astype(np.int32), self.concept_id, self.preferred]
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, self._fields[1:5]))


class Annotator(Protocol):
    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        """Find the concepts in the sentences. `document` gives each one's document number, in ascending order."""
        ...
