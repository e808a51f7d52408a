"""What articles' MeSH indexing says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, flatten, look_up, to_numpy
from msds_spark.supervise.knowledge import Knowledge

QualifierSets = Sequence[frozenset[str]]
DESCRIPTOR_BITS = 20


def has_qualifiers(headings: pa.ListArray, needed: QualifierSets) -> Bools:
    """Which articles have a qualifier from each of the sets."""
    article, heading = flatten(headings)
    found = np.zeros(len(headings), np.int64)
    np.bitwise_or.at(found, article, _sets_of(heading, needed))
    return found == (1 << len(needed)) - 1


def descriptor_numbers(knowledge: Knowledge, terms: pa.Table) -> dict[str, int]:
    """By id, and by name in lower case. A heading's old name stays on as a term, so all of MeSH's terms count."""
    terms = terms.sort_by([("preferred", "ascending"), ("concept_id", "descending")]).combine_chunks()
    by_id = {ui: number for number, ui in enumerate(knowledge.descriptor_id.dictionary.to_pylist())}
    concept = knowledge.ids.first(terms["concept_id"].combine_chunks())
    descriptor = np.append(knowledge.descriptor, -1)[concept]
    names = pc.utf8_lower(terms["term"]).filter(descriptor >= 0).to_pylist()
    return dict(zip(names, descriptor[descriptor >= 0].tolist(), strict=True)) | by_id


@dataclass(frozen=True)
class Indexing:
    """For some articles, which of a recipe's qualifier sets each descriptor has. It takes about 30 bytes an article."""

    pmids: Ints
    keys: Ints
    """A PMID and a descriptor's number, packed and sorted."""
    sets: np.ndarray
    """For each key, a bit for each set."""

    @staticmethod
    def of(articles: pa.RecordBatch, sets: QualifierSets, descriptors: Mapping[str, int]) -> "Indexing":
        pmids = pmid_numbers(articles["doc_id"])
        article, heading = flatten(articles["headings"])
        bits = _sets_of(heading, sets)
        article, heading, bits = article[bits > 0], heading.filter(bits > 0), bits[bits > 0]
        descriptor = look_up(heading.field("descriptor_id"), descriptors, -1)
        # Older files and MEDLINE text give no ids, and MeSH retires some.
        by_name = descriptor < 0
        descriptor[by_name] = look_up(pc.utf8_lower(heading.field("name").filter(by_name)), descriptors, -1)
        found = descriptor >= 0
        return Indexing(pmids, (pmids[article] << DESCRIPTOR_BITS | descriptor)[found], bits[found].astype(np.uint16))

    @staticmethod
    def join(parts: Iterable["Indexing"]) -> "Indexing":
        # The last key is above all others, so that a search always lands on one.
        top = np.array([np.iinfo(np.int64).max])
        every = [*parts, Indexing(top, top, np.zeros(1, np.uint16))]
        keys, at = np.unique(np.concatenate([part.keys for part in every]), return_inverse=True)
        sets = np.zeros(len(keys), np.uint16)
        np.bitwise_or.at(sets, at, np.concatenate([part.sets for part in every]))
        return Indexing(np.sort(np.concatenate([part.pmids for part in every])), keys, sets)

    def covers(self, pmids: Ints) -> Bools:
        return self.pmids[np.searchsorted(self.pmids, pmids)] == pmids

    def sets_of(self, pmids: Ints, descriptors: Ints) -> np.ndarray:
        keys = pmids << DESCRIPTOR_BITS | descriptors
        at = np.searchsorted(self.keys, keys)
        return np.where(self.keys[at] == keys, self.sets[at], 0)


def pmid_numbers(doc_ids: pa.Array) -> Ints:
    return to_numpy(doc_ids.cast(pa.int64()))


def _sets_of(headings: pa.StructArray, sets: QualifierSets) -> Ints:
    """For each heading, a bit for each set that has one of its qualifiers."""
    bits = {name: sum(1 << at for at, names in enumerate(sets) if name in names) for name in frozenset().union(*sets)}
    heading, qualifier = flatten(headings.field("qualifiers"))
    found = np.zeros(len(headings), np.int64)
    np.bitwise_or.at(found, heading, look_up(qualifier.field("name"), bits, 0))
    return found
