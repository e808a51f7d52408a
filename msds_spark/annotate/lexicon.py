"""A vocabulary compiled for matching: flat arrays that are built once and sent to every worker."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msds_spark.annotate import ranks, roles
from msds_spark.annotate.bags import BagIndex, Bags, word_hashes
from msds_spark.annotate.batch import Batch, Candidates
from msds_spark.annotate.false_friends import is_stop_term
from msds_spark.annotate.tokens import tokenise
from msds_spark.annotate.traits import Traits, TraitTable
from msds_spark.annotate.trie import UNKNOWN, Trie
from msds_spark.annotate.variants import with_variants
from msds_spark.annotate.word_lists import WordLists, as_terms
from msds_spark.arrays import Bools, Ints, expand

TERMS_AT_ONCE = 100_000
# Up to this length, a term with capitals after its first letter is an acronym: 'AIDS', 'AChE', '5-FU'.
LONGEST_ACRONYM = 6
MOST_WORDS_IN_A_BAG = 7
KEY, SPELLING, CASING = range(3)
"""The columns of a span's hashes. Each is the sum of one trait of its words."""


class _Forms(NamedTuple):
    """What matching needs to know about some terms. Every array but `symbols` has one entry for each term."""

    symbols: Ints
    """The symbols of all the terms, with UNKNOWN after each term."""
    length: Ints
    hashes: NDArray[np.uint32]
    bag: Bags
    last_roles: Ints


class Lexicon:
    def __init__(self, terms: pa.Table, lists: WordLists) -> None:
        """`terms` has the columns `concept_id`, `term` and `preferred`."""
        terms = terms.select(["concept_id", "term", "preferred"]).combine_chunks()
        synonyms, false_friends = as_terms(lists, terms)
        table, own_token = _all_forms(terms, synonyms)
        self.concept_ids = pc.unique(terms["concept_id"]).sort()
        concept, rank, is_acronym = self._numbers(table), _ranks(table), _is_acronym(table["term"])

        self.traits = TraitTable()
        forms = self._read(table["term"])
        self.traits.learning = False
        spellings = self._read(false_friends["term"]).hashes[:, SPELLING]
        self._false_friends = pd.Index(self._numbers(false_friends) << 32 | spellings).unique()
        self.traits.clear()

        stop = np.cumsum(forms.length + 1) - 1
        self._trie = Trie(forms.symbols, stop - forms.length, stop, np.zeros_like(stop), roots=1)
        order = np.argsort(self._trie.node_of, kind="stable")
        self._entries = np.searchsorted(self._trie.node_of[order], np.arange(self._trie.size + 1)).astype(np.int32)
        del self._trie.node_of  # only building needs it, and every worker would hold it
        self._concept, self._rank, self._hashes = concept[order].astype(np.int32), rank[order], forms.hashes[order]
        self._own_token, self._is_acronym = own_token[order], is_acronym[order]

        self.is_disorder = self._any_term(concept, forms.last_roles & (roles.DISORDER | roles.HARM) != 0)
        is_drug_name = (forms.last_roles & roles.DRUG != 0) & (forms.length == 1)
        self.is_drug = self._any_term(concept, is_drug_name) & ~self.is_disorder
        # The words of a chemical's long name keep their order, and leaving those names out halves the index.
        longest = np.where(self.is_disorder[concept], MOST_WORDS_IN_A_BAG, 3)
        movable = (forms.length > 1) & (forms.length <= longest) & (own_token < 0) & ~is_acronym
        self.bags = BagIndex(forms.bag[movable], concept[movable], rank[movable])

    def match(self, batch: Batch) -> Candidates:
        """Find every term that covers whole words, nested and overlapping ones too."""
        tokens = batch.tokens
        symbols = batch.traits.symbol.take(tokens.word)
        first, stop, node = self._trie.find_words(tokens, symbols, symbols != UNKNOWN)
        span, entry = expand(self._entries[node], self._entries[node + 1])
        hashes = batch.sums(_spellings(batch.traits), first, stop).take(span, axis=0)
        is_related, is_respelled, has_other_case = (hashes != self._hashes.take(entry, axis=0)).T
        first, stop, concept = first[span], stop[span], self._concept[entry].astype(np.int64)
        is_acronym = self._is_acronym[entry]

        # Three letters are too few to ignore case in either direction: 'CAT' is no cat.
        wrong = has_other_case & (is_acronym | (tokens.end[stop - 1] - tokens.start[first] <= 3))
        # 'Renal' may stand for 'kidney' only before a noun.
        wrong |= is_related & ((stop - first == 1) | batch.has(stop - 1, roles.ADJECTIVE))
        wrong |= (self._false_friends.get_indexer(concept << 32 | hashes[:, SPELLING]) >= 0) & ~is_acronym

        rank = self._rank[entry] + ranks.RESPELLED * is_respelled + ranks.RELATED * is_related
        own = self._own_token[entry]
        return Candidates(first + own.clip(0), np.where(own < 0, stop, first + own + 1), concept, rank).take(~wrong)

    def _read(self, terms: pa.ChunkedArray) -> _Forms:
        none = np.empty(0, np.int64)
        parts = [_Forms(none, none, np.empty((0, 3), np.uint32), np.empty(0, np.uint64), none)]
        for offset in range(0, len(terms), TERMS_AT_ONCE):
            tokens = tokenise(terms.slice(offset, TERMS_AT_ONCE).to_pylist())
            batch = Batch(tokens, self.traits.of(tokens.words), tokens.text_starts[1:])
            first, stop, traits = batch.first_tokens[:-1], batch.first_tokens[1:] - 1, batch.traits
            hashes, bag = batch.sums(_spellings(traits), first, stop), batch.sums(word_hashes(traits), first, stop)
            symbols, last_roles = traits.symbol.take(tokens.word), batch.read(traits.roles, stop - 1)
            parts.append(_Forms(symbols, stop - first, hashes, bag, last_roles))
        return _Forms(*map(np.concatenate, zip(*parts, strict=True)))

    def _numbers(self, terms: pa.Table) -> Ints:
        return pc.index_in(terms["concept_id"], self.concept_ids).to_numpy().astype(np.int64)

    def _any_term(self, concept: Ints, holds: Bools) -> Bools:
        return np.bincount(concept[holds], minlength=len(self.concept_ids)) > 0


