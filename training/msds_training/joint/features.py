"""What the document-level classifier knows of a claim: what the sentences say, and where the two concepts stand."""

from typing import NamedTuple

import numpy as np

from msds_spark.arrays import Ints
from msds_spark.supervise.assertion import ASSERTED, NEGATED
from msds_training.joint.documents import KINDS, Documents


class Reading(NamedTuple):
    """These are the encoder's probabilities for each pair within a sentence, without the class for no relation."""

    relations: np.ndarray
    assertions: np.ndarray


def claim_features(documents: Documents, reading: Reading) -> np.ndarray:
    mentions, pairs, claims, index = documents.mentions, documents.pairs, documents.claims, documents.index
    last = greatest(mentions.document, index, int(mentions.document.max()) + 1)[mentions.document]
    is_title, is_ending = index == 0, index >= last - 1

    claim, size, scores = documents.claim_of(pairs), len(claims), reading.relations
    weights = (
        1,
        reading.assertions[:, ASSERTED],
        reading.assertions[:, NEGATED],
        is_title[pairs.subject],
        is_ending[pairs.subject],
    )
    together, total = np.bincount(claim, minlength=size), _total(claim, scores, size)
    of_entity = _entity_features(documents, reading, is_title, is_ending, index / np.maximum(last, 1))
    of_document = greatest(mentions.document[pairs.subject], scores, int(mentions.document.max()) + 1)
    return np.column_stack(
        [
            *(greatest(claim, (scores.T * weight).T, size) for weight in weights),
            np.log1p(total),
            total / np.maximum(together, 1)[:, None],
            np.log1p(together),
            np.log1p(np.abs(index[claims.subject] - index[claims.object])),
            of_document[mentions.document[claims.subject]],
            *(of_entity[mentions.entity[side]] for side in (claims.subject, claims.object)),
            np.eye(len(KINDS))[documents.kind[claims.subject]] + np.eye(len(KINDS))[documents.kind[claims.object]],
            mentions.knowledge.is_drug[mentions.concept[claims.subject]],
            documents.share_of_mentions(documents.is_among_harms)[claims.object],
        ]
    ).astype(np.float32)


def _entity_features(
    documents: Documents, reading: Reading, is_title: np.ndarray, is_ending: np.ndarray, place: np.ndarray
) -> np.ndarray:
    mentions, pairs, marked = documents.mentions, documents.pairs, documents.marked
    entity, size = mentions.entity[marked], int(mentions.entity.max()) + 1
    count = np.bincount(entity, minlength=size)
    side = np.zeros(size, np.int64)  # An entity's rivals are the other subjects, or objects, of its document.
    side[entity] = 2 * mentions.document[marked] + documents.is_subject[marked]
    either = mentions.entity[np.concatenate([pairs.subject, pairs.object])]
    return np.column_stack(
        [
            greatest(either, np.tile(reading.relations, (2, 1)), size),
            np.log1p(count),
            count / np.maximum(greatest(side, count, int(side.max()) + 1)[side], 1),
            np.log1p(np.bincount(side, count > 0)[side]),
            *(greatest(entity, values[marked], size) for values in (is_title, is_ending, 1 - place)),
            *(np.bincount(entities, minlength=size) > 0 for entities in documents.narrower),
        ]
    )


def greatest(groups: Ints, values: np.ndarray, size: int) -> np.ndarray:
    found = np.zeros((size, *values.shape[1:]), np.float32)
    np.maximum.at(found, groups, values.astype(np.float32))
    return found


def _total(groups: Ints, values: np.ndarray, size: int) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column, size) for column in values.T])
