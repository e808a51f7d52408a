"""Extracting relations from a string, without Spark."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.arrays import Bools
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.base import Lake
from msds_spark.lake.vocabulary import (
    read_knowledge,
    read_knowledge_with_tree,
    read_terms,
    semnet_relations,
    valid_types,
)
from msds_spark.supervise.assertion import MASKS, assertions
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.pairs import MentionBatch
from msds_spark.supervise.verdicts import Scored, Statements, settle
from msds_spark.tables import STATED
from msds_training.abstracts import annotated
from msds_training.hardware import Hardware
from msds_training.joint.documents import roles_of
from msds_training.joint.modifiers import is_modifier
from msds_training.predictor import Predictor


class Relation(NamedTuple):
    subject: str
    relation: str
    object: str
    score: float
    subject_id: str
    object_id: str
    sentence: str
    assertion: str
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int


class Extractor:
    def __init__(
        self, model: str | Path, lake: str | None = None, like: str | None = None, hardware: Hardware | None = None
    ) -> None:
        """Load the model, and the vocabulary of `lake`, which defaults to the lake that the model was trained on."""
        self.predictor = Predictor(model, hardware)
        self.lake = open_lake(str(lake or self.predictor.description["trained_on"].get("lake") or "lake"))
        self.knowledge = knowledge_for(self.predictor, self.lake, like)
        self._annotator = BuiltinAnnotator(read_terms(self.lake))

    def __call__(self, text: str, least_score: float = STATED) -> list[Relation]:
        """Find the relations, in the order of the text. Those that it denies or doubts are among them."""
        found = []
        for mentions in self.mentions(_document(text)):
            for row in scored(self.predictor, mentions).predictions.to_pylist():
                if row["score"] >= least_score:
                    names = {role: row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]] for role in ROLES}
                    found.append(Relation(*map((row | names).get, Relation._fields)))
        return found

    def mentions(self, documents: pa.Table) -> list[MentionBatch]:
        """Annotate rows of `doc_id`, `title` and `abstract`."""
        batches = annotated(documents, self._annotator).to_batches()
        return [mentions for batch in batches for mentions in MentionBatch.in_groups(batch, self.knowledge)]

    def why_no_pairs(self, text: str) -> list[str]:
        """Say which concepts the text has, and what part each could play."""
        lines = []
        for mentions in self.mentions(_document(text)):
            suits = _roles(self.predictor, mentions)
            for at in mentions.preferred.nonzero()[0]:
                concept, sentence = mentions.concept[at], mentions.sentences["text"][mentions.sentence[at]].as_py()
                roles = " or ".join(role for role, suited in zip(ROLES, suits, strict=True) if suited[at])
                kind = self.knowledge.type_name("subject", mentions.concept[[at]])[0].as_py() or "no type"
                part = f"can be the {roles}" if roles else _why_no_role(self.predictor, mentions, at)
                name = sentence[mentions.start[at] : mentions.end[at]]
                lines.append(f"{name} ({self.knowledge.ids.ids[concept]}, {kind}) {part}")
            lines += ["A sentence is too long or too crowded to be read."] * bool(mentions.is_crowded.any())
        return lines


def knowledge_for(predictor: Predictor, lake: Lake, like: str | None) -> Knowledge:
    """Read the knowledge that selects candidates: pairs whose types suit the model's relations, or `like` if given."""
    if _is_joint(predictor):
        if like:
            raise UserError("--like is for a model of pairs; this one chooses its own candidates")
        return read_knowledge_with_tree(lake)
    wanted = [like] if like else predictor.classes[1:]
    if not like and (known := semnet_relations(lake)) and set(wanted).isdisjoint(known):
        raise UserError(
            f"{lake.root}: its Semantic Network does not say which types {', '.join(wanted)} holds between; "
            "name a relation like it with --like, such as treats or interacts_with"
        )
    predictor.check_types((kind for pair in valid_types(lake, wanted) for kind in pair), f"{lake.root}/semnet")
    return read_knowledge(lake, wanted)


def scored(predictor: Predictor, mentions: MentionBatch) -> Scored:
    """Score the candidate pairs of whole documents. A model of pairs leaves the assertion to the cue rules."""
    if _is_joint(predictor):
        with predictor.hardware.autocast():
            return predictor.model.scored(mentions)  # type: ignore[operator]
    pairs = mentions.candidates()
    scores = predictor.probabilities(pa.record_batch(pairs.columns()))[:, 1:]
    return settle(Statements(pairs, scores, assertions(pairs.masked(MASKS))), predictor.classes[1:])


def _is_joint(predictor: Predictor) -> bool:
    return bool(predictor.description["model"] == "joint")


def _roles(predictor: Predictor, mentions: MentionBatch) -> tuple[Bools, ...]:
    return roles_of(mentions)[1:] if _is_joint(predictor) else tuple(map(mentions.suit, ROLES))


def _why_no_role(predictor: Predictor, mentions: MentionBatch, at: int) -> str:
    if _is_joint(predictor) and mentions.knowledge.is_generic[mentions.concept[at]]:
        return "is too general"
    if _is_joint(predictor) and is_modifier(mentions, np.array([at]))[0]:
        return "only modifies another word, such as a level or a receptor"
    return "has no type that suits"


def _document(text: str) -> pa.Table:
    text = " ".join(text.encode(errors="replace").decode().split())  # a command line can hold any bytes
    return pa.table({"doc_id": [""], "title": [""], "abstract": [text]})