def _all_forms(terms: pa.Table, synonyms: pa.Table) -> tuple[pa.Table, NDArray[np.int8]]:
    """Put together the terms, their variants and the synonyms. Give each the token that its mention covers, or -1.

    Shorthand for several concepts, such as 'n/v', is listed with each concept's own letter in brackets: '[n]/v'.
    """
    forms = with_variants(terms)
    forms = forms.filter(pc.invert(is_stop_term(forms["term"])))
    own_token = np.append(np.full(len(forms), -1), pc.find_substring(synonyms["term"], "[")).astype(np.int8)
    plain, never = pc.replace_substring_regex(synonyms["term"], r"[][]", ""), pa.repeat(False, len(synonyms))
    added = pa.table([synonyms["concept_id"], plain, never, never], schema=forms.schema)
    return pa.concat_tables([forms, added]), own_token


def _spellings(traits: Traits) -> NDArray[np.uint32]:
    return np.column_stack([traits.key, traits.spelling, traits.casing]).astype(np.uint32)


def _is_acronym(terms: pa.ChunkedArray) -> Bools:
    short = pc.less_equal(pc.utf8_length(terms), LONGEST_ACRONYM)
    has_capitals = pc.and_(short, pc.match_substring_regex(terms, r"^.+[A-Z0-9]"))
    return pc.and_not(has_capitals, pc.match_substring_regex(terms, r"^.-[A-Z][a-z]{3}$")).to_numpy()  # 'L-Dopa'


def _ranks(forms: pa.Table) -> NDArray[np.int8]:
    supplementary = pc.starts_with(forms["concept_id"], "C").to_numpy()
    rank = ranks.SUPPLEMENTARY * supplementary + ranks.VARIANT * forms["is_variant"].to_numpy()
    return (rank + ranks.SYNONYM * ~forms["preferred"].to_numpy()).astype(np.int8)
