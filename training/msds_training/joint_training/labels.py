"""What MeSH indexing, a recipe's examples, and people's labels say about documents and their sentences."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pyarrow as pa

from msds_spark.annotate.labels import LABEL
from msds_spark.annotate.sentences import split_abstract
from msds_spark.arrays import Bools, flatten, hashes, is_among, is_drawn, look_up, row_hashes, to_numpy
from msds_spark.supervise.assertion import ASSERTED, CONTRAINDICATED, MASKS, UNCERTAIN, assertions
from msds_spark.supervise.recipe import Recipe
from msds_spark.tables import ASSERTIONS
from msds_training.joint.documents import CHEMICAL_TYPES, KINDS, Documents
from msds_training.joint.sentences import CAUSES, CLASSES, DIAGNOSES, LABELLED, NONE, PREVENTS, TREATS
from msds_training.joint.wording import gives_a_finding, worded

INDEXING = Recipe.model_construct(
    reads=[],
    qualifiers={
        "use": ["therapeutic use", "administration & dosage"],
        "harm": ["adverse effects", "toxicity", "poisoning"],
        "technique": ["methods", "instrumentation", "diagnostic use"],
        "barred": ["contraindications"],
        "therapy": ["therapy", "diet therapy", "drug therapy", "radiotherapy", "rehabilitation", "surgery"],
        "prevention": ["prevention & control"],
        "induced": ["chemically induced"],
        "etiology": ["etiology"],
        "infection": ["microbiology", "virology", "parasitology"],
        "diagnosis": ["diagnosis", "diagnostic imaging", "radiography", "radionuclide imaging", "ultrasonography"],
    },
)
BITS = {name: 1 << at for at, name in enumerate(INDEXING.qualifiers)}
UNINDEXED = 0.4
"""This is the chance that indexers or curators leave out a relation that a sentence states."""
UNSTATED = 0.3
"""These are the odds that a sentence names both halves of its article's relation and does not state it."""
MISWORDED = 0.1
"""This is how likely a rule of wording is to hold for another class, against its own."""
PLACE = ["doc_id", "sentence_index", "subject_start", "object_start"]
AIMS = ("AIM", "OBJECTIVE", "PURPOSE", "GOAL")
METHODS = re.compile("METHOD|DESIGN|SETTING|PATIENTS|PARTICIPANT|SUBJECTS|INTERVENTION|MEASURE|CRITERIA")
RESULTS = re.compile("RESULT|FINDING")
SHARE_OF_DOUBTS = 0.3


def by_indexing(documents: Documents) -> np.ndarray:
    """Label each claim by its article's MeSH headings. The sentences must have the columns of `encode_indexing`."""
    mentions, claims = documents.mentions, documents.claims

    def indexed(sets: np.ndarray, *names: str) -> Bools:
        return sets & sum(BITS[name] for name in names) > 0

    subject, object_, near_object = (
        mentions.nearby_sets[claims.subject],
        mentions.heading_sets[claims.object],
        mentions.nearby_sets[claims.object],
    )
    is_microbe, is_procedure = (documents.kind[claims.subject] == KINDS.index(kind) for kind in ("microbe", "therapy"))
    is_used = indexed(subject, "use") | (is_procedure & indexed(subject, "technique"))
    is_harmful, is_treated = indexed(subject, "harm"), indexed(near_object, "therapy", "prevention")
    certain, possible = np.zeros((2, len(claims), len(CLASSES)), bool)
    certain[:, TREATS] = is_used & is_treated
    certain[:, PREVENTS] = is_used & indexed(near_object, "prevention")
    certain[:, CAUSES] = (
        (is_harmful & indexed(near_object, "induced") & ~is_procedure)
        | (is_harmful & indexed(object_, "etiology") & is_procedure)
        | (is_microbe & indexed(object_, "infection"))
    )
    certain[:, DIAGNOSES] = indexed(subject, "technique") & indexed(near_object, "diagnosis")
    possible[:, TREATS] = possible[:, PREVENTS] = (is_treated & ~is_harmful) | (
        is_used & indexed(near_object, "induced") & ~is_harmful
    )
    possible[:, CAUSES] = (is_harmful & ~is_treated) | (indexed(near_object, "induced") & ~is_used) | is_microbe
    possible[:, DIAGNOSES] = indexed(near_object, "diagnosis")
    possible[:, NONE] = True
    certain &= documents.allowed(claims)
    labels = np.where(certain.any(1, keepdims=True), certain, possible & documents.allowed(claims)).astype(np.float32)
    labels[_is_adverse_event(documents) & (labels[:, NONE] == 1)] = [UNSTATED, 0, 0, 1, 0]
    return labels


