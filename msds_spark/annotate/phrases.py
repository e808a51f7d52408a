"""Disorders that the text names in other words than the vocabulary does: 'fracture of the hip', 'gastric carcinoma'."""

from collections.abc import Iterator

import numpy as np

from msds_spark.annotate import roles
from msds_spark.annotate.bags import BagMatcher, Bags
from msds_spark.annotate.batch import Batch, Candidates
from msds_spark.annotate.lexicon import Lexicon
from msds_spark.annotate.ranks import BROADER, REPHRASED
from msds_spark.arrays import Ints, is_among

NOUN = roles.DISORDER | roles.TUMOUR | roles.HARM


def rephrased(batch: Batch, bags: BagMatcher) -> Candidates:
    """Find the disorders whose words are in another order, or whose noun is narrower than the term's."""
    noun = batch.having(NOUN)
    narrow = noun[batch.has(noun, roles.TUMOUR | roles.HARM)]
    broader = Candidates.join(_around(batch, bags, narrow, bags.of_broader(narrow), BROADER))
    names_an_organ = batch.count(NOUN | roles.VAGUE, broader.first, broader.stop) == 1
    found = Candidates.join([*_around(batch, bags, noun, bags.of_word(noun), REPHRASED), broader.take(names_an_organ)])
    found = found.take(~batch.has(found.first, roles.LABEL) & ~batch.has(found.stop - 1, roles.ADJECTIVE))
    return Candidates.join([found, *_eponyms(batch, bags)])


def _around(batch: Batch, bags: BagMatcher, noun: Ints, bag: Bags, rank: int) -> Iterator[Candidates]:
    # The words before the noun may end in their own abbreviation: 'Lesch-Nyhan (LN) syndrome'.
    last = noun - 1
    closed = np.flatnonzero(batch.has(last, roles.CLOSE))
    for inside in range(1, 4):
        bracket = noun[closed] - 2 - inside
        abbreviated = batch.has(bracket, roles.OPEN) & batch.has(bracket + 1, roles.ACRONYM)
        last[closed[abbreviated]] = bracket[abbreviated] - 1
    which, first, before = bags.runs(last, -1)
    yield bags.find(first, noun[which] + 1, bag[which] + before, rank)

    # The rest of the term may follow: 'pain in the chest', 'squamous cell carcinoma of the lung'.
    first, noun, bag = np.append(noun, first), np.append(noun, noun[which]), np.append(bag, bag[which] + before)
    linked = np.flatnonzero(batch.has(noun + 1, roles.LINK))
    which, last, after = bags.runs(noun[linked] + 2 + batch.has(noun[linked] + 2, roles.ARTICLE), 1)
    yield bags.find(first[linked[which]], last + 1, bag[linked[which]] + after, rank)


def _eponyms(batch: Batch, bags: BagMatcher) -> Iterator[Candidates]:
    """A double-barrelled name may stand for its disease: 'Tay-Sachs carriers'."""
    name = batch.having(roles.CAPITALISED)
    name = name[1:][np.diff(name) == 1]
    name = name[batch.follows_hyphen(name)]
    which, first, bag = bags.runs(name, -1)
    several = first < name[which]
    for noun in "disease", "syndrome":
        yield bags.find(first[several], name[which[several]] + 1, bag[several] + bags.of_phrase(noun), BROADER)


def as_drug_induced(batch: Batch, bags: BagMatcher, lexicon: Lexicon, found: Candidates) -> Candidates:
    """In a document that has a drug and the word 'induced', a disorder is of its drug-induced kind, if it has one."""
    drugs, disorders = (found.take(is_kind[found.concept]) for is_kind in (lexicon.is_drug, lexicon.is_disorder))
    documents = np.intersect1d(batch.document(batch.having(roles.INDUCED)), batch.document(drugs.first))
    first, stop, *_ = disorders.take(is_among(batch.document(disorders.first), documents))
    bag = bags.of_span(first, stop) + bags.of_phrase("drug induced")
    return found.replaced_by(bags.find(first, stop, bag, 0))
