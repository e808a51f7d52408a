"""Choosing the relations that each document is about, and what to show for those that no sentence is sure of."""

import numpy as np

from msds_spark.arrays import Bools, Ints
from msds_spark.supervise.assertion import ASSERTED, UNCERTAIN
from msds_spark.supervise.pairs import Pairs
from msds_spark.supervise.verdicts import Claims, last_of_each, matching
from msds_spark.tables import STATED
from msds_training.joint.documents import Documents
from msds_training.joint.features import Reading, greatest
from msds_training.joint.sentences import CAUSES, PREVENTS, TREATS
from msds_training.joint.wording import tells_an_outcome

BENEFITS = [TREATS - 1, PREVENTS - 1]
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
    assertion[np.isin(relation, BENEFITS) & (assertion == ASSERTED)] = (
        UNCERTAIN  # To name a disease is not to treat it.
    )

    claim, at = matching(claims.entities, pairs.entities)
    stated = reading.relations[at, relation[claim]]
    best = last_of_each(claim, stated)
    best = best[stated[best] >= FAINTEST]
    claim, at = claim[best], at[best]
    subject[claim], object_[claim] = pairs.subject[at], pairs.object[at]
    sentence[claim], assertion[claim] = mentions.sentence[pairs.subject[at]], reading.assertions[at].argmax(1)

    # An aim is often answered by a sentence that names only the subject: "It reduced the damage."
    doubted = np.flatnonzero(assertion == UNCERTAIN)
    claim, at = matching(mentions.entity[subject[doubted]], mentions.entity[documents.marked])
    claim, mention = doubted[claim], documents.marked[at]
    cues = documents.cues_around(mention)
    answers = (mentions.sentence[mention] > sentence[claim]) & (cues != UNCERTAIN)
    answers &= tells_an_outcome(documents, mention, relation[claim] + 1)
    last = np.flatnonzero(answers)[last_of_each(claim[answers], mention[answers])]
    subject[claim[last]], sentence[claim[last]] = mention[last], mentions.sentence[mention[last]]
    assertion[claim[last]] = cues[last]
    return Claims(Pairs(mentions, subject, object_), relation, score, assertion, sentence)
