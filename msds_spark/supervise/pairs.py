"""The mentions in a batch of sentences, and the ordered pairs of them within a sentence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from msds_spark.arrays import Bools, Ints, expand, flatten, to_numpy
from msds_spark.supervise.indexing import Indexing, pmid_numbers
from msds_spark.supervise.knowledge import ROLES, Knowledge


class Mentions:
    """Parallel arrays, in order of sentence. Mentions of concepts that the vocabulary lacks are left out."""

    def __init__(self, sentences: pa.RecordBatch, knowledge: Knowledge) -> None:
        self.sentences = sentences
        self.knowledge = knowledge
        sentence, mentions = flatten(sentences["mentions"])
        concept = knowledge.ids.first(mentions.field("concept_id"))
        start, end, preferred = (to_numpy(mentions.field(name)) for name in ("start", "end", "preferred"))
        kept = np.flatnonzero(concept >= 0)
        if knowledge.ids.ids.take(concept[kept]) != mentions.field("concept_id").take(kept):
            # A retired CUI and the one that replaced it, on one span, have become the same mention.
            kept = kept[np.argsort(~preferred[kept], kind="stable")]
            kept = np.sort(
                kept[np.unique(np.stack([sentence, start, end, concept])[:, kept], axis=1, return_index=True)[1]]
            )
        self.found = len(mentions)
        self.sentence, self.concept = sentence[kept], concept[kept]
        self.start, self.end, self.preferred = start[kept], end[kept], preferred[kept]

    def heading_sets(self, indexing: Indexing) -> np.ndarray:
        """A bit for each qualifier set under which the mention's article is indexed with its concept."""
        pmids = pmid_numbers(self.sentences["doc_id"])[self.sentence]
        return indexing.sets_of(pmids, self.knowledge.descriptor[self.concept])

    def suit(self, role: str) -> Bools:
        return self.preferred & self.knowledge.suits(role, self.concept)

    def pairs(self, may_be_subject: Bools, may_be_object: Bools) -> "Pairs":
        """Pairs whose spans are disjoint, in either order."""
        subjects, objects = np.flatnonzero(may_be_subject), np.flatnonzero(may_be_object)
        edges = np.searchsorted(self.sentence[objects], np.arange(len(self.sentences) + 1))
        left, right = expand(edges[self.sentence[subjects]], edges[self.sentence[subjects] + 1])
        subject, object_ = subjects[left], objects[right]
        disjoint = (self.end[subject] <= self.start[object_]) | (self.end[object_] <= self.start[subject])
        return Pairs(self, subject[disjoint], object_[disjoint])


@dataclass(frozen=True)
class Pairs:
    mentions: Mentions
    subject: Ints
    object: Ints

    @cached_property
    def is_type_valid(self) -> Bools:
        """Both mentions are preferred, and the Semantic Network allows the relation between their types."""
        mentions = self.mentions
        valid = mentions.knowledge.is_type_valid(mentions.concept[self.subject], mentions.concept[self.object])
        return valid & mentions.preferred[self.subject] & mentions.preferred[self.object]

    def columns(self, wanted: Bools) -> dict[str, pa.Array]:
        """Some of the pairs, under the names that they have in `examples`."""
        mentions = self.mentions
        rows = mentions.sentences.drop_columns("mentions").take(mentions.sentence[self.subject[wanted]])
        columns = {"sentence" if name == "text" else name: rows[name] for name in rows.schema.names}
        for role, at in zip(ROLES, (self.subject[wanted], self.object[wanted]), strict=True):
            columns[f"{role}_id"] = mentions.knowledge.ids.ids.take(mentions.concept[at])
            columns[f"{role}_start"] = pa.array(mentions.start[at])
            columns[f"{role}_end"] = pa.array(mentions.end[at])
            columns[f"{role}_type"] = mentions.knowledge.type_name(role, mentions.concept[at])
        return columns
