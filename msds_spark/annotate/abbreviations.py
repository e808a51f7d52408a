"""Abbreviations that a document defines, as in 'congestive heart failure (CHF)'."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from msds_spark.annotate.lexicon import Candidates
from msds_spark.annotate.tokens import END_OF_TEXT, Tokens
from msds_spark.annotate.traits import Traits
from msds_spark.annotate.trie import Trie
from msds_spark.arrays import Ints, expand

# A short form is one word with a capital in it. It may be followed by more: '(CsA, 5 mg/kg)'.
SHORT_FORM = re.compile(r"\((?<= \()(?=[\w-]{0,9}[A-Z])(\w[\w-]{1,9})(?:\)|[,;] )")


class Definitions(NamedTuple):
    first: Ints
    stop: Ints
    long_form_first: Ints


def expand_abbreviations(tokens: Tokens, traits: Traits, found: Candidates, document: Ints) -> Candidates:
    """Give each defined short form the concepts of its long form, in place of any from the vocabulary.

    `found` is sorted by position and has no overlapping spans.
    """
    defined = _definitions(tokens)
    if not len(defined.first):
        return found
    symbols = traits.casing.take(tokens.word)
    trie = Trie(symbols, defined.first, defined.stop, document[tokens.text_of(defined.first)], document[-1] + 1)

    opens = pd.Index(traits.casing).isin(symbols[defined.first])
    first, stop, node = trie.find_words(tokens, symbols, opens.take(tokens.word), document)

    # The long form's concepts are those of the mention that covers it and ends at the bracket.
    lowest, highest = (np.searchsorted(found.stop, defined.first - 1, side) for side in ("left", "right"))
    covered = np.append(found.first, 0)[lowest] <= defined.long_form_first
    nodes, definition = np.unique(trie.node_of, return_index=True)  # of two definitions, the first counts
    definition = definition[np.searchsorted(nodes, node)]
    use, source = expand(lowest[definition], np.where(covered, highest, lowest)[definition])
    uses = Candidates(first[use], stop[use], found.concept[source], found.rank[source])

    redefined = np.zeros(len(symbols), np.int64)
    redefined[first] = stop
    return Candidates.join([found.take(redefined[found.first] < found.stop), uses])


def _definitions(tokens: Tokens) -> Definitions:
    text, spans = tokens.joined, []
    for short in SHORT_FORM.finditer(text):
        bracket = short.start()
        length = _long_form_length(short[1], text[max(bracket - 120, 0) : bracket].rpartition(END_OF_TEXT)[2])
        if length:
            spans.append((*short.span(1), bracket - length))
    positions = np.array(spans, np.int64).reshape(-1, 3).T
    return Definitions(*np.searchsorted(tokens.start, positions))


def _long_form_length(short: str, before: str) -> int:
    """Schwartz and Hearst's test: the short form's letters occur in order, and the first opens a word."""
    letters = [letter for letter in short.removesuffix("s").lower() if letter.isalpha()]
    window = " ".join(before.lower().split(" ")[-min(len(short) + 6, 2 * len(short) + 1) :])
    at = len(window)
    for letter in letters[:0:-1]:
        if (at := window.rfind(letter, 0, at)) < 0:
            return 0
    while (at := window.rfind(letters[0], 0, at)) > 0 and window[at - 1].isalpha():
        pass
    return len(window) - at if at >= 0 else 0
