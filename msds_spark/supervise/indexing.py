"""Matching articles' MeSH indexing against a recipe's qualifier sets."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, flatten, hashes, is_drawn, look_up, run_starts, to_numpy
from msds_spark.supervise.conditions import all_hold
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.recipe import MOST_QUALIFIER_SETS, Recipe

MAJOR = np.uint32(1 << MOST_QUALIFIER_SETS)
SAMPLE_SEED = 1 << 41  # this is far from the seeds that split off development sets
DESCRIPTOR_BITS = 20
INDEXING = pa.schema({"article_sets": pa.int64(), "descriptor_sets": pa.binary()})
"""These columns carry an article's indexing through the join with its sentences."""


def qualifier_names(headings: pa.ListArray) -> pa.ListArray:
    """List the qualifiers of each article, under any of its headings."""
    article, heading = flatten(headings)
    owner, qualifier = flatten(heading.field("qualifiers"))
    offsets = np.searchsorted(article[owner], np.arange(len(headings) + 1))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), qualifier.field("name"))


def is_read(recipe: Recipe, doc_ids: pa.Array, qualifiers: pa.ListArray) -> Bools:
    """Tell which articles the recipe reads, from the names of each one's qualifiers."""
    article, names = flatten(qualifiers)
    found = _or_at(len(doc_ids), article, _bits(names, recipe))
    bits = {name: 1 << at for at, name in enumerate(recipe.qualifiers)}
    wanted, drawn = np.full(len(doc_ids), not recipe.reads), cache(lambda: hashes(doc_ids))
    for reading in recipe.reads:
        held = all_hold(reading.article, lambda name: found & bits[name] > 0, len(doc_ids))
        wanted |= held if reading.rate == 1 else held & is_drawn(drawn(), reading.rate, SAMPLE_SEED)
    return wanted


def descriptor_numbers(knowledge: Knowledge, terms: pa.Table) -> dict[str, int]:
    """Map descriptor ids and lower-case terms to descriptor numbers. The terms include a heading's former names."""
    terms = terms.sort_by([("preferred", "ascending"), ("concept_id", "descending")]).combine_chunks()
    by_id = {ui: number for number, ui in enumerate(knowledge.descriptor_id.dictionary.to_pylist())}
    concept = knowledge.ids.first(terms["concept_id"].combine_chunks())
    descriptor = np.append(knowledge.descriptor, -1)[concept]
    names = pc.utf8_lower(terms["term"]).filter(descriptor >= 0).to_pylist()
    return dict(zip(names, descriptor[descriptor >= 0].tolist(), strict=True)) | by_id


def encode_indexing(articles: pa.RecordBatch, recipe: Recipe, descriptors: Mapping[str, int]) -> pa.RecordBatch:
    """Return `doc_id` and the columns of INDEXING for each article that the recipe reads."""
    wanted = is_read(recipe, articles["doc_id"], qualifier_names(articles["headings"]))
    articles = articles if wanted.all() else articles.filter(wanted)
    article, heading = flatten(articles["headings"])
    owner, qualifier = flatten(heading.field("qualifiers"))
    bits = _or_at(len(heading), owner, _bits(qualifier.field("name"), recipe))
    is_major = _or_at(len(heading), owner, to_numpy(qualifier.field("major"))) | to_numpy(heading.field("major"))
    useful = np.flatnonzero(bits)
    descriptor = look_up(heading.field("descriptor_id").take(useful), descriptors, -1)
    # Older files and MEDLINE text give no ids, and MeSH retires some.
    by_name = descriptor < 0
    descriptor[by_name] = look_up(pc.utf8_lower(heading.field("name").take(useful[by_name])), descriptors, -1)
    useful, descriptor = useful[descriptor >= 0], descriptor[descriptor >= 0]

    entries = descriptor << 32 | (bits | is_major * MAJOR)[useful]
    offsets = np.searchsorted(article[useful], np.arange(len(articles) + 1)).astype(np.int32) * entries.itemsize
    packed = pa.Array.from_buffers(pa.binary(), len(articles), [None, pa.py_buffer(offsets), pa.py_buffer(entries)])
    return pa.record_batch(
        [articles["doc_id"], _or_at(len(articles), article, bits), packed], ["doc_id", *INDEXING.names]
    )


class Indexing:
    """This looks up the qualifier sets of each sentence's article. The sentences must have the columns of INDEXING."""

    def __init__(self, sentences: pa.RecordBatch) -> None:
        starts = run_starts(sentences["doc_id"])
        self._article = np.searchsorted(starts, np.arange(len(sentences)), "right") - 1
        self._article_sets = to_numpy(sentences["article_sets"])
        packed = sentences["descriptor_sets"].take(starts)
        entries = np.frombuffer(b"".join(packed.to_pylist()), np.int64)
        article = np.repeat(np.arange(len(starts)), to_numpy(pc.binary_length(packed)) // entries.itemsize)
        # A final sentinel key is larger than all others, so that a search never runs off the end.
        keys = np.append(article << DESCRIPTOR_BITS | entries >> 32, np.iinfo(np.int64).max)
        self._keys, at = np.unique(keys, return_inverse=True)
        self._sets = _or_at(len(self._keys), at[:-1], entries & 0xFFFFFFFF)

    def article_sets(self, sentence: Ints) -> np.ndarray:
        """Return a bit mask of the qualifier sets that the sentence's article has under any descriptor."""
        return self._article_sets[sentence]

    def sets_of(self, sentence: Ints, descriptors: Ints) -> np.ndarray:
        """Return a bit mask of the qualifier sets that the article has under this descriptor, with `MAJOR`."""
        keys = self._article[sentence] << DESCRIPTOR_BITS | descriptors
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._sets[at], 0)


def _bits(qualifiers: pa.Array, recipe: Recipe) -> Ints:
    """Return, for each qualifier, a bit mask of the recipe's qualifier sets that contain it."""
    sets = list(recipe.qualifiers.values())
    bits = {name: sum(1 << at for at, names in enumerate(sets) if name in names) for name in set().union(*sets)}
    return look_up(qualifiers, bits, 0)


def _or_at(size: int, places: Ints, bits: np.ndarray) -> np.ndarray:
    found = np.zeros(size, np.uint32)
    np.bitwise_or.at(found, places, bits.astype(np.uint32))
    return found
