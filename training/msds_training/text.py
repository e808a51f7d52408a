"""Extracting relations from a string, without Spark."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.base import Lake
from msds_spark.lake.vocabulary import read_knowledge, read_terms, semnet_relations, valid_types
from msds_spark.supervise.assertion import MASKS, assertions
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.pairs import SENTENCE_COLUMNS, MentionBatch
from msds_spark.supervise.verdicts import Scored, Statements, settle
from msds_spark.tables import STATED
from msds_training.hardware import Hardware
from msds_training.predictor import Predictor


class Relation(NamedTuple):
    subject: str
    relation: str
    object: str
    score: float
    subject_id: str
    object_id: str
    sentence: str


class Extractor:
    def __init__(
        self, model: str | Path, lake: str | None = None, like: str | None = None, hardware: Hardware | None = None
    ) -> None:
        """Load the model, and the vocabulary of `lake`, which defaults to the lake that the model was trained on."""
        self._predictor = Predictor(model, hardware)
        reader = open_lake(str(lake or self._predictor.description["trained_on"].get("lake") or "lake"))
        self._knowledge = knowledge_for(self._predictor, reader, like)
        self._annotator = BuiltinAnnotator(read_terms(reader))

    def __call__(self, text: str, least_score: float = STATED) -> list[Relation]:
        """Find the relations, in the order of the text."""
        text = " ".join(text.encode(errors="replace").decode().split())  # a command line can hold any bytes
        document = {"doc_id": [""], "source": [""], "title": [""], "abstract": [text]}
        sentences, _ = annotate_documents(pa.record_batch(document), self._annotator)
        found = []
        for mentions in MentionBatch.in_groups(sentences.select(SENTENCE_COLUMNS), self._knowledge):
            for row in (
                scored(self._predictor, mentions).predictions.filter(pc.field("score") >= least_score).to_pylist()
            ):
                subject, object_ = (row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]] for role in ROLES)
                found.append(Relation(subject, row["relation"], object_, *map(row.get, Relation._fields[3:])))
        return found


def knowledge_for(predictor: Predictor, lake: Lake, like: str | None) -> Knowledge:
    """Read the knowledge that selects candidates: pairs whose types suit the model's relations, or `like` if given."""
    wanted = [like] if like else predictor.classes[1:]
    if not like and (known := semnet_relations(lake)) and set(wanted).isdisjoint(known):
        raise UserError(
            f"{lake.root}: its Semantic Network does not say which types {', '.join(wanted)} holds between; "
            "name a relation like it with --like, such as treats or interacts_with"
        )
    predictor.check_types((kind for pair in valid_types(lake, wanted) for kind in pair), f"{lake.root}/semnet")
    return read_knowledge(lake, wanted)


def scored(predictor: Predictor, mentions: MentionBatch) -> Scored:
    """Score the candidate pairs of whole documents."""
    pairs = mentions.candidates()
    scores = predictor.probabilities(pa.record_batch(pairs.columns()))[:, 1:]
    return settle(Statements(pairs, scores, assertions(pairs.masked(MASKS))), predictor.classes[1:])