def _is_adverse_event(documents: Documents) -> Bools:
    """Indexers seldom record a trial's list of adverse events, which are those of the drug in its title."""
    subject, object_, in_title = documents.claims.subject, documents.claims.object, documents.index == 0
    is_topic, kind = documents.share_of_mentions(in_title) > 0, documents.kind
    is_listed = (documents.share_of_mentions(documents.is_among_harms) > 0.5) & (kind != KINDS.index("tumor"))
    return (is_topic & (kind == KINDS.index("drug")))[subject] & (is_listed & ~is_topic)[object_]


def by_people(documents: Documents, triples: pa.RecordBatch, relations: Collection[str]) -> np.ndarray:
    """Label each claim by a set that lists all of these relations between each document's chemicals and diseases."""
    claims, labels = documents.claims, np.ones((len(documents.claims), len(CLASSES)), np.float32)
    keys = row_hashes(pa.record_batch(claims.columns()).select(["doc_id", "subject_id", "object_id"]))
    is_chemical = documents.mentions.knowledge.has_types(CHEMICAL_TYPES, claims.concepts[0])
    covered = [CLASSES.index(relation) for relation in relations] + [PREVENTS] * ("treats" in relations)
    labels[is_chemical] = ~np.isin(np.arange(len(CLASSES)), covered)
    given = _flags(keys, triples.select(["doc_id", "subject_id", "object_id"]), triples["relation"])
    return np.where(given.any(1, keepdims=True), given, labels).astype(np.float32)


def labelled_sentences(
    documents: Documents,
    claim_labels: np.ndarray,
    examples: pa.RecordBatch | None = None,
    plans: Bools | None = None,
    is_curated: bool = False,
) -> pa.Table:
    """Label the pairs within sentences.

    `plans` marks the sentences that state an aim or a method. `is_curated` says that people gave the claims' labels.
    """
    mentions, pairs, marked = documents.mentions, documents.pairs, documents.beside(documents.pairs.subject)
    relation = _pair_labels(documents, claim_labels, examples)
    cues = assertions(pairs.masked(MASKS))
    assertion = np.eye(len(ASSERTIONS), dtype=np.float32)[cues]
    # The cues miss many doubts, so without one it is the words for a result that tell.
    is_plain, is_cause = cues == ASSERTED, relation[:, CAUSES] >= relation[:, TREATS]
    is_title = documents.index[pairs.subject] == 0
    has_finding = gives_a_finding(documents, is_cause, is_title)
    has_finding |= is_curated & (relation[:, NONE] < 1)  # People label only what a document finds.
    assertion[is_plain, ASSERTED] = np.where(has_finding, 1, np.where(is_title, MISWORDED, UNSTATED))[is_plain]
    assertion[is_plain, UNCERTAIN] = np.where(has_finding, MISWORDED, 1)[is_plain]
    assertion[(relation[:, NONE] == 1) & is_plain & (has_finding | is_cause)] = 1
    if plans is not None:
        is_plan = plans[mentions.sentence[pairs.subject]] & (relation[:, CAUSES] <= relation[:, TREATS])
        assertion[is_plain & is_plan] = np.eye(len(ASSERTIONS))[UNCERTAIN]
    if examples is not None:
        assertion[mentions.heading_sets[pairs.subject] & BITS["barred"] > 0, CONTRAINDICATED] = 1

    ordinal = np.zeros(len(mentions.concept), np.int32)
    ordinal[marked] = np.arange(len(marked)) - np.searchsorted(mentions.sentence[marked], mentions.sentence[marked])
    labels = (pa.FixedSizeListArray.from_arrays(each.ravel(), each.shape[1]) for each in (relation, assertion))
    rows = pa.StructArray.from_arrays(
        [ordinal[pairs.subject], ordinal[pairs.object], *labels], fields=LABELLED.field("pairs").type.value_type
    )
    edges = np.append(np.unique(mentions.sentence[pairs.subject], return_index=True)[1], len(pairs))
    return pa.table([documents.texts(marked), pa.ListArray.from_arrays(edges.astype(np.int32), rows)], schema=LABELLED)


