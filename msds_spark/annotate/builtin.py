"""The built-in annotator: longest matches against any vocabulary, a whole batch at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from msds_spark.annotate.abbreviations import expand_abbreviations
from msds_spark.annotate.lexicon import Candidates, Lexicon
from msds_spark.annotate.protocol import Mentions
from msds_spark.annotate.tokens import Tokens, tokenise
from msds_spark.arrays import Bools, Ints


class BuiltinAnnotator:
    VERSION = 1
    """Raise this with any change to matching, so that lakes annotate again."""

    def __init__(self, terms: pa.Table) -> None:
        self._lexicon = Lexicon(terms)

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        tokens = tokenise(sentences)
        traits = self._lexicon.traits.of(tokens.words)
        found = _longest(self._lexicon.match(tokens, traits), tokens)
        found = _longest(expand_abbreviations(tokens, traits, found, document), tokens)
        sentence = tokens.text_of(found.first)
        origin = tokens.text_starts[sentence]
        return Mentions(
            sentence,
            tokens.start[found.first] - origin,
            tokens.end[found.stop - 1] - origin,
            self._lexicon.concept_ids.take(found.concept),
            _preferred(found, document[sentence]),
        )


def _longest(found: Candidates, tokens: Tokens) -> Candidates:
    """Of overlapping spans keep the longest, with each of its concepts once. The result is sorted."""
    stop_at = np.zeros(len(tokens.start), np.int64)
    np.maximum.at(stop_at, found.first, found.stop)
    first = np.flatnonzero(stop_at)
    stop = stop_at[first]
    nested = np.zeros(len(first), bool)
    nested[1:] = stop[1:] <= np.maximum.accumulate(stop)[:-1]
    stop_at[first[nested]] = 0
    first, stop = first[~nested], stop[~nested]

    crossing = np.flatnonzero(first[1:] < stop[:-1])
    rivals = np.union1d(crossing, crossing + 1)
    first, stop = first[rivals], stop[rivals]
    order = np.lexsort([-first, tokens.start[first] - tokens.end[stop - 1]])  # at equal length, the later: the head
    taken: set[int] = set()
    for span in map(range, first[order].tolist(), stop[order].tolist()):
        if taken.isdisjoint(span):
            taken.update(span)
        else:
            stop_at[span.start] = 0

    found = found.take(stop_at[found.first] == found.stop)
    found = found.take(np.argsort((found.first << 24 | found.concept) << 5 | found.rank))
    return found.take(_changes(found.first) | _changes(found.concept))


def _preferred(found: Candidates, document: Ints) -> Bools:
    """For each span, the concept that the document also names unambiguously, or else the best ranked."""
    opens = _changes(found.first)
    preferred = opens & np.roll(opens, -1)
    in_document = document << 24 | found.concept
    contested = np.flatnonzero(~preferred)
    unsupported = ~pd.Index(in_document[contested]).isin(in_document[preferred])
    contested = contested[np.lexsort([found.rank[contested], unsupported, found.first[contested]])]
    preferred[contested[_changes(found.first[contested])]] = True
    return preferred


def _changes(values: Ints) -> Bools:
    return np.diff(values, prepend=-1) != 0
