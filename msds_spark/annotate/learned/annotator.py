"""Learned mentions of diseases and chemicals, with the built-in annotator's for everything else."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.annotate.documents import split_documents
from msds_spark.annotate.learned.features import token_features, token_spans, word_usage
from msds_spark.annotate.learned.linker import NearestName, is_acronym, name_key, usual_concepts
from msds_spark.annotate.learned.tagger import Tagger, likely_spans, span_chances
from msds_spark.annotate.placing import place_mentions
from msds_spark.annotate.protocol import Annotator, Mentions, Row
from msds_spark.annotate.short_forms import shares_letters
from msds_spark.annotate.tokens import END_OF_TEXT, Tokens, tokenise
from msds_spark.arrays import Ints
from msds_spark.errors import UserError

KINDS = ("disease", "chemical")
DISEASE_TYPES = frozenset("T019 T020 T037 T046 T047 T048 T049 T184 T190 T191".split())
CHEMICAL_TYPES = frozenset("T109 T110 T118 T119 T121 T127 T195 T196 T197".split())
# These were chosen on development data.
LEAST_CHANCE, LEAST_SCORE, BUILTIN_BONUS, HEAD_TRUST, SIMILARITY_TO_OVERRULE = 0.01, 0.4, 0.25, 0.7, 0.85


class Span(NamedTuple):
    sentence: int
    start: int
    end: int
    kind: str


class Candidate(NamedTuple):
    span: Span
    name: str
    concept: str
    score: float


class LearnedAnnotator:
    VERSION = 1
    """Raise this with any change to learning or to tagging, so that lakes annotate again."""

    def __init__(
        self,
        builtin: Annotator,
        terms: pa.Table,
        concepts: pa.Table,
        labelled: pa.RecordBatch,
        own_ids: Collection[str] = (),
    ) -> None:
        """Learn from rows of `labeled_mentions`. `concepts` has the columns `concept_id` and `semantic_types`.

        The labellers could not know the user's own names, so the concepts in `own_ids` are always looked for.
        """
        ids, types = concepts["concept_id"].to_pylist(), concepts["semantic_types"].to_pylist()
        self._builtin, self._types = builtin, dict(zip(ids, (" ".join(sorted(own)) for own in types), strict=True))
        self._kinds = dict(zip(ids, map(_kind, types), strict=True)) | dict.fromkeys(own_ids, "own")
        names = sorted(zip(terms["term"].to_pylist(), terms["concept_id"].to_pylist(), strict=True))
        self._usage = word_usage((name, self._kinds.get(concept, "")) for name, concept in names)

        sentences, _, document, _ = split_documents(labelled)
        if not (given := list(_placed(labelled, sentences, document))):
            raise UserError("none of the labelled mentions is in the text of its abstract")
        tokens, features, _ = self._read(sentences, document)
        self._taggers, self._usual = {}, {}
        for kind in KINDS:
            if own := [(span, named) for span, named in given if span.kind == kind]:
                is_covered = np.array([kind in kinds for kinds in labelled["kinds"].to_pylist()])
                is_labelled = is_covered[document[tokens.text_of(np.arange(len(features)))]]
                first, stop = token_spans(tokens, *np.array([span[:3] for span, _ in own]).T)
                self._taggers[kind] = Tagger(features, first, stop, is_labelled)
                self._usual[kind] = usual_concepts(
                    (sentences[span.sentence][span.start : span.end], named[0])
                    for span, named in own
                    if len(named) == 1 and named[0] in self._types
                )
        # Chemicals of like name are different substances, so only diseases are linked by similarity.
        diseases = usual_concepts(one for one in names if self._kinds.get(one[1]) == "disease")
        self._nearest = NearestName(diseases | self._usual.get("disease", {}))

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        tokens, features, found = self._read(sentences, document)
        ours, rows = found.rows_by_sentence(), []
        for _, spans in groupby(self._proposed(tokens, features, found), lambda one: document[one[0].sentence]):
            candidates = [self._linked(span, chance, sentences, ours[span.sentence]) for span, chance in spans]
            rows += _with_abbreviations(_chosen([one for one in candidates if one.concept]), sentences)
        taken = Mentions.of(rows, {}).rows_by_sentence()
        for sentence, own in ours.items():
            rows += self._others(own, taken[sentence])
        return Mentions.of(sorted(rows), {})

    def _read(self, sentences: Sequence[str], document: Ints) -> tuple[Tokens, np.ndarray, Mentions]:
        tokens, found = tokenise(sentences), self._builtin.annotate(sentences, document)
        return tokens, token_features(tokens, document, found, self._types, self._usage), found

    def _proposed(self, tokens: Tokens, features: np.ndarray, found: Mentions) -> list[tuple[Span, float]]:
        """List the taggers' spans and the built-in annotator's, each with the chance that it is a mention."""
        proposed, is_word = [], tokens.codes[tokens.start] != ord(END_OF_TEXT)
        for kind, tagger in self._taggers.items():
            tags = tagger.probabilities(features)
            both = [likely_spans(tags, is_word, least) for least in (0.2, 0.5)] + [token_spans(tokens, *found[:3])]
            first, stop = np.unique(np.concatenate(both, axis=1), axis=1)
            origin = tokens.text_starts[sentence := tokens.text_of(first)]
            places = np.column_stack([sentence, tokens.start[first] - origin, tokens.end[stop - 1] - origin]).tolist()
            chances = zip(places, span_chances(tags, first, stop).tolist(), strict=True)
            proposed += [
                (Span(at, start, end, kind), chance) for (at, start, end), chance in chances if chance > LEAST_CHANCE
            ]
        return sorted(proposed)

    def _linked(self, span: Span, chance: float, sentences: Sequence[str], ours: list[Row]) -> Candidate:
        """Weigh the chance of the span by how far its link can be trusted."""
        name = sentences[span.sentence][span.start : span.end]
        if any(self._kinds.get(row[3]) == "own" and row[1] < span.end and span.start < row[2] for row in ours):
            return Candidate(span, name, "", 0)
        inside = [row for row in ours if row[4] and span.start <= row[1] and row[2] <= span.end]
        same = next((row[3] for row in inside if row[1:3] == span[1:3]), None)
        is_known, usual = self._kinds.get(same or "") == span.kind, self._usual[span.kind].get(key := name_key(name))
        if is_acronym(name) or usual or is_known or span.kind != "disease":
            # The built-in annotator knows what the document has defined an acronym as.
            concept = (same or usual) if is_acronym(name) else (usual or same)
            return Candidate(span, name, concept or "", chance + BUILTIN_BONUS * is_known)
        nearest, similarity = self._nearest(key)
        head = next((row[3] for row in reversed(inside) if self._kinds.get(row[3]) == span.kind), None)
        if head and similarity < SIMILARITY_TO_OVERRULE:
            return Candidate(span, name, head, chance * HEAD_TRUST)
        return Candidate(span, name, nearest, chance * similarity**3)

    def _others(self, ours: list[Row], taken: list[Row]) -> Iterator[Row]:
        """Keep the built-in annotator's mentions of the kinds that nobody labelled, where they are in no one's way."""
        choices = {row[1:3]: row[3] for row in ours if row[4]}
        for row in ours:
            is_free = all(row[2] <= other[1] or other[2] <= row[1] for other in taken)
            if is_free and self._kinds.get(choices[row[1:3]]) not in self._taggers:
                yield row


def _chosen(candidates: list[Candidate]) -> list[Candidate]:
    """Take one document's best candidates that do not overlap. Each use of a name has a say in all the others."""
    scores = defaultdict(list)
    for one in candidates:
        scores[one.name, one.concept].append(one.score)
    shared = [one._replace(score=(one.score + fmean(scores[one.name, one.concept])) / 2) for one in candidates]
    chosen, taken = [], set[tuple[int, int]]()
    for one in sorted(shared, key=lambda one: -one.score):
        characters = {(one.span.sentence, at) for at in range(one.span.start, one.span.end)}
        if one.score >= LEAST_SCORE and taken.isdisjoint(characters):
            chosen.append(one)
            taken |= characters
    return sorted(chosen)


