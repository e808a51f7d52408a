"""The concepts of a batch of documents that can take part in a relation, and the pairs of them."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, expand, is_among, to_numpy
from msds_spark.supervise.assertion import MASKS, assertions
from msds_spark.supervise.knowledge import pack
from msds_spark.supervise.pairs import MentionBatch, Pairs
from msds_spark.supervise.verdicts import matching
from msds_training.joint.modifiers import is_given, is_modifier
from msds_training.joint.sentences import CAUSES, CLASSES, DIAGNOSES, NONE, PREVENTS, TREATS, masked

# A concept has the first kind that one of its semantic types gives it.
SUBJECT_TYPES = {
    "drug": "T200",  # and any concept that is marked as a drug
    "microbe": "T004 T005 T007",
    "protein": "T114 T116 T125 T126 T129",
    "chemical": "T103 T104 T109 T110 T111 T115 T118 T119 T120 T121 T127 T130 T131 T195 T196 T197",
    "therapy": "T061",
    "test": "T060",
}
OBJECT_TYPES = {
    "toxicity": "T037",
    "tumor": "T191",
    "disease": "T019 T020 T047 T048 T049 T190",
    "symptom": "T033 T046 T184",
}
KINDS = [*OBJECT_TYPES, *SUBJECT_TYPES]
SUBSTANCES = [KINDS.index(kind) for kind in ("drug", "protein", "chemical")]
HORMONE, BIOGENIC_AMINES = "T125", "D001679"
CHEMICAL_TYPES = f"{SUBJECT_TYPES['drug']} {SUBJECT_TYPES['chemical']}".split()
# The Semantic Network is not used here, since it does not let a drug cause a symptom.
ALLOWED = np.zeros((len(KINDS), len(CLASSES)), bool)
ALLOWED[:, [NONE, TREATS, PREVENTS, CAUSES]] = True
ALLOWED[KINDS.index("test"), CAUSES] = False
# A protein that is given as a medicine is a drug.
ALLOWED[[KINDS.index(kind) for kind in ("microbe", "protein", "test")], TREATS:CAUSES] = False
ALLOWED[KINDS.index("test"), DIAGNOSES] = True
# A long note has thousands of pairs of concepts, and only those near each other can be related.
MOST_SENTENCES_APART = 12
ADVERSE_EVENTS = (
    r"\b(?:side[- ]effect|adverse (?:drug )?(?:event|effect|reaction|experience)|toxicit|dose-limiting|tolerated"
    r"|grades? ?(?:[≥>]=? ?)?(?:[1-4]|i+\b|iv\b))"
)


def roles_of(mentions: MentionBatch) -> tuple[Ints, Bools, Bools]:
    """Return each mention's kind, whether it can be a subject, and whether it can be an object."""
    knowledge = mentions.knowledge
    types = [knowledge.has_types(some.split(), mentions.concept) for some in (OBJECT_TYPES | SUBJECT_TYPES).values()]
    types[KINDS.index("drug")] |= knowledge.is_drug[mentions.concept]
    kind = np.argmax(types, axis=0)
    takes_part = np.any(types, axis=0) & mentions.preferred & ~knowledge.is_generic[mentions.concept]
    substances = np.flatnonzero(takes_part & np.isin(kind, SUBSTANCES))
    takes_part[substances] = ~is_modifier(mentions, substances)
    # Like a protein, the body's own substance may cause a disease, but it is no treatment.
    kind[_is_of_the_body(mentions, substances, ~takes_part[substances])] = KINDS.index("protein")
    return kind, takes_part & (kind >= len(OBJECT_TYPES)), takes_part & (kind < len(OBJECT_TYPES))


def _is_of_the_body(mentions: MentionBatch, substances: Ints, modifies: Bools) -> Bools:
    """Find the substances that a document measures and never gives, unless they are only ever medicines."""
    knowledge, entity = mentions.knowledge, mentions.entity
    measured = substances[is_among(entity[substances], entity[substances[modifies]])]
    concept = mentions.concept[measured]
    is_messenger = knowledge.has_types([HORMONE], concept) | knowledge.is_under(BIOGENIC_AMINES, concept)
    measured = measured[is_messenger | ~knowledge.is_drug[concept]]
    return is_among(entity, np.setdiff1d(entity[measured], entity[measured[is_given(mentions, measured)]]))


