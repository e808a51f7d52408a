"""Choosing the relations that each document is about, and what to show for those that no sentence is sure of."""

from collections.abc import Callable

import numpy as np

from msds_spark.arrays import Bools, Ints
from msds_spark.supervise.assertion import ASSERTED, NEGATED, UNCERTAIN
from msds_spark.supervise.pairs import Pairs
from msds_spark.supervise.verdicts import Claims, last_of_each, matching
from msds_spark.tables import STATED
from msds_training.joint.documents import Documents
from msds_training.joint.features import Reading, greatest
from msds_training.joint.sentences import CAUSES, PREVENTS, TREATS
from msds_training.joint.wording import outcome_words

BENEFITS = [TREATS - 1, PREVENTS - 1]
MOST_OUTCOMES_TO_READ = 3
FAINTEST = 0.2
"""A sentence with a lower score is not shown as the evidence."""


def choose_claims(documents: Documents, reading: Reading, judged: np.ndarray, trust: float, threshold: float) -> Claims:
    """Choose by the document classifier's probabilities, `judged`, and by the best sentence's.

    `trust` is the weight of the first. A belief of `threshold` is scored 0.5.
    """
    stated = greatest(documents.claim_of(documents.pairs), reading.relations, len(documents.claims))
    belief = trust * judged + (1 - trust) * stated
    # Indexing hardly tells treating from preventing, so the sentences decide between them.
    either = trust * judged[:, BENEFITS].sum(1) + (1 - trust) * stated[:, BENEFITS].max(1)
    prevents = stated[:, PREVENTS - 1] > np.maximum(stated[:, TREATS - 1], STATED)
    belief[:, BENEFITS] = either[:, None] * np.stack([~prevents, prevents], axis=1)
    relation, belief = belief.argmax(1), belief.max(1)
    chosen = np.flatnonzero(belief >= threshold)
    chosen = chosen[~_has_narrower(documents, chosen, relation, belief)]
    score = np.interp(belief[chosen], [0, threshold, 1], [0, STATED, 1])
    return _with_sentences(documents, reading, chosen, relation[chosen], score)


def _has_narrower(documents: Documents, chosen: Ints, relation: Ints, belief: np.ndarray) -> Bools:
    """Tell whether the document says the same, at least as clearly, of a narrower subject or object."""
    narrow, broad = documents.broader_claims(chosen)
    return np.isin(chosen, broad[(relation[narrow] == relation[broad]) & (belief[narrow] >= belief[broad])])


def _with_sentences(documents: Documents, reading: Reading, chosen: Ints, relation: Ints, score: np.ndarray) -> Claims:
    mentions, pairs, claims = documents.mentions, documents.pairs, documents.claims.only(chosen)
    subject, object_ = claims.subject.copy(), claims.object.copy()

    # If no sentence so much as hints at the relation, show the object's last mention, or its last among harms.
    claim, at = matching(mentions.entity[object_], mentions.entity[documents.marked])
    mention = documents.marked[at]
    object_ = mention[last_of_each(claim, documents.is_among_harms[mention] == (relation[claim] == CAUSES - 1), at)]
    sentence, assertion = mentions.sentence[object_], documents.cues_around(object_)
    # To name a disease is not to treat it.
    assertion[np.isin(relation, BENEFITS) & (assertion == ASSERTED)] = UNCERTAIN

    claim, at = matching(claims.entities, pairs.entities)
    stated = reading.relations[at, relation[claim]]
    best = last_of_each(claim, stated)
    best = best[stated[best] >= FAINTEST]
    claim, at = claim[best], at[best]
    subject[claim], object_[claim] = pairs.subject[at], pairs.object[at]
    sentence[claim], assertion[claim] = mentions.sentence[pairs.subject[at]], reading.assertions[at].argmax(1)
    return Claims(Pairs(mentions, subject, object_), relation, score, assertion, sentence)


def with_outcomes(documents: Documents, claims: Claims, read_alone: Callable[[Ints], Reading]) -> Claims:
    """Answer an aim by a later sentence that names only the subject, such as "It reduced the damage"."""
    mentions, doubted = documents.mentions, np.flatnonzero(claims.assertion == UNCERTAIN)
    claim, at = matching(mentions.entity[claims.pairs.subject[doubted]], mentions.entity[documents.marked])
    claim, mention = doubted[claim], documents.marked[at]
    cues = documents.cues_around(mention)
    is_later = (mentions.sentence[mention] > claims.sentence[claim]) & (cues != UNCERTAIN)
    claim, mention, cues = claim[is_later], mention[is_later], cues[is_later]

    is_benefit, is_of_safety = np.isin(claims.relation[claim], BENEFITS), documents.is_among_harms[mention]
    words = outcome_words(documents, mention, claims.relation[claim] + 1)
    # To have been given a drug is no outcome, though the encoder takes it for one.
    may_answer = ~is_benefit | words.has_a_result
    # "It did not increase adverse events" denies no benefit.
    answers = may_answer & words.tells_one & ~(is_benefit & is_of_safety & (cues == NEGATED))
    # The rules miss many ways to tell of a benefit, so the encoder reads the subject's last few mentions too.
    is_near_the_end = np.searchsorted(claim, claim, "right") - np.arange(len(claim)) <= MOST_OUTCOMES_TO_READ
    asked = np.flatnonzero(may_answer & ~answers & is_near_the_end & is_benefit & ~is_of_safety & (cues == ASSERTED))
    reading = read_alone(mention[asked])
    answers[asked] = (reading.relations[:, BENEFITS].sum(1) >= STATED) & (reading.assertions.argmax(1) == ASSERTED)
    is_denied = is_benefit & words.is_outweighed
    answers[is_denied], cues[is_denied] = True, NEGATED

    last = np.flatnonzero(answers)[last_of_each(claim[answers], mention[answers])]
    subject, assertion, sentence = claims.pairs.subject.copy(), claims.assertion.copy(), claims.sentence.copy()
    subject[claim[last]], assertion[claim[last]] = mention[last], cues[last]
    sentence[claim[last]] = mentions.sentence[mention[last]]
    return claims._replace(pairs=Pairs(mentions, subject, claims.pairs.object), assertion=assertion, sentence=sentence)
