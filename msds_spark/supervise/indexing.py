"""What articles' MeSH indexing says."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, flatten, hashes, is_drawn, look_up, to_numpy
from msds_spark.supervise.conditions import all_hold
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.recipe import MOST_QUALIFIER_SETS, Recipe

MAJOR = np.uint32(1 << MOST_QUALIFIER_SETS)
SAMPLE_SEED = 1 << 41  # far from the seeds that cut development sets
DESCRIPTOR_BITS = 20


def is_read(articles: pa.RecordBatch, recipe: Recipe) -> Bools:
    """Which articles the recipe reads. They have `doc_id`, and the names of their headings' qualifiers."""
    article, heading = flatten(articles["headings"])
    found = _or_at(len(articles), article, _sets_of(heading, recipe))
    bits = {name: 1 << at for at, name in enumerate(recipe.qualifiers)}
    return admits(recipe, lambda name: found & bits[name] > 0, articles["doc_id"])


def admits(recipe: Recipe, has_qualifier: Callable[[str], Bools], doc_ids: pa.Array) -> Bools:
    wanted, drawn = np.full(len(doc_ids), not recipe.reads), cache(lambda: hashes(doc_ids))
    for reading in recipe.reads:
        held = all_hold(reading.article, has_qualifier, len(doc_ids))
        wanted |= held if reading.rate == 1 else held & is_drawn(drawn(), reading.rate, SAMPLE_SEED)
    return wanted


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
    """For some articles, which of a recipe's qualifier sets each descriptor has."""

    pmids: Ints
    whole_sets: np.ndarray
    """For each article, a bit for each set that it has under any descriptor."""
    keys: Ints
    """A PMID and a descriptor's number, packed and sorted."""
    sets: np.ndarray
    """For each key, a bit for each set, and `MAJOR`."""

    @staticmethod
    def of(articles: pa.RecordBatch, recipe: Recipe, descriptors: Mapping[str, int]) -> "Indexing":
        pmids = pmid_numbers(articles["doc_id"])
        article, heading = flatten(articles["headings"])
        bits = _sets_of(heading, recipe)
        article, heading, bits = article[bits > 0], heading.filter(bits > 0), bits[bits > 0]
        owner, qualifier = flatten(heading.field("qualifiers"))
        is_major = _or_at(len(heading), owner, to_numpy(qualifier.field("major"))) | to_numpy(heading.field("major"))
        descriptor = look_up(heading.field("descriptor_id"), descriptors, -1)
        # Older files and MEDLINE text give no ids, and MeSH retires some.
        by_name = descriptor < 0
        descriptor[by_name] = look_up(pc.utf8_lower(heading.field("name").filter(by_name)), descriptors, -1)
        keys, found = pmids[article] << DESCRIPTOR_BITS | descriptor, descriptor >= 0
        return Indexing(pmids, _or_at(len(pmids), article, bits), keys[found], (bits | is_major * MAJOR)[found])

    @staticmethod
    def join(parts: Iterable["Indexing"]) -> "Indexing":
        # The last key is above all others, so that a search always lands on one.
        top, none = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.uint32)
        every = [vars(part).values() for part in (*parts, Indexing(top, none, top, none))]
        pmids, whole_sets, keys, sets = map(np.concatenate, zip(*every, strict=True))
        order, (keys, at) = np.argsort(pmids), np.unique(keys, return_inverse=True)
        return Indexing(pmids[order], whole_sets[order], keys, _or_at(len(keys), at, sets))

    def covers(self, pmids: Ints) -> Bools:
        return self.pmids[np.searchsorted(self.pmids, pmids)] == pmids

    def article_sets(self, pmids: Ints) -> np.ndarray:
        """Of articles that it covers."""
        return self.whole_sets[np.searchsorted(self.pmids, pmids)]

    def sets_of(self, pmids: Ints, descriptors: Ints) -> np.ndarray:
        keys = pmids << DESCRIPTOR_BITS | descriptors
        at = np.searchsorted(self.keys, keys)
        return np.where(self.keys[at] == keys, self.sets[at], 0)


def pmid_numbers(doc_ids: pa.Array) -> Ints:
    return to_numpy(doc_ids.cast(pa.int64()))


def _sets_of(headings: pa.StructArray, recipe: Recipe) -> np.ndarray:
    """For each heading, a bit for each set that has one of its qualifiers."""
    sets = list(recipe.qualifiers.values())
    bits = {name: sum(1 << at for at, names in enumerate(sets) if name in names) for name in set().union(*sets)}
    heading, qualifier = flatten(headings.field("qualifiers"))
    return _or_at(len(headings), heading, look_up(qualifier.field("name"), bits, 0))


def _or_at(size: int, places: Ints, bits: np.ndarray) -> np.ndarray:
    found = np.zeros(size, np.uint32)
    np.bitwise_or.at(found, places, bits.astype(np.uint32))
    return found
