"""OpenNRE's JSON lines."""

import json
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path
from typing import Any

from msds_spark.errors import UserError
from msds_spark.sources.files import open_text
from msds_spark.sources.labeled.pair import NO_RELATION, Entity, LabeledPair, files_by_split
from msds_spark.tables import Reject

NEGATIVE = ("na", "no_relation", "other", "false", "none")
Row = dict[str, Any]


def read_opennre(paths: Sequence[str]) -> Iterator[LabeledPair | Reject]:
    for path, split in files_by_split(paths, (".txt", ".jsonl")):
        for line, row, (sentence, subject, object_) in read_lines(path):
            if not isinstance(row.get("relation"), str):
                raise UserError(f"{path}: line {line} has no 'relation'")
            relation = NO_RELATION if row["relation"].lower() in NEGATIVE else row["relation"]
            label = int(relation != NO_RELATION and row.get("label", 1) not in (0, "0"))
            doc_id = str(row.get("doc_id") or blake2b(sentence.encode(), digest_size=8).hexdigest())
            yield LabeledPair(split, doc_id, sentence, subject, object_, relation, label).checked(path, line)


def read_lines(path: Path) -> Iterator[tuple[int, Row, tuple[str, Entity, Entity]]]:
    """Yield each row with its line number, sentence and entities. `pos` counts characters of `text`, or tokens."""
    with open_text(path) as lines:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                try:
                    row = json.loads(line)
                    parsed = _parse(row)
                except ValueError, KeyError, TypeError, IndexError, AttributeError, OverflowError, RecursionError:
                    raise UserError(
                        f"{path}: line {number} is not JSON with 'text', and 'pos' in 'h' and 't'"
                    ) from None
                yield number, row, parsed


def _parse(row: Row) -> tuple[str, Entity, Entity]:
    sentence = row["text"] if "text" in row else " ".join(row["token"])
    sentence.encode()  # JSON can contain a lone surrogate, which no table can store

    def entity(side: Row) -> Entity:
        start, end = map(int, side["pos"])
        if "text" not in row:
            starts = [0, *accumulate(len(token) + 1 for token in row["token"])]
            start, end = starts[start], starts[end] - 1
        return Entity(start, end, str(side["type"]) if side.get("type") else None)

    return sentence, entity(row["h"]), entity(row["t"])
