"""Settling what a whole document says of two concepts, from what its sentences say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Ints, expand
from msds_spark.supervise.assertion import UNCERTAIN
from msds_spark.supervise.knowledge import ROLES
from msds_spark.supervise.pairs import Pairs
from msds_spark.tables import ASSERTIONS, STATED


class Scored(NamedTuple):
    predictions: pa.RecordBatch
    verdicts: pa.RecordBatch


class Statements(NamedTuple):
    """This is what a model makes of pairs of mentions that share a sentence."""

    pairs: Pairs
    scores: np.ndarray
    """There is a row for each pair, and a column for each relation."""
    assertion: Ints


class Claims(NamedTuple):
    """These are the relations that documents are about. The rest says what to show if no sentence states one."""

    pairs: Pairs
    """Each is a mention of the subject and one of the object, which need not share a sentence."""
    relation: Ints
    score: np.ndarray
    assertion: Ints
    sentence: Ints


def settle(statements: Statements, relations: Sequence[str], claims: Claims | None = None) -> Scored:
    """Without `claims`, a document is about whatever one of its sentences states."""
    names, (pairs, scores, assertion) = pa.array(relations), statements
    described = {
        "relation": names.take(scores.argmax(1)),
        "score": scores.max(1),
        "assertion": pa.array(ASSERTIONS).take(assertion),
    }
    return Scored(
        pa.record_batch(pairs.columns() | described), _verdicts(statements, claims or _stated(statements), names)
    )


def last_of_each(groups: Ints, *keys: np.ndarray) -> Ints:
    """Return the position of each group's greatest row. The first key counts most."""
    order = np.lexsort([*reversed(keys), groups])
    return order[np.diff(groups[order], append=-1) != 0]


def matching(keys: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Return the positions of each key and each of the others that equals it."""
    order = np.argsort(others, kind="stable")
    left, at = expand(*(np.searchsorted(others[order], keys, side) for side in ("left", "right")))
    return left, order[at]


def _stated(statements: Statements) -> Claims:
    pairs, scores, assertion = statements
    row, relation = np.nonzero(scores >= STATED)
    groups = np.unique(pairs.entities[row], return_inverse=True)[1] * scores.shape[1] + relation
    best = last_of_each(groups, scores[row, relation])
    row, relation = row[best], relation[best]
    return Claims(
        pairs.only(row), relation, scores[row, relation], assertion[row], pairs.mentions.sentence[pairs.subject[row]]
    )


def _verdicts(statements: Statements, claims: Claims, names: pa.Array) -> pa.RecordBatch:
    """The last sentence that is sure of a claim decides it, so a conclusion overrules the aim and the background."""
    pairs, mentions = statements.pairs, statements.pairs.mentions
    claim, row = matching(claims.pairs.entities, pairs.entities)
    score = statements.scores[row, claims.relation[claim]]
    # Sentences that only doubt a claim give way to whatever else the document says of it.
    counts = (score >= STATED) & ((statements.assertion[row] != UNCERTAIN) | (claims.assertion[claim] == UNCERTAIN))
    claim, row, score = claim[counts], row[counts], score[counts]
    assertion, sentence = statements.assertion[row], mentions.sentence[pairs.subject[row]]

    verdict, shown = claims.assertion.copy(), claims.sentence.copy()
    deciding = last_of_each(claim, assertion != UNCERTAIN, sentence, score)
    verdict[claim[deciding]] = assertion[deciding]
    agrees = assertion == verdict[claim]
    best = last_of_each(claim, agrees, score)
    shown[claim[best]] = sentence[best]
    stating = np.unique(np.stack([claim, sentence])[:, agrees], axis=1)[0]

    rows = mentions.sentences.take(shown)
    columns = {name: rows[name] for name in ("doc_id", "source", "sentence_index")} | {
        "sentence": rows["text"],
        "relation": names.take(claims.relation),
        "verdict": pa.array(ASSERTIONS).take(verdict),
        "score": claims.score.astype(np.float32),
        "sentences": np.bincount(stating, minlength=len(verdict)).astype(np.int32),
    }
    for role in ROLES:
        mention = getattr(claims.pairs, role).copy()
        mention[claim[best]] = getattr(pairs, role)[row[best]]
        columns[f"{role}_id"] = mentions.knowledge.ids.ids.take(mentions.concept[mention])
        for edge in "start", "end":
            columns[f"{role}_{edge}"] = pa.array(
                getattr(mentions, edge)[mention], mask=mentions.sentence[mention] != shown
            )
    return pa.record_batch(columns)
