"""The UMLS Semantic Network: which semantic types each relation can hold between."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.files import check_paths, open_text, plain_name

KIND, ID, NAME, ABBREVIATION = 0, 1, 2, 8


class Link(NamedTuple):
    subject_type: str
    relation: str
    object_type: str
    subject_name: str
    object_name: str
    subject_abbreviation: str
    object_abbreviation: str


def read_semnet(paths: Iterable[str | Path]) -> list[Link]:
    """Read the fully inherited links: SRSTRE1 gives them by id, SRSTRE2 by name, and SRDEF defines both."""
    given = list(paths)
    # NLM's archive unpacks to a folder named after the release, so the last in sorted order is the newest.
    found_paths = (file for path in check_paths(given) for file in [path, *sorted(path.rglob("*"))])
    files = {plain_name(path).removesuffix(".txt"): path for path in found_paths}
    definitions, links = files.get("srdef"), files.get("srstre1") or files.get("srstre2")
    if not definitions or not links:
        named = ", ".join(map(str, given))
        raise UserError(f"{named}: this is not the Semantic Network, which has the files SRDEF and SRSTRE1")
    defined = {key: row for _, row in _rows(definitions, 10) for key in row[1:3]}
    found = set()
    for number, row in _rows(links, 3):
        if unknown := [key for key in row if key not in defined]:
            raise UserError(f"{links}: line {number} has {unknown[0]!r}, which {definitions} does not define")
        subject, relation, object_ = (defined[key] for key in row)
        if subject[KIND] == "STY":
            found.add(
                Link(
                    subject[ID],
                    relation[NAME],
                    object_[ID],
                    subject[NAME],
                    object_[NAME],
                    subject[ABBREVIATION],
                    object_[ABBREVIATION],
                )
            )
    if not found:
        raise UserError(f"{links}: the file has no links between semantic types")
    return sorted(found)


def _rows(path: Path, width: int) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as lines:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                fields = line.strip().split("|")
                if len(fields) <= width:
                    raise UserError(f"{path}: line {number} is truncated or malformed: it needs {width} fields")
                yield number, fields[:width]
