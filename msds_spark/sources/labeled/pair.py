"""A labelled pair, and the split that its file belongs to."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msds_spark.sources.files import find_named_files
from msds_spark.tables import Reject

NO_RELATION = "NA"
SPLITS = {"train": "train", "training": "train", "dev": "dev", "development": "dev", "test": "test"}
SPLITS |= {"val": "dev", "valid": "dev", "validation": "dev", "testing": "test"}
SPLITS |= {"devel": "dev", "eval": "test", "evaluation": "test"}
SPLITS |= {word + ending: split for word, split in SPLITS.items() for ending in ("set", "data")}


class Entity(NamedTuple):
    start: int
    end: int
    type: str | None = None

    def is_in(self, sentence: str) -> bool:
        return 0 <= self.start < self.end <= len(sentence)


class LabeledPair(NamedTuple):
    split: str
    doc_id: str
    sentence: str
    subject: Entity
    object: Entity
    relation: str
    label: int
    distant_label: int | None = None
    graded_label: float | None = None

    def checked(self, file: Path, position: int) -> LabeledPair | Reject:
        if self.subject.is_in(self.sentence) and self.object.is_in(self.sentence):
            return self
        return Reject(file.name, position, "an entity lies outside its sentence")


def files_by_split(paths: Sequence[str], suffixes: Collection[str]) -> Iterator[tuple[Path, str]]:
    """Yield each file with its split: the last word such as `dev` or `test` in its path, or else `train`."""
    for path, name in find_named_files(paths, suffixes).items():
        top, _, below = name.partition("/")
        # The folder that the user gave counts only if its name is just a split: 'test' or 'test_data', not 'my_test'.
        is_about_splits = re.fullmatch(r"(?i)[a-z]+|chemprot_.*|.*_data", top)
        words = re.findall(r"[a-z]+", f"{top if is_about_splits else ''}/{below}".lower())
        yield path, next((SPLITS[word] for word in reversed(words) if word in SPLITS), "train")
