"""Scoring a model from raw abstracts, against the relations that people have found in them."""

from typing import Any

import numpy as np
import pyarrow as pa

from msds_spark.errors import UserError
from msds_spark.lake.labeled import read_labeled
from msds_spark.tables import ASSERTED, LABELED_DOCUMENTS
from msds_training.abstracts import gold_triples
from msds_training.joint.documents import CHEMICAL_TYPES, OBJECT_TYPES
from msds_training.text import Extractor, scored

FACT = ["doc_id", "subject_id", "relation", "object_id"]


def evaluate_abstracts(extractor: Extractor, name: str, split: str) -> dict[str, Any]:
    """Compare asserted facts by their ids. Only facts about a chemical and a disease are counted as wrong."""
    rows, knowledge = read_labeled(extractor.lake, name, split, kind=LABELED_DOCUMENTS), extractor.knowledge
    covers = dict(zip(rows["doc_id"].to_pylist(), rows["covers"].to_pylist(), strict=True))
    labelled = set().union(*covers.values())
    if not (relations := sorted(labelled.intersection(extractor.predictor.classes))):
        raise UserError(f"the set {name} labels {', '.join(sorted(labelled))}, which this model does not know")
    gold, found = _facts(gold_triples(rows, knowledge)), set()
    for mentions in extractor.mentions(rows):
        verdicts = scored(extractor.predictor, mentions).verdicts
        verdicts = verdicts.filter(np.array(verdicts["verdict"]) == ASSERTED)
        subject, object_ = (knowledge.ids.first(verdicts[column]) for column in ("subject_id", "object_id"))
        is_covered = knowledge.has_types(CHEMICAL_TYPES, subject) & ~knowledge.is_generic[subject]
        is_covered &= (
            knowledge.has_types(" ".join(OBJECT_TYPES.values()).split(), object_) & ~knowledge.is_generic[object_]
        )
        found |= _facts(verdicts) & gold | {
            one for one in _facts(verdicts.filter(is_covered)) if one[2] in covers[one[0]]
        }

    def metrics(*wanted: str) -> dict[str, float]:
        right, given, true = (sum(fact[2] in wanted for fact in facts) for facts in (found & gold, found, gold))
        return {
            "f1": 2 * right / max(1, given + true),
            "precision": right / max(1, given),
            "recall": right / max(1, true),
        }

    return metrics(*relations) | ({"classes": {one: metrics(one) for one in relations}} if relations[1:] else {})


def _facts(rows: pa.RecordBatch) -> set[tuple[str, ...]]:
    return set(zip(*rows.select(FACT).to_pydict().values(), strict=True))
