"""A trie of integer sequences that is built, and walked, a whole level at a time."""

import numpy as np
import pandas as pd

from msds_spark.annotate.tokens import Tokens
from msds_spark.arrays import Bools, Ints

UNKNOWN = 0
"""The symbol that is in no sequence. A walk stops at it, so the symbols that are searched must end with it."""
HASHED_LEVELS = 2
"""Few walks go deeper, so the other levels are searched by bisection, which takes a fifth of the memory."""


class Trie:
    """Nodes 0 to `roots - 1` are roots. Sequence i is `symbols[first[i]:stop[i]]`, under the root `root[i]`."""

    def __init__(self, symbols: Ints, first: Ints, stop: Ints, root: Ints, roots: int) -> None:
        self._levels: list[tuple[int, Ints | pd.Index]] = []
        self.node_of = root.copy()
        self.size = roots
        growing = np.flatnonzero(first < stop)
        while len(growing):
            at = first[growing] + len(self._levels)
            children, edges = pd.factorize(_edge(self.node_of[growing], symbols[at]), sort=True)
            self.node_of[growing] = self.size + children
            self._levels.append((self.size, pd.Index(edges) if len(self._levels) < HASHED_LEVELS else edges))
            self.size += len(edges)
            growing = growing[at + 1 < stop[growing]]
        self._is_end = np.zeros(self.size, bool)
        self._is_end[self.node_of] = True

    def find_words(
        self, tokens: Tokens, symbols: Ints, may_start: Bools, root_of_text: Ints | None = None
    ) -> tuple[Ints, Ints, Ints]:
        """Every sequence that covers whole words, as (first token, stop token, node)."""
        starts = np.flatnonzero(may_start & ~tokens.continues_word)
        roots = np.zeros_like(starts) if root_of_text is None else root_of_text[tokens.text_of(starts)]
        first, stop, node = self._find(symbols, starts, roots)
        whole = ~tokens.continues_word[stop]
        return first[whole], stop[whole], node[whole]

    def _find(self, symbols: Ints, first: Ints, root: Ints) -> tuple[Ints, Ints, Ints]:
        none = np.empty(0, np.int64)
        found = [(none, none, none)]
        node = root
        for depth, (base, edges) in enumerate(self._levels):
            children = _positions(edges, _edge(node, symbols.take(first + depth)))
            alive = np.flatnonzero(children >= 0)
            if not len(alive):
                break
            first, node = first.take(alive), children.take(alive) + base
            ends = np.flatnonzero(self._is_end.take(node))
            found.append((first[ends], first[ends] + depth + 1, node[ends]))
        firsts, stops, nodes = zip(*found, strict=True)
        return np.concatenate(firsts), np.concatenate(stops), np.concatenate(nodes)


def _edge(node: Ints, symbol: Ints) -> Ints:
    return node << 32 | symbol


def _positions(edges: Ints | pd.Index, wanted: Ints) -> Ints:
    """-1 for an edge that is not there."""
    if isinstance(edges, pd.Index):
        return edges.get_indexer(wanted)
    at = np.searchsorted(edges, wanted)
    return np.where(edges.take(at, mode="clip") == wanted, at, -1)
