"""The mentions in a batch of sentences, and the ordered pairs of them within a sentence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, expand, flatten, replace_two_spans, row_hashes, run_starts, to_numpy
from msds_spark.supervise.indexing import Indexing
from msds_spark.supervise.knowledge import ROLES, Knowledge, pack

SENTENCE_COLUMNS = ["doc_id", "source", "sentence_index", "text", "mentions"]
# Pairs grow with the square of the mentions, and each holds a copy of its sentence.
MOST_MENTIONS, MOST_CHARACTERS = 200, 10_000
PAIR_BYTES_AT_ONCE = 400 << 20
# A placebo has the MeSH types of a treatment, and a model that sees masks cannot tell it from one.
NEVER_CANDIDATES = {"D010919": "Placebos"}


class MentionBatch:
    """A batch holds mentions as parallel arrays in sentence order, without concepts that the vocabulary lacks."""

    def __init__(self, sentences: pa.RecordBatch, knowledge: Knowledge) -> None:
        self.sentences, self.knowledge = sentences, knowledge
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
        self.found, _, self.is_crowded = _sizes(sentences)
        self.in_vocabulary = np.bincount(sentence[kept], minlength=len(sentences))
        kept = kept[~self.is_crowded[sentence[kept]]]
        self.sentence, self.concept = sentence[kept], concept[kept]
        self.start, self.end, self.preferred = start[kept], end[kept], preferred[kept]

    @staticmethod
    def in_groups(sentences: pa.RecordBatch, knowledge: Knowledge) -> Iterator[MentionBatch]:
        """Split the sentences into groups that are small enough for their pairs to fit in memory.

        A document stays in one group, unless its pairs alone would not fit.
        """
        mentions, characters, is_crowded = _sizes(sentences)
        total, document = np.cumsum(mentions**2 * (characters + 100) * ~is_crowded), _documents(sentences)
        at_start = total[np.searchsorted(document, document)]
        group = at_start // PAIR_BYTES_AT_ONCE + ((total - at_start) // PAIR_BYTES_AT_ONCE << 32)
        for at in filter(len, np.split(np.arange(len(sentences)), np.flatnonzero(np.diff(group)) + 1)):
            yield MentionBatch(sentences if len(at) == len(sentences) else sentences.take(at), knowledge)

    @cached_property
    def document(self) -> Ints:
        """Number each mention's document."""
        return _documents(self.sentences)[self.sentence]

    @cached_property
    def entity(self) -> Ints:
        """Give the mentions of one concept in one document the same number. Numbers rise with the document."""
        return np.unique(pack(self.document, self.concept), return_inverse=True)[1]

    @cached_property
    def indexing(self) -> Indexing:
        return Indexing(self.sentences)

    @cached_property
    def heading_sets(self) -> np.ndarray:
        """Return a bit mask of the qualifier sets with which each mention's concept is indexed in its article."""
        return self.indexing.sets_of(self.sentence, self.knowledge.descriptor[self.concept])

    @cached_property
    def nearby_sets(self) -> np.ndarray:
        """Return `heading_sets`, extended with the qualifier sets of each concept's broader descriptors."""
        (mention, descriptor), sets = self.knowledge.broader(self.concept), self.heading_sets.copy()
        np.bitwise_or.at(sets, mention, self.indexing.sets_of(self.sentence[mention], descriptor))
        return sets

    def counts_by_document(self, of_sentence: np.ndarray) -> pa.RecordBatch:
        """Sum the per-sentence counts by document, into the columns `doc_id` and `counts`."""
        starts = run_starts(self.sentences["doc_id"])
        sums = np.add.reduceat(of_sentence.astype(np.int32), starts, dtype=np.int32)
        counts = pa.FixedSizeListArray.from_arrays(sums.ravel(), sums.shape[1])
        return pa.record_batch({"doc_id": self.sentences["doc_id"].take(starts), "counts": counts})

    def suit(self, role: str) -> Bools:
        return self.preferred & self.knowledge.suits(role, self.concept)

    def pairs(self, may_be_subject: Bools, may_be_object: Bools) -> Pairs:
        """Make the pairs whose spans are disjoint, in either order."""
        subjects, objects = np.flatnonzero(may_be_subject), np.flatnonzero(may_be_object)
        edges = np.searchsorted(self.sentence[objects], np.arange(len(self.sentences) + 1))
        left, right = expand(edges[self.sentence[subjects]], edges[self.sentence[subjects] + 1])
        subject, object_ = subjects[left], objects[right]
        disjoint = (self.end[subject] <= self.start[object_]) | (self.end[object_] <= self.start[subject])
        return Pairs(self, subject[disjoint], object_[disjoint])

    def candidates(self) -> Pairs:
        """Make the pairs that a model should score."""
        allowed = ~self.knowledge.has_types(NEVER_CANDIDATES, self.concept)
        pairs = self.pairs(self.suit("subject") & allowed, self.suit("object") & allowed)
        return pairs.only(pairs.type_valid & ~pairs.same_concept)


def _documents(sentences: pa.RecordBatch) -> Ints:
    return np.searchsorted(run_starts(sentences["doc_id"]), np.arange(len(sentences)), "right") - 1


