"""Recognising the sentences of development and test splits, however they were tokenised or cut."""

import re
from collections.abc import Iterable, Iterator

WORD = re.compile(r"[^\W_]+")
RUN_OF_WORDS = 10


class HeldOut:
    def __init__(self, sentences: Iterable[str]) -> None:
        self._keys = {key for sentence in set(sentences) for key in _keys(sentence)}

    def __contains__(self, sentence: str) -> bool:
        """Tell whether the sentence has the same letters and digits as a held-out one, or shares ten words in a row."""
        return bool(self._keys) and not self._keys.isdisjoint(_keys(sentence))


def _keys(sentence: str) -> Iterator[str]:
    words = WORD.findall(sentence.casefold())
    yield "".join(words)
    yield from ("".join(words[at : at + RUN_OF_WORDS]) for at in range(len(words) - RUN_OF_WORDS + 1))