class Documents:
    """An entity is a concept in one document. Arrays about mentions have a row for each of `mentions`."""

    def __init__(self, mentions: MentionBatch) -> None:
        self.mentions, (self.kind, *roles) = mentions, roles_of(mentions)
        has_both = np.all([is_among(mentions.document, mentions.document[role]) for role in roles], axis=0)
        self.is_subject, self.is_object = (role & has_both for role in roles)
        marked = np.flatnonzero(self.is_subject | self.is_object)
        self.marked: Ints = marked[np.lexsort([mentions.start[marked], mentions.sentence[marked]])]
        """These are the mentions that take part, in the order of the text."""
        self.pairs = mentions.pairs(self.is_subject, self.is_object)

    def beside(self, which: Ints) -> Ints:
        """Return the marked mentions of the sentences that have any of these."""
        return self.marked[is_among(self.mentions.sentence[self.marked], self.mentions.sentence[which])]

    def texts(self, marked: Ints) -> list[str]:
        """Mask these mentions, and return the sentences that have any."""
        mentions = self.mentions
        sentences, first = np.unique(mentions.sentence[marked], return_index=True)
        kinds = [KINDS[kind] for kind in self.kind[marked].tolist()]
        spans = list(zip(mentions.start[marked].tolist(), mentions.end[marked].tolist(), kinds, strict=True))
        edges, texts = [*first.tolist(), len(marked)], mentions.sentences["text"].take(sentences).to_pylist()
        return [masked(text, spans[slice(*edge)]) for text, edge in zip(texts, pairwise(edges), strict=True)]

    @cached_property
    def is_among_harms(self) -> Bools:
        """Tell whether each mention's sentence speaks of adverse events."""
        is_found = pc.match_substring_regex(self.mentions.sentences["text"], ADVERSE_EVENTS, ignore_case=True)
        return to_numpy(is_found)[self.mentions.sentence]

    @cached_property
    def index(self) -> Ints:
        """Number each mention's sentence within its document. The title is 0."""
        return to_numpy(self.mentions.sentences["sentence_index"])[self.mentions.sentence]

    def share_of_mentions(self, holds: Bools) -> np.ndarray:
        """Return, for each mention, the share of its entity's mentions of which this holds."""
        entity = self.mentions.entity
        counts = (np.bincount(entity[self.marked], one, len(entity)) for one in (holds[self.marked], None))
        return (next(counts) / np.maximum(next(counts), 1))[entity]

    def cues_around(self, which: Ints) -> Ints:
        """Apply the cue rules to single mentions, as though the other concept were at the far end of the sentence."""
        mentions, rows, (subject, object_) = self.mentions, [], MASKS
        for at, text in zip(which, mentions.sentences["text"].take(mentions.sentence[which]).to_pylist(), strict=True):
            before, after = text[: mentions.start[at]], text[mentions.end[at] :]
            is_subject = self.is_subject[at]
            rows.append(f"{before}{subject}{after} {object_}" if is_subject else f"{subject} {before}{object_}{after}")
        return assertions(pa.array(rows, pa.string()))

    @cached_property
    def claims(self) -> Pairs:
        """Return each pair of entities once, by the two mentions that are nearest each other."""
        mentions, objects = self.mentions, np.flatnonzero(self.is_object)
        subjects = np.flatnonzero(self.is_subject)
        place = pack(mentions.document, mentions.sentence + MOST_SENTENCES_APART)
        left, right = expand(
            np.searchsorted(place[objects], place[subjects] - MOST_SENTENCES_APART),
            np.searchsorted(place[objects], place[subjects] + MOST_SENTENCES_APART, "right"),
        )
        pairs = Pairs(mentions, subjects[left], objects[right])
        order = np.lexsort([np.abs(place[pairs.subject] - place[pairs.object]), pairs.entities])
        return pairs.only(order[np.diff(pairs.entities[order], prepend=-1) != 0])

    def claim_of(self, pairs: Pairs) -> Ints:
        return np.searchsorted(self.claims.entities, pairs.entities)

    @cached_property
    def narrower(self) -> tuple[Ints, Ints]:
        """List each entity that is a kind of another in its document, as (the narrower, the broader)."""
        mentions, knowledge = self.mentions, self.mentions.knowledge
        first = self.marked[np.unique(mentions.entity[self.marked], return_index=True)[1]]
        position, above = knowledge.ancestors(mentions.concept[first])
        own = pack(mentions.document[first], knowledge.descriptor[mentions.concept[first]] + 1)
        below, at = matching(pack(mentions.document[first[position]], above + 1), own)
        narrow, broad = mentions.entity[first[position[below]]], mentions.entity[first[at]]
        return narrow[narrow != broad], broad[narrow != broad]

    def broader_claims(self, claims: Ints) -> tuple[Ints, Ints]:
        """List each claim that differs from one of these by a broader subject or object, as (this one, that one)."""
        narrow, broad = self.narrower
        subject, object_ = (self.mentions.entity[side[claims]] for side in (self.claims.subject, self.claims.object))
        (by_subject, above_subject), (by_object, above_object) = matching(subject, narrow), matching(object_, narrow)
        wanted = pack(broad[above_subject], object_[by_subject]), pack(subject[by_object], broad[above_object])
        at, found = matching(np.concatenate(wanted), self.claims.entities)
        return claims[np.concatenate([by_subject, by_object])[at]], found

    def allowed(self, pairs: Pairs) -> Bools:
        return ALLOWED[self.kind[pairs.subject]]
