"""Terms that share words with a neighbour: 'lung and prostate cancer', 'hepatitis B and C'.

Spans never overlap, so each term gets the span of the words that are its own, and one of them the shared words too.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from msds_spark.annotate import roles
from msds_spark.annotate.bags import BagMatcher
from msds_spark.annotate.batch import Batch, Candidates, is_at
from msds_spark.annotate.lexicon import Lexicon
from msds_spark.annotate.ranks import BROADER, RELATED, REPHRASED
from msds_spark.arrays import expand, is_among

JOINT = roles.CONJUNCTION | roles.COMMA
MOST_SHARED_WORDS = 2
"""This many words may come before a list of labels, and as many after it."""


def with_conjuncts(batch: Batch, bags: BagMatcher, lexicon: Lexicon, found: Candidates) -> Candidates:
    disorders = found.take(lexicon.is_disorder[found.concept])
    names = disorders.take(disorders.stop - disorders.first > 1)
    shared = Candidates.join([*_sharing_a_noun(batch, bags, names), _sharing_a_modifier(batch, bags, names)])
    # In 'hypertension and renal disease', the first disorder is whole without the second's noun.
    is_whole = is_at(shared.stop, disorders.stop) & ~batch.has(shared.stop - 1, roles.ADJECTIVE)
    shared = shared.take(lexicon.is_disorder[shared.concept] & ~is_whole)
    return found.replaced_by(Candidates.join([shared, *_sharing_all_but_a_label(batch, bags)]))


def _sharing_a_noun(batch: Batch, bags: BagMatcher, names: Candidates) -> Iterator[Candidates]:
    """Find 'breast' and 'lung' in 'breast, lung and prostate cancer', going left one conjunct at a time."""
    names = names.take(batch.has(names.first - 1, roles.CONJUNCTION))
    name, split = expand(names.first + 1, names.stop)
    opening, stop = names.first[name], names.stop[name]
    noun = bags.of_span(split, stop)
    narrow = batch.has(stop - 1, roles.TUMOUR | roles.HARM)
    broader = noun - bags.of_word(stop - 1) + bags.of_broader(stop - 1)
    opening, noun = np.append(opening, opening[narrow]), np.append(noun, broader[narrow])
    rank = np.repeat([REPHRASED, BROADER], [len(narrow), int(narrow.sum())])
    while len(opening):
        last = opening - 1
        while (at_joint := batch.has(last, JOINT)).any():  # ', and/or' is four tokens
            last -= at_joint
        which, first, own = bags.runs(last, -1)
        conjuncts = bags.find(first, last[which] + 1, noun[which] + own, rank[which])
        yield conjuncts
        goes_on = np.flatnonzero(batch.has(first - 1, JOINT) & is_at(first, conjuncts.first))
        opening, noun, rank = first[goes_on], noun[which[goes_on]], rank[which[goes_on]]


def _sharing_a_modifier(batch: Batch, bags: BagMatcher, names: Candidates) -> Candidates:
    """Find 'flutter' in 'atrial fibrillation and flutter', and 'breast' in 'cancer of the lung and breast'."""
    names = names.take(batch.has(names.stop, roles.CONJUNCTION) & ~batch.has(names.stop + 2, roles.DISORDER))
    own = names.stop + 1
    return bags.find(own, own + 1, bags.of_span(names.first, names.stop - 1) + bags.of_word(own), REPHRASED)


def _sharing_all_but_a_label(batch: Batch, bags: BagMatcher) -> Iterator[Candidates]:
    """Find the terms that differ in a letter or a number: 'vitamins A, C and E', 'type 1 or 2 diabetes'."""
    label = batch.having(roles.LABEL)
    label = label[batch.has(label - 1, JOINT) | batch.has(label + 1, JOINT)]
    label = label[batch.are_whole_words(label, label + 1)]
    gap = np.diff(label, prepend=label[:1])
    follows = ((gap == 2) | (gap == 3)) & batch.has(label - 1, JOINT) & batch.has(label - gap + 1, JOINT)
    opens, closes = ~follows, ~np.roll(follows, -1)
    series = np.cumsum(opens) - 1
    listed = is_among(series, series[follows & batch.has(label - 1, roles.CONJUNCTION)])
    first, stop = label[opens][series[listed]], label[closes][series[listed]] + 1
    label, opens, closes = label[listed], opens[listed], closes[listed]
    for before, after in product(range(MOST_SHARED_WORDS + 1), repeat=2):
        bag = bags.of_span(first - before, first) + bags.of_word(label) + bags.of_span(stop, stop + after)
        # The more of the shared words a term has, the closer it is.
        rank = REPHRASED + RELATED * (2 * MOST_SHARED_WORDS - before - after)
        yield bags.find(label - before * opens, label + 1 + after * closes, bag, rank)