def _with_abbreviations(chosen: list[Candidate], sentences: Sequence[str]) -> list[Row]:
    """An abbreviation has the concept of the long form that it first follows."""
    defined: dict[str, str] = {}
    for long, short in pairwise(chosen):
        text, end = sentences[long.span.sentence], long.span.end
        is_bracketed = long.span.sentence == short.span.sentence and text[end : short.span.start].strip() in ("(", "[")
        if is_bracketed and is_acronym(short.name) and shares_letters(short.name, long.name):
            defined.setdefault(short.name, long.concept)
    return [(*one.span[:3], defined.get(one.name, one.concept), True) for one in chosen]


def _kind(types: list[str]) -> str:
    return "disease" if DISEASE_TYPES.intersection(types) else "chemical" if CHEMICAL_TYPES.intersection(types) else ""


def _placed(labelled: pa.RecordBatch, sentences: list[str], document: Ints) -> Iterator[tuple[Span, list[str]]]:
    edges = np.searchsorted(document, np.arange(len(labelled) + 1)).tolist()
    for given, first, stop in zip(labelled["mentions"].to_pylist(), edges, edges[1:], strict=False):
        for sentence, placed in enumerate(place_mentions(given, sentences[first:stop])[0], first):
            yield from ((Span(sentence, *span, one["kind"]), one["concept_ids"]) for span, one in placed.items())
