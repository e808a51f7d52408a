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
        """The node at which each sequence ends."""
        self.size = roots
        parents = [root[:0]]
        growing = np.flatnonzero(first < stop)
        while len(growing):
            at = first[growing] + len(self._levels)
            children, edges = pd.factorize(_edge(self.node_of[growing], symbols[at]), sort=True)
            self.node_of[growing] = self.size + children
            self._levels.append((self.size, pd.Index(edges) if len(self._levels) < HASHED_LEVELS else edges))
            self.size += len(edges)
            parents.append(edges >> 32)
            growing = growing[at + 1 < stop[growing]]
        self._is_end, self._is_parent = np.zeros((2, self.size), bool)
        self._is_end[self.node_of] = self._is_parent[np.concatenate(parents)] = True

    def find_words(
        self, tokens: Tokens, symbols: Ints, may_start: Bools, root_of_text: Ints | None = None
    ) -> tuple[Ints, Ints, Ints]:
        """Find every sequence that covers whole words, as (first token, stop token, node)."""
        first = np.flatnonzero(may_start & ~tokens.continues_word)
        if root_of_text is None:
            # With one root, the first step depends on the word alone, so it is taken once for each distinct word.
            of_word = np.zeros(len(tokens.words), np.int64)
            of_word[tokens.word] = symbols
            node = self._step(0, np.zeros_like(of_word), of_word).take(tokens.word.take(first))
        else:
            node = self._step(0, root_of_text[tokens.text_of(first)], symbols.take(first))

        found, depth = [(first[:0], first[:0], first[:0])], 1
        while len(alive := np.flatnonzero(node >= 0)):
            first, node = first.take(alive), node.take(alive)
            ends = np.flatnonzero(self._is_end.take(node))
            found.append((first.take(ends), first.take(ends) + depth, node.take(ends)))
            following = symbols.take(first + depth)
            going = np.flatnonzero(self._is_parent.take(node) & (following != UNKNOWN))
            first, node = first.take(going), self._step(depth, node.take(going), following.take(going))
            depth += 1
        first, stop, node = map(np.concatenate, zip(*found, strict=True))
        whole = ~tokens.continues_word[stop]
        return first[whole], stop[whole], node[whole]

    def _step(self, depth: int, node: Ints, symbol: Ints) -> Ints:
        """Return each node's child by its symbol, or -1 if it has none."""
        if depth == len(self._levels):
            return np.full_like(node, -1)
        (base, edges), wanted = self._levels[depth], _edge(node, symbol)
        if isinstance(edges, pd.Index):
            at = edges.get_indexer(wanted)
            return np.where(at >= 0, at + base, -1)
        at = np.searchsorted(edges, wanted)
        return np.where(edges.take(at, mode="clip") == wanted, at + base, -1)


def _edge(node: Ints, symbol: Ints) -> Ints:
    return node << 32 | symbol
