"""Finding the concept of a name: as people labelled that name, or else by the most similar name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from msds_spark.annotate.words import fold, word_key
from msds_spark.arrays import expand, to_numpy


def name_key(name: str) -> str:
    """Ignore case, plurals, marks and the order of words. An acronym keeps its case."""
    words = re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", name))
    return "".join(words) if is_acronym(name) else " ".join(sorted(word_key(fold(word)) for word in words))


def is_acronym(name: str) -> bool:
    return len(name) <= 6 and name[1:] != name[1:].lower()


def usual_concepts(labelled: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map the key of each of these names to the concept that it has most often."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, concept in labelled:
        counts[name_key(name)][concept] += 1
    return {key: own.most_common(1)[0][0] for key, own in counts.items()}


class NearestName:
    """This compares names by the TF-IDF cosine of their runs of three characters."""

    def __init__(self, concepts: dict[str, str]) -> None:
        """`concepts` maps the key of each name to its concept."""
        self._concepts, runs = list(concepts.values()), pa.array(map(_runs, concepts), pa.list_(pa.string()))
        encoded, name = runs.flatten().dictionary_encode(), to_numpy(runs.value_parent_indices())
        run, self._numbers = to_numpy(encoded.indices), {one: at for at, one in enumerate(encoded.dictionary.tolist())}
        counts = np.bincount(run, minlength=len(self._numbers) + 1)  # The last is for a run that no name has.
        self._weights = np.log((len(concepts) + 2) / (counts + 1)) ** 2
        self._lengths = np.sqrt(np.bincount(name, self._weights[run], len(concepts)))
        self._names, self._edges = name[np.argsort(run, kind="stable")].astype(np.int32), np.cumsum([0, *counts])

    def __call__(self, key: str) -> tuple[str, float]:
        """Return the concept of the nearest name, and the similarity."""
        runs = np.array([self._numbers.get(one, len(self._numbers)) for one in _runs(key)], np.int64)
        run, at = expand(self._edges[runs], self._edges[runs + 1])
        if not len(at):
            return "", 0.0
        shared = np.bincount(self._names[at], self._weights[runs][run], len(self._concepts)) / self._lengths
        return self._concepts[best := shared.argmax()], shared[best] / np.sqrt(self._weights[runs].sum())


def _runs(key: str) -> list[str]:
    return sorted({padded[at : at + 3] for word in key.split() for padded in [f" {word} "] for at in range(len(word))})
