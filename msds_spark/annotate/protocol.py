"""What every annotator does, and the sentence rows that any of them leads to."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Bools, Ints


class Mentions(NamedTuple):
    """Parallel arrays, sorted by sentence and start. Offsets count code points within the sentence."""

    sentence: Ints
    start: Ints
    end: Ints
    concept_id: pa.Array
    preferred: Bools

    def by_sentence(self, sentences: int) -> pa.ListArray:
        offsets = np.searchsorted(self.sentence, np.arange(sentences + 1)).astype(np.int32)
        columns = [self.start.astype(np.int32), self.end.astype(np.int32), self.concept_id, self.preferred]
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, self._fields[1:]))


class Annotator(Protocol):
    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        """Find the concepts in a batch of sentences. `document` numbers each one's document, from 0 upwards."""
        ...
