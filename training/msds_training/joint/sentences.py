"""Sentences as the joint model reads them: each concept that can take part in a relation is masked by its kind."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from msds_spark.arrays import Ints
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.tables import RELATIONS
from msds_training.encoding import nearest_tokens
from msds_training.subwords import Pieces

CLASSES = (NO_RELATION, *RELATIONS)
NONE, TREATS, PREVENTS, CAUSES, DIAGNOSES = range(len(CLASSES))
MARKER = "@"
LIKE_A_MARKER = re.compile("[@＠﹫]")
MOST_TOKENS = 500

LABELLED = pa.schema(
    {
        "text": pa.string(),
        "pairs": pa.list_(
            pa.struct(
                {
                    "subject": pa.int32(),
                    "object": pa.int32(),
                    "relation": pa.list_(pa.float32(), len(CLASSES)),
                    "assertion": pa.list_(pa.float32(), 4),
                }
            )
        ),
    }
)
"""A pair names two markers by their order in the text.

A label gives each class the likelihood of what is known. All ones say nothing, and a single one is a certain label.
"""


def mask(kind: str) -> str:
    return f" {MARKER} {kind} "


def masked(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """Replace each (start, end, kind), in the order of the text."""
    text, parts, at = LIKE_A_MARKER.sub(" ", text), [], 0
    for start, end, kind in spans:
        parts += [text[at:start], mask(kind)]
        at = max(at, end)
    return "".join([*parts, text[at:]])


class Tokeniser:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._pieces = Pieces(tokenizer)
        self._marker = self._pieces(pa.array([MARKER]))[0][-1] + 1

    def __call__(self, texts: Iterable[str]) -> pa.ListArray:
        """Return each text's token ids plus 1. A long one keeps the tokens nearest its markers."""
        (ids, offsets), (opening, closing) = self._pieces(pa.array(texts, pa.string())), self._pieces.frame
        count = len(offsets) - 1
        places = np.concatenate(
            [np.repeat(offsets[:-1, None], len(opening), 1), np.repeat(offsets[1:, None], len(closing), 1)], 1
        )
        tokens = np.insert(ids, places.ravel(), np.tile([*opening, *closing], count)) + 1
        is_marker = tokens == self._marker
        return nearest_tokens(
            tokens, offsets + np.arange(count + 1) * places.shape[1], is_marker, MOST_TOKENS, is_marker
        )

    def markers(self, tokens: np.ndarray) -> Ints:
        return np.flatnonzero(tokens == self._marker)
