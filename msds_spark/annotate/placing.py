"""Finding another tool's mentions in our text, which differs from its own in labels, spacing and Unicode."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

LEAST_CONTEXT = 3
Given = list[dict[str, Any]]
"""These are one document's mentions, as the table `mentions` has them."""
Span = tuple[int, int]


def place_mentions(given: Given, sentences: Sequence[str]) -> tuple[list[dict[Span, dict[str, Any]]], int]:
    """Return each sentence's mentions by their spans, and the number that could not be placed."""
    placer, starts = Placer("\n".join(sentences)), [0, *accumulate(len(text) + 1 for text in sentences)]
    placed: list[dict[Span, dict[str, Any]]] = [{} for _ in sentences]
    lost = 0
    for mention in given:
        span = placer.place(mention["text"], mention["before"], mention["after"])
        if span and span[1] < starts[(at := bisect_right(starts, span[0]) - 1) + 1]:
            placed[at].setdefault((span[0] - starts[at], span[1] - starts[at]), mention)
        else:
            lost += 1
    return placed, lost


class _Spellings(dict[int, str]):
    """This spells each character in lower-case ASCII letters and digits, as PubTator spells a Greek letter out."""

    def __missing__(self, code: int) -> str:
        letters = []
        for part in unicodedata.normalize("NFKD", chr(code)).casefold():
            greek = re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(part, ""))
            letters.append(greek[1].lower().replace("lamda", "lambda") if greek else part * part.isalnum())
        self[code] = "".join(letters)
        return self[code]


class _Lengths(dict[int, int]):
    def __missing__(self, code: int) -> int:
        self[code] = len(_SPELLINGS[code])
        return self[code]


_SPELLINGS, _LENGTHS = _Spellings(), _Lengths()


class Placer:
    def __init__(self, text: str) -> None:
        self._text, self._plain = text, text.translate(_SPELLINGS)
        self._ends = np.cumsum(np.frombuffer(text.translate(_LENGTHS).encode("latin-1"), np.uint8), dtype=np.int64)
        self._taken: set[tuple[int, int]] = set()

    def place(self, mention: str, before: str, after: str) -> tuple[int, int] | None:
        """Choose the occurrence whose neighbours agree best. With none that agree, it must be the only whole word."""
        key, before, after = (text.translate(_SPELLINGS) for text in (mention, before, after))
        rivals = []
        for at in self._occurrences(key):
            left, right = self._plain[max(0, at - len(before)) : at], self._plain[at + len(key) :][: len(after)]
            agreement = _shared(left[::-1], before[::-1]) + _shared(right, after)
            start, last = np.searchsorted(self._ends, [at, at + len(key) - 1], "right").tolist()
            rivals.append((agreement, (start, last + 1) not in self._taken, -start, last + 1))
        if not rivals:
            return None
        agreement, _, start, end = max(rivals)
        start = -start
        is_whole_word = not (self._text[start - 1 : start].isalpha() or self._text[end : end + 1].isalpha())
        if agreement < LEAST_CONTEXT and not (len(rivals) == 1 and is_whole_word):
            return None
        self._taken.add((start, end))
        return self._with_marks(mention, start, end)

    def _occurrences(self, key: str) -> Iterator[int]:
        at = -1
        while key and (at := self._plain.find(key, at + 1)) >= 0:
            yield at

    def _with_marks(self, mention: str, start: int, end: int) -> tuple[int, int]:
        """A mention may open or close with marks, as '(+)-catechin' and 'Ca2+' do."""
        opening, closing = (re.match(r"\W*", text)[0] for text in (mention, mention[::-1]))  # type: ignore[index]
        start -= len(opening) * self._text.endswith(opening, 0, start)
        return start, end + len(closing) * self._text.startswith(closing[::-1], end)


def _shared(one: str, other: str) -> int:
    """Count the characters that both start with."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
