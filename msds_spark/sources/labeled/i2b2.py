"""i2b2 2010: for each note a .txt, a .con and a .rel file with one base name. No message here quotes a note."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from msds_spark.errors import UserError
from msds_spark.sources.files import open_text
from msds_spark.sources.labeled.pair import NO_RELATION, Entity, LabeledPair, files_by_split
from msds_spark.tables import Reject

_PLACE = r'c=".*" (\d+):(\d+) (\d+):(\d+)'
CONCEPT = re.compile(rf'{_PLACE}\|\|t="(\w+)"')
RELATION = re.compile(rf'{_PLACE}\|\|r="(\w+)"\|\|{_PLACE}')
# Leading white space counts as an empty token 0.
TOKEN = re.compile(r"^(?=\s)|\S+")
Place = tuple[int, ...]


def read_i2b2(paths: Sequence[str]) -> Iterator[LabeledPair | Reject]:
    """Pair every two concepts on one line, as the BLUE benchmark does."""
    notes: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for path, split in files_by_split(paths, (".txt", ".con", ".rel")):
        plain = Path(path.name.removesuffix(".gz"))
        if notes[split, plain.stem].setdefault(plain.suffix.lower(), path) != path:
            raise UserError(f"{path}: another file in the {split} split has this name")
    for (split, name), files in notes.items():
        if files.keys() == {".txt"}:
            continue  # the release has notes that nobody labelled
        if missing := {".txt", ".con", ".rel"} - files.keys():
            raise UserError(f"{next(iter(files.values()))}: there is no {name}{min(missing)} to go with it")
        yield from _read_note(split, name, files)


def _read_note(split: str, name: str, files: dict[str, Path]) -> Iterator[LabeledPair | Reject]:
    with open_text(files[".txt"]) as text:
        lines = dict(enumerate(text.read().split("\n"), start=1))
    concepts: dict[int, dict[Place, Entity]] = defaultdict(dict)
    for number, (*place, kind) in _records(files[".con"], CONCEPT):
        line, first, last_line, last = map(int, place)
        tokens = list(TOKEN.finditer(lines.get(line, "")))
        if line == last_line and first <= last < len(tokens):
            concepts[line][line, first, line, last] = Entity(tokens[first].start(), tokens[last].end(), kind)
        else:
            yield Reject(files[".con"].name, number, "the concept is not within one line of the note")

    related = set()
    for number, fields in _records(files[".rel"], RELATION):
        subject, relation, object_ = tuple(map(int, fields[:4])), fields[4], tuple(map(int, fields[5:]))
        on_line = concepts[subject[0]]
        if subject in on_line and object_ in on_line:
            related.add(frozenset((subject, object_)))
            yield LabeledPair(split, name, lines[subject[0]], on_line[subject], on_line[object_], relation, 1)
        else:
            yield Reject(files[".rel"].name, number, "its arguments are not two concepts on one line")
    for line, on_line in concepts.items():
        for earlier, later in combinations(sorted(on_line), 2):
            if frozenset((earlier, later)) not in related:
                yield LabeledPair(split, name, lines[line], on_line[earlier], on_line[later], NO_RELATION, 0)


def _records(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    with open_text(path) as lines:
        for number, line in enumerate(lines, start=1):
            if found := pattern.fullmatch(line.strip()):
                yield number, found.groups()
            elif line.strip():
                raise UserError(f"{path}: line {number} is truncated, or not in i2b2's {path.suffix} format")
