"""Abbreviations take their meaning from their document, as in 'congestive heart failure (CHF)'."""

from typing import NamedTuple

import numpy as np

from msds_spark.annotate import roles
from msds_spark.annotate.batch import Batch, Candidates, equal_pairs, is_at, same_span
from msds_spark.annotate.lexicon import Lexicon
from msds_spark.annotate.short_forms import NOT_NAMES, short_forms_after, short_forms_before
from msds_spark.annotate.traits import key_hash
from msds_spark.annotate.trie import Trie
from msds_spark.arrays import Bools, Ints, is_among

_NOT_NAME_KEYS = np.array(list(map(key_hash, NOT_NAMES)))


class Definitions(NamedTuple):
    """Parallel arrays of token positions: the short form's span, and then the long form's."""

    first: Ints
    stop: Ints
    long_first: Ints
    long_stop: Ints

    def take(self, which: Ints) -> Definitions:
        return Definitions(*(column[which] for column in self))


def expand_abbreviations(batch: Batch, lexicon: Lexicon, found: Candidates) -> Candidates:
    """Give each short form the concepts of its long form, in place of any from the vocabulary."""
    disorders, drugs = (found.take(is_kind[found.concept]) for is_kind in (lexicon.is_disorder, lexicon.is_drug))
    spans = [*short_forms_after(batch, found, Candidates.join([disorders, drugs]), drugs), *short_forms_before(batch)]
    defined = Definitions(*np.searchsorted(batch.tokens.start, np.array(spans, np.int64).reshape(-1, 4).T))
    defined = defined.take(np.argsort(defined.first, kind="stable"))
    definition, meanings = _meanings(batch, lexicon, defined, found)

    is_explained = np.bincount(definition, minlength=len(spans)) > 0
    in_force = np.flatnonzero(is_explained | ~_is_unmistakable(batch, defined, found))
    first, stop, which = _uses(batch, defined.take(in_force))
    use, meaning = equal_pairs(in_force[which], definition)

    use_stop = np.zeros(batch.size, np.int32)
    use_stop[first] = stop
    return Candidates.join(
        [
            found.take(use_stop[found.first] < found.stop),
            meanings.take(meaning).at(first[use], stop[use]),
            _by_initials(batch, disorders, use_stop),
        ]
    )


def _meanings(batch: Batch, lexicon: Lexicon, defined: Definitions, found: Candidates) -> tuple[Ints, Candidates]:
    """Choose the mention that each long form is, and return its candidates, each with its definition's number.

    That is the shortest mention that covers the long form. Failing one, it is the longest disorder or drug that the
    long form ends in, if the words before it only narrow it: 'metastatic colorectal cancer (mCRC)'.
    """
    found = found.take(is_at(found.stop, defined.long_stop))
    definition, which = equal_pairs(defined.long_stop, found.stop)
    found, long_first = found.take(which), defined.long_first[definition]
    is_head = batch.count(roles.PREPOSITION | roles.CONJUNCTION | roles.COMMA, long_first, found.first) == 0
    is_formulated = lexicon.is_drug[found.concept] & batch.has(found.first - 1, roles.FORMULATION)
    spare = long_first - found.first
    fits = (spare >= 0) | (is_head & (lexicon.is_disorder[found.concept] | is_formulated))

    misfit = np.where(spare >= 0, spare, batch.size - spare)
    least = np.full(len(defined.first), np.iinfo(np.int64).max)
    np.minimum.at(least, definition[fits], misfit[fits])
    chosen = fits & (misfit == least[definition])
    return definition[chosen], found.take(chosen)


def _is_unmistakable(batch: Batch, defined: Definitions, found: Candidates) -> Bools:
    """A term of four letters or more seldom has two senses, so it keeps its own if its long form is unknown."""
    is_long = batch.tokens.end[defined.stop - 1] - batch.tokens.start[defined.first] >= 4
    return is_long & same_span(defined.first, defined.stop, found)


def _uses(batch: Batch, defined: Definitions) -> tuple[Ints, Ints, Ints]:
    """Find each use of a short form in its document, as (first, stop, definition). The first definition counts."""
    tokens, casing, documents = batch.tokens, batch.traits.casing, batch.document_of_text
    symbols = casing.take(tokens.word)
    trie = Trie(symbols, defined.first, defined.stop, batch.document(defined.first), documents[-1] + 1)
    opens = is_among(casing, symbols[defined.first])
    first, stop, node = trie.find_words(tokens, symbols, opens.take(tokens.word), documents)
    nodes, definition = np.unique(trie.node_of, return_index=True)
    return first, stop, definition[np.searchsorted(nodes, node)]


def _by_initials(batch: Batch, disorders: Candidates, use_stop: np.ndarray) -> Candidates:
    """An acronym that is never defined stands for a disorder with those initials in the same document."""
    traits, names = batch.traits, disorders.take(disorders.stop - disorders.first > 1)
    initials = batch.sums(traits.initial, names.first, names.stop)
    may_fit = is_among(traits.letters, initials) & ~is_among(traits.key, _NOT_NAME_KEYS)
    acronym = batch.having(roles.ACRONYM)
    acronym = acronym[batch.read(may_fit, acronym) & (use_stop[acronym] == 0)]
    acronym = acronym[batch.are_whole_words(acronym, acronym + 1)]
    letters = batch.read(traits.letters, acronym)
    use, name = equal_pairs(batch.document(acronym) << 32 | letters, batch.document(names.first) << 32 | initials)
    return names.take(name).at(acronym[use], acronym[use] + 1)
