"""The built-in annotator: longest matches against any vocabulary, a whole batch at a time."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from msds_spark.annotate.abbreviations import expand_abbreviations
from msds_spark.annotate.bags import BagMatcher
from msds_spark.annotate.batch import Batch, Candidates, changes, same_span
from msds_spark.annotate.coordination import with_conjuncts
from msds_spark.annotate.false_friends import misread
from msds_spark.annotate.lexicon import Lexicon
from msds_spark.annotate.phrases import as_drug_induced, rephrased
from msds_spark.annotate.protocol import Mentions
from msds_spark.annotate.ranks import RELATED
from msds_spark.annotate.tokens import Tokens, tokenise
from msds_spark.annotate.word_lists import WordLists, read_lists
from msds_spark.arrays import Bools, Ints, is_among


class BuiltinAnnotator:
    VERSION = 2
    """Raise this with any change to matching or to the lists in `data/`, so that lakes annotate again."""

    def __init__(self, terms: pa.Table, lists: WordLists | None = None) -> None:
        """`terms` has the columns `concept_id`, `term` and `preferred`. `lists` replaces the package's own."""
        self._lexicon = Lexicon(terms, lists or read_lists("written", "learned"))

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        lexicon, tokens = self._lexicon, tokenise(sentences)
        batch = Batch(tokens, lexicon.traits.of(tokens.words), document)
        bags = BagMatcher(batch, lexicon.bags, lexicon.traits)

        found = Candidates.join([lexicon.match(batch), rephrased(batch, bags)])
        found = with_conjuncts(batch, bags, lexicon, found)
        found = found.take(~misread(batch, found, lexicon.is_disorder[found.concept]))
        found = as_drug_induced(batch, bags, lexicon, found)
        found = expand_abbreviations(batch, lexicon, found)
        found = _closest(_longest(found, tokens, lexicon.is_disorder[found.concept]))

        sentence = batch.text[found.first].astype(np.int64)
        origin = tokens.text_starts[sentence]
        return Mentions(
            sentence,
            tokens.start[found.first] - origin,
            tokens.end[found.stop - 1] - origin,
            lexicon.concept_ids.take(found.concept),
            _preferred(found, document[sentence]),
        )


def _longest(found: Candidates, tokens: Tokens, is_disorder: Bools) -> Candidates:
    """Drop each span that is inside another. Of spans that cross, keep a disorder, then the longer, then the later."""
    stop_at = np.zeros(len(tokens.start), np.int64)
    np.maximum.at(stop_at, found.first, found.stop)
    first = np.flatnonzero(stop_at != 0)
    stop = stop_at[first]
    nested = np.zeros(len(first), bool)
    nested[1:] = stop[1:] <= np.maximum.accumulate(stop)[:-1]
    stop_at[first[nested]] = 0
    first, stop = first[~nested], stop[~nested]

    crossing = np.flatnonzero(first[1:] < stop[:-1])
    rivals = np.union1d(crossing, crossing + 1)
    first, stop = first[rivals], stop[rivals]
    is_other = ~same_span(first, stop, found.take(is_disorder))
    order = np.lexsort([-first, tokens.start[first] - tokens.end[stop - 1], is_other])
    taken: set[int] = set()
    for span in map(range, first[order].tolist(), stop[order].tolist(), strict=True):
        if taken.isdisjoint(span):
            taken.update(span)
        else:
            stop_at[span.start] = 0
    return found.take(stop_at[found.first] == found.stop)


def _closest(found: Candidates) -> Candidates:
    """Of each span's candidates keep those of the closest kind of match, with each concept once, and sort them."""
    found = found.take(np.argsort((found.first << 24 | found.concept) << 8 | found.rank))
    found = found.take(changes(found.first) | changes(found.concept))
    opens, kind = changes(found.first), found.rank // RELATED
    return found.take(kind == np.minimum.reduceat(kind, np.flatnonzero(opens))[np.cumsum(opens) - 1])


def _preferred(found: Candidates, document: Ints) -> Bools:
    """For each span, prefer the concept that the document also names unambiguously, or else the best ranked."""
    opens = changes(found.first)
    preferred = opens & np.roll(opens, -1)
    in_document = document << 24 | found.concept
    contested = np.flatnonzero(~preferred)
    unsupported = ~is_among(in_document[contested], in_document[preferred])
    contested = contested[np.lexsort([found.rank[contested], unsupported, found.first[contested]])]
    preferred[contested[changes(found.first[contested])]] = True
    return preferred