def informative(sentences: pa.Table) -> pa.Table:
    """Keep the sentences in which some pair is taken to have a relation, and some of those that deny or doubt one."""
    sentence, pairs = flatten(sentences["pairs"].combine_chunks())
    is_related = to_numpy(pairs.field("relation").flatten())[NONE :: len(CLASSES)] < 1
    is_doubted = to_numpy(pairs.field("assertion").flatten())[ASSERTED :: len(ASSERTIONS)] == 0
    is_doubted &= is_drawn(hashes(sentences["text"].combine_chunks()), SHARE_OF_DOUBTS)[sentence]
    return sentences.take(np.unique(sentence[is_related | is_doubted]))


def states_a_plan(sentences: pa.RecordBatch, articles: pa.RecordBatch | pa.Table) -> Bools:
    """Find the sentences of methods sections, and the last one of an aim. Any before it give the background."""
    plans: defaultdict[str, str] = defaultdict(str)
    for doc_id, abstract in zip(
        articles["doc_id"].to_pylist(), articles["abstract"].fill_null("").to_pylist(), strict=True
    ):
        for label, after in pairwise(LABEL.finditer(abstract)):
            name, section = label[0].upper(), abstract[label.end() : after.start()]
            if name.startswith(AIMS):
                plans[doc_id] += "".join(split_abstract(section)[-1:])
            elif METHODS.search(name) and not RESULTS.search(name):
                plans[doc_id] += section
    rows = zip(sentences["doc_id"].to_pylist(), sentences["text"].to_pylist(), strict=True)
    return np.array([text in plans.get(doc_id, "") for doc_id, text in rows], bool)


def _pair_labels(documents: Documents, claim_labels: np.ndarray, examples: pa.RecordBatch | None) -> np.ndarray:
    pairs, of_claim = documents.pairs, _with_broader(documents, claim_labels)[documents.claim_of(documents.pairs)]
    labels = np.maximum(of_claim, UNINDEXED * of_claim[:, [NONE]])
    labels[:, NONE] = np.maximum(labels[:, NONE], UNSTATED)
    if examples is not None:
        keys = row_hashes(pa.record_batch(pairs.columns()).select(PLACE))
        stated, denied = (
            _flags(keys, rows.select(PLACE), rows["relation"])
            for rows in (examples.filter(to_numpy(examples["label"]) == label) for label in (1, 0))
        )
        labels[denied & (of_claim == 0)] /= 2
        stated &= documents.allowed(pairs)
        is_clear = stated[:, PREVENTS:].any(1)
        # The examples of `treats` include prevention, and take in any sentence that names both halves.
        stated[:, TREATS] &= ~is_clear
        labels[is_clear] = stated[is_clear]
        is_treatment = stated[:, TREATS] & (of_claim[:, NONE] == 1)
        labels[is_treatment] = np.array([UNSTATED, 1, 1, 0, 0], np.float32)
    by_wording = worded(documents)
    is_worded = by_wording.any(1)
    labels[_is_bystander(documents, by_wording) & (labels[:, NONE] == 1), 1:] *= UNSTATED
    labels[is_worded] = np.where(by_wording, 1, MISWORDED * labels)[is_worded]
    return (labels * documents.allowed(pairs)).astype(np.float32)


def _is_bystander(documents: Documents, by_wording: Bools) -> Bools:
    """Find the pairs for which no rule of wording holds, in the sentences where one holds for another pair."""
    sentence, is_worded = documents.mentions.sentence[documents.pairs.subject], by_wording[:, 1:].any(1)
    return is_among(sentence, sentence[is_worded]) & ~is_worded


def _with_broader(documents: Documents, labels: np.ndarray) -> np.ndarray:
    """Only the narrowest concept is indexed, but a sentence may state the same relation of a broader one."""
    labels, (narrow, broad) = labels.copy(), documents.broader_claims(np.flatnonzero(labels[:, NONE] == 0))
    np.maximum.at(labels, broad, labels[narrow])
    return labels


def _flags(keys: np.ndarray, rows: pa.RecordBatch, relations: pa.Array) -> Bools:
    """Tell, for each key and class, whether a row with that hash has that relation."""
    classes, hashed = look_up(relations, {name: at for at, name in enumerate(CLASSES)}, NONE), row_hashes(rows)
    return np.stack([is_among(keys, hashed[classes == at]) & (at != NONE) for at in range(len(CLASSES))], axis=1)
