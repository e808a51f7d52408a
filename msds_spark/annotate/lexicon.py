"""A vocabulary compiled for matching: flat arrays that are built once and sent to every worker."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.false_friends import is_stop_term, misread
from msds_spark.annotate.tokens import Tokens, tokenise
from msds_spark.annotate.traits import Traits, TraitTable
from msds_spark.annotate.trie import UNKNOWN, Trie
from msds_spark.annotate.variants import with_variants
from msds_spark.arrays import Bools, Ints, expand

TERMS_AT_ONCE = 100_000
# Up to this length, a term with capitals after its first letter is an acronym: 'AIDS', 'AChE', '5-FU'.
LONGEST_ACRONYM = 6


class Candidates(NamedTuple):
    """Concepts for the token spans `first:stop`. Among those of one span, the lowest `rank` is the likeliest."""

    first: Ints
    stop: Ints
    concept: Ints
    rank: Ints

    def take(self, which: Ints | Bools) -> "Candidates":
        return Candidates(*(column[which] for column in self))

    @staticmethod
    def join(parts: Iterable["Candidates"]) -> "Candidates":
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


class Lexicon:
    def __init__(self, terms: pa.Table) -> None:
        """`terms` has the columns `concept_id`, `term` and `preferred`."""
        forms = with_variants(terms.select(["concept_id", "term", "preferred"]).combine_chunks())
        forms = forms.filter(pc.invert(is_stop_term(forms["term"])))
        self.concept_ids = pc.unique(forms["concept_id"]).sort()
        self.traits = TraitTable()

        symbols, spelling, casing, lengths = [], [], [], []
        for offset in range(0, len(forms), TERMS_AT_ONCE):
            tokens = tokenise(forms["term"].slice(offset, TERMS_AT_ONCE).to_pylist())
            traits = self.traits.of(tokens.words)
            edges = np.searchsorted(tokens.start, tokens.text_starts)
            symbols.append(traits.symbol.take(tokens.word))
            spelling.append(_sums(traits.spelling, tokens, edges[:-1], edges[1:] - 1))
            casing.append(_sums(traits.casing, tokens, edges[:-1], edges[1:] - 1))
            lengths.append(np.diff(edges))
        self.traits.learning = False
        self.traits.clear()
        length = np.concatenate(lengths)
        stop = np.cumsum(length) - 1
        self._trie = Trie(np.concatenate(symbols), stop - length + 1, stop, np.zeros_like(stop), roots=1)

        order = np.argsort(self._trie.node_of, kind="stable")
        self._entries = np.searchsorted(self._trie.node_of[order], np.arange(self._trie.size + 1)).astype(np.int32)
        del self._trie.node_of  # only building needs it, and every worker would hold it
        self._concept = pc.index_in(forms["concept_id"], self.concept_ids).to_numpy()[order]
        self._rank = _ranks(forms)[order].astype(np.int8)
        self._spelling = np.concatenate(spelling)[order]
        self._casing = np.concatenate(casing)[order]
        self._is_acronym = _is_acronym(forms["term"])[order]

    def match(self, tokens: Tokens, traits: Traits) -> Candidates:
        """Every term that covers whole words, nested and overlapping ones too."""
        symbols = traits.symbol.take(tokens.word)
        first, stop, node = self._trie.find_words(tokens, symbols, symbols != UNKNOWN)
        meant = ~misread(tokens, traits.role, first, stop)
        first, stop, node = first[meant], stop[meant], node[meant]

        span, entry = expand(self._entries[node], self._entries[node + 1])
        same_spelling = _sums(traits.spelling, tokens, first, stop)[span] == self._spelling[entry]
        same_case = _sums(traits.casing, tokens, first, stop)[span] == self._casing[entry]
        # Three letters are too few to ignore case in either direction: 'CAT' is no cat.
        short = (tokens.end[stop - 1] - tokens.start[first] <= 3)[span]
        rank = self._rank[entry] + 8 * ~same_spelling
        found = Candidates(first[span], stop[span], self._concept[entry].astype(np.int64), rank)
        return found.take(same_case | ~(self._is_acronym[entry] | short))


def _sums(of_word: Ints, tokens: Tokens, first: Ints, stop: Ints) -> np.ndarray:
    """A hash of each span, from the hashes of its words."""
    totals = np.zeros(len(tokens.word) + 1, np.int64)
    np.cumsum(of_word.take(tokens.word), out=totals[1:])
    return (totals[stop] - totals[first]).astype(np.uint32)


def _is_acronym(terms: pa.ChunkedArray) -> Bools:
    short = pc.less_equal(pc.utf8_length(terms), LONGEST_ACRONYM)
    return pc.and_(short, pc.match_substring_regex(terms, r"^.+[A-Z0-9]")).to_numpy()


def _ranks(forms: pa.Table) -> Ints:
    """A descriptor before a supplementary concept, a term before a variant, a concept's name before its synonyms."""
    supplementary = pc.starts_with(forms["concept_id"], "C").to_numpy()
    return 4 * supplementary + 2 * forms["is_variant"].to_numpy() + ~forms["preferred"].to_numpy()
