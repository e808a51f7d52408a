"""Terms as bags of words, so that a term can be found when its words are apart or in another order."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msds_spark.annotate import roles
from msds_spark.annotate.batch import Batch, Candidates, changes
from msds_spark.annotate.traits import Traits, TraitTable, key_hash
from msds_spark.annotate.trie import UNKNOWN
from msds_spark.arrays import Ints, expand

Bags = NDArray[np.uint64]
"""A bag is the sum of its words' hashes, so the bags of two stretches of text can be added."""

LONGEST_RUN = 5
_ENDS_A_RUN = roles.LINK | roles.ARTICLE | roles.COMMA | roles.OPEN | roles.CLOSE
_NEVER_AT_AN_END = roles.CONJUNCTION | roles.PREPOSITION | roles.ARTICLE
_SLASH = key_hash("/")


def word_hashes(traits: Traits) -> Bags:
    """Words such as 'of the' count for nothing, and nor does the slash of 'attention-deficit/hyperactivity'."""
    is_filler = (traits.roles & (roles.LINK | roles.ARTICLE) != 0) | (traits.key == _SLASH)
    return np.where(is_filler, 0, pd.util.hash_array(traits.symbol + 1))


class BagIndex:
    """The concepts and ranks of the terms that have each bag."""

    def __init__(self, bags: Bags, concept: Ints, rank: NDArray[np.int8]) -> None:
        order = np.argsort(bags)
        opens = np.flatnonzero(changes(bags[order].view(np.int64)))
        self._bags = pd.Index(bags[order][opens])
        self._entries = np.append(opens, len(bags)).astype(np.int32)
        self._concept, self._rank = concept[order].astype(np.int32), rank[order]

    def find(self, bags: Bags) -> tuple[Ints, Ints, Ints]:
        """Return, for each term with one of these bags, the bag's position, the concept and the rank."""
        at = self._bags.get_indexer(bags)
        known = np.flatnonzero(at >= 0)
        owner, entry = expand(self._entries[at[known]], self._entries[at[known] + 1])
        return known[owner], self._concept[entry].astype(np.int64), self._rank[entry].astype(np.int64)


class BagMatcher:
    """Makes bags from the text of one batch, and looks them up."""

    def __init__(self, batch: Batch, index: BagIndex, table: TraitTable) -> None:
        self._batch, self._index, self._table = batch, index, table
        self._hashes = word_hashes(batch.traits)
        self._is_in_terms = (batch.traits.symbol != UNKNOWN) | (batch.traits.key == _SLASH)
        self._is_in_terms &= batch.traits.roles & _ENDS_A_RUN == 0

    def of_phrase(self, phrase: str) -> np.uint64:
        return word_hashes(self._table.of(phrase.split())).sum(dtype=np.uint64)

    def of_word(self, at: Ints) -> Bags:
        return self._batch.read(self._hashes, at)

    def of_broader(self, at: Ints) -> Bags:
        """Replace each word for a tumour by 'neoplasm', and each word for harm by 'disease'."""
        return np.where(self._batch.has(at, roles.TUMOUR), self.of_phrase("neoplasm"), self.of_phrase("disease"))

    def of_span(self, first: Ints, stop: Ints) -> Bags:
        return self._batch.sums(self._hashes, first, stop)

    def runs(self, edge: Ints, step: int) -> tuple[Ints, Ints, Bags]:
        """List the runs of known words that start at each edge and grow by `step`, as (which edge, other end, bag)."""
        which, at, bags, runs = np.arange(len(edge)), edge, np.zeros(len(edge), np.uint64), []
        for _ in range(LONGEST_RUN):
            usable = np.flatnonzero(self._batch.read(self._is_in_terms, at))
            which, at = which[usable], at[usable]
            bags = bags[usable] + self.of_word(at)
            runs.append((which, at, bags))
            at = at + step
        which, at, bags = map(np.concatenate, zip(*runs, strict=True))
        return which, at, bags

    def find(self, first: Ints, stop: Ints, bags: Bags, rank: int | Ints) -> Candidates:
        """Give each span the concepts of the terms with its bag. `rank` is added to each term's own."""
        which, concept, own_rank = self._index.find(bags)
        batch, first, stop = self._batch, first[which], stop[which]
        found = Candidates(first, stop, concept, own_rank + np.broadcast_to(rank, len(bags))[which])
        is_ragged = batch.has(first, _NEVER_AT_AN_END) | batch.has(stop - 1, _NEVER_AT_AN_END)
        return found.take(batch.are_whole_words(first, stop) & ~is_ragged)