def _sizes(sentences: pa.RecordBatch) -> tuple[Ints, Ints, Bools]:
    """Count each sentence's mentions and characters, and tell whether it has too many of either to be paired."""
    mentions = to_numpy(pc.list_value_length(sentences["mentions"])).astype(np.int64)
    characters = to_numpy(pc.binary_length(sentences["text"]))
    return mentions, characters, (mentions > MOST_MENTIONS) | (characters > MOST_CHARACTERS)


@dataclass(frozen=True)
class Pairs:
    mentions: MentionBatch
    subject: Ints
    object: Ints

    def __len__(self) -> int:
        return len(self.subject)

    def only(self, which: Ints | Bools) -> Pairs:
        return Pairs(self.mentions, self.subject[which], self.object[which])

    @property
    def concepts(self) -> tuple[Ints, Ints]:
        return self.mentions.concept[self.subject], self.mentions.concept[self.object]

    @property
    def entities(self) -> Ints:
        """Give the pairs of two concepts in one document the same number."""
        return pack(self.mentions.entity[self.subject], self.mentions.entity[self.object])

    @property
    def is_preferred(self) -> Bools:
        return self.mentions.preferred[self.subject] & self.mentions.preferred[self.object]

    @cached_property
    def type_valid(self) -> Bools:
        """Tell whether both mentions are preferred and the Semantic Network allows the relation between their types."""
        return self.mentions.knowledge.is_type_valid(*self.concepts) & self.is_preferred

    @property
    def known(self) -> Bools:
        return self.mentions.knowledge.is_known(*self.concepts)

    @property
    def same_concept(self) -> Bools:
        return np.equal(*self.concepts)

    @property
    def nearest(self) -> Bools:
        """Tell whether each pair is the closest one in its sentence with the same two concepts."""
        start, end = self.mentions.start, self.mentions.end
        gap = np.maximum(start[self.object] - end[self.subject], start[self.subject] - end[self.object])
        keys = np.stack([*self.concepts, self.mentions.sentence[self.subject]])
        order = np.lexsort([gap, *keys])
        is_nearest = np.zeros(len(self), bool)
        is_nearest[order] = np.diff(keys[:, order], prepend=-1).any(axis=0)
        return is_nearest

    def masked(self, words: tuple[str, str] = ("SUBJECT", "OBJECT")) -> pa.Array:
        """Return each pair's sentence with its two mentions replaced by `words`."""
        mentions = self.mentions
        is_reversed = mentions.start[self.subject] > mentions.start[self.object]
        first, second = np.where(is_reversed, [self.object, self.subject], [self.subject, self.object])
        edges = np.column_stack([edge[at] for at in (first, second) for edge in (mentions.start, mentions.end)])
        texts = mentions.sentences["text"].take(mentions.sentence[self.subject])
        chosen = np.column_stack([is_reversed, ~is_reversed]).astype(np.int64)
        return replace_two_spans(texts, np.maximum.accumulate(edges, axis=1), words, chosen)

    def groups(self, are_joined: Callable[[pa.Array], Bools]) -> np.ndarray:
        """Give an id to each run of two or more coordinated subjects that share an object. Other pairs get 0."""
        order = np.lexsort([self.mentions.start[self.subject], self.object])
        pairs = self.only(order)
        after = np.flatnonzero(np.diff(pairs.object) == 0) + 1
        neighbours = Pairs(self.mentions, pairs.subject[after - 1], pairs.subject[after])
        opens = np.ones(len(self), bool)
        opens[after] = neighbours.same_concept | ~are_joined(neighbours.masked(("SUBJECT", "SUBJECT")))
        run = np.cumsum(opens) - 1
        groups = np.zeros(len(self), np.uint64)
        groups[order] = np.where(np.bincount(run)[run] > 1, pairs.only(opens).hashes()[run] | np.uint64(1), 0)
        return groups

    def hashes(self) -> np.ndarray:
        """Hash each pair's document, sentence and offsets."""
        mentions = self.mentions
        places = mentions.sentences.select(["doc_id", "sentence_index"]).take(mentions.sentence[self.subject])
        for role, at in zip(ROLES, (self.subject, self.object), strict=True):
            places = places.append_column(role, pa.array(mentions.start[at]))
        return row_hashes(places)

    def columns(self) -> dict[str, pa.Array]:
        """Describe the pairs with the columns of `examples`."""
        mentions = self.mentions
        rows = mentions.sentences.select(SENTENCE_COLUMNS[:-1]).take(mentions.sentence[self.subject])
        columns = {"sentence" if name == "text" else name: rows[name] for name in rows.schema.names}
        for role, at in zip(ROLES, (self.subject, self.object), strict=True):
            columns[f"{role}_id"] = mentions.knowledge.ids.ids.take(mentions.concept[at])
            columns[f"{role}_start"] = pa.array(mentions.start[at])
            columns[f"{role}_end"] = pa.array(mentions.end[at])
            columns[f"{role}_type"] = mentions.knowledge.type_name(role, mentions.concept[at])
        return columns
