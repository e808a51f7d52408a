"""PubTator's mentions of diseases, chemicals and genes, with the built-in annotator's for everything else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from msds_spark.annotate.placing import Given, Span, place_mentions
from msds_spark.annotate.protocol import Annotator, Mentions, Row
from msds_spark.arrays import Ints

VERSION = 1
# PubTator tags disorders and small molecules. It seldom tags a class of drugs, a vaccine or a protein as a chemical.
TAGGED_TYPES = frozenset("T019 T020 T037 T046 T047 T048 T049 T184 T190 T191 T109 T110 T118 T119 T127 T196 T197".split())
DRUG_TYPE = "T121"


@dataclass(frozen=True)
class PubTator:
    builtin: Annotator
    tagged: frozenset[str]
    """These concepts are of the kinds that PubTator tags, so its silence about one counts."""
    drugs: frozenset[str]

    @staticmethod
    def of(builtin: Annotator, concepts: pa.Table, own_ids: set[str]) -> PubTator:
        """PubTator cannot know the user's own names, so the concepts in `own_ids` are always looked for."""
        rows = list(zip(concepts["concept_id"].to_pylist(), concepts["semantic_types"].to_pylist(), strict=True))
        tagged = frozenset(one for one, types in rows if not TAGGED_TYPES.isdisjoint(types)) - own_ids
        return PubTator(builtin, tagged, frozenset(one for one, types in rows if DRUG_TYPE in types))


@dataclass(frozen=True)
class PubTatorBatch:
    """This is the annotator for one batch of documents. Those that PubTator has not read have None."""

    pubtator: PubTator
    given: Sequence[Given | None]
    counts: Counter[str] = field(default_factory=Counter)

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        ours = self.pubtator.builtin.annotate(sentences, document).rows_by_sentence()
        edges = np.searchsorted(document, np.arange(len(self.given) + 1)).tolist()
        rows: list[Row] = []
        for given, first, stop in zip(self.given, edges, edges[1:], strict=False):
            theirs, lost = place_mentions(given or [], sentences[first:stop])
            self.counts["documents_that_pubtator_lacks"] += given is None
            self.counts.update(pubtator_mentions_placed=len(given or []) - lost, pubtator_mentions_not_placed=lost)
            for at in range(first, stop):
                rows += ours[at] if given is None else sorted(self._merged(at, theirs[at - first], ours[at]))
        return Mentions.of(rows, {})

    def _merged(self, sentence: int, theirs: dict[Span, dict[str, Any]], ours: list[Row]) -> Iterator[Row]:
        linked = {span: list(mention["concept_ids"]) for span, mention in theirs.items() if mention["concept_ids"]}
        choices = {(start, end): concept for _, start, end, concept, is_preferred in ours if is_preferred}
        for row in ours:
            span, choice = row[1:3], choices[row[1:3]]
            overlapping = [other for other in theirs if other[0] < span[1] and span[0] < other[1]]
            rivals = [other for other in overlapping if other in linked]
            if span in linked:
                # PubTator takes insulin or an interferon for its gene even where it is given as a drug.
                if row[4] and theirs[span]["kind"] == "gene":
                    linked[span].insert(0 if choice in self.pubtator.drugs else len(linked[span]), choice)
            elif choice in self.pubtator.tagged:
                if overlapping and not rivals:  # PubTator found a mention here, but no id for it.
                    yield row
            elif all(span[0] <= other[0] and other[1] <= span[1] for other in rivals):
                yield row
        for span, ids in linked.items():
            yield from ((sentence, *span, concept, concept == ids[0]) for concept in dict.fromkeys(ids))
