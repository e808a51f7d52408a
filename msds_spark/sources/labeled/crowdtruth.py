"""CrowdTruth's medical relations: ground_truth_treat.csv and ground_truth_cause.csv."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msds_spark.sources.delimited import read_rows
from msds_spark.sources.files import find_files
from msds_spark.sources.labeled.pair import Entity, LabeledPair
from msds_spark.tables import Reject

NAMES = ("relation", "crowd", "baseline", "test_partition", "term1", "b1", "term2", "b2", "sentence")
COLUMNS = {"id": ("sent_id", "sid"), **{name: (name,) for name in NAMES}}
RELATIONS = {"treat": "treats", "cause": "causes"}


def read_crowdtruth(paths: Sequence[str]) -> Iterator[LabeledPair | Reject]:
    """Read the rows with a gold label as the test split, and the others as training rows with the crowd's label."""
    for path in find_files(paths, (".csv",)):
        for line, row in read_rows(path, COLUMNS, {"score": ("sentence_relation_score",)}, keep_spaces=True):
            try:
                yield (
                    _pair(row, path, line)
                    if row
                    else Reject(path.name, line, "the row does not have the header's columns")
                )
            except ValueError, OverflowError:
                yield Reject(path.name, line, "a label or offset is not a number")


def _pair(row: dict[str, str], path: Path, line: int) -> LabeledPair | Reject:
    gold = row["test_partition"].strip()
    is_test = gold not in ("", "NA")
    if is_test and _number(gold) == 0:
        return Reject(path.name, line, "the experts left its gold label undecided")
    # The second term is the treatment, or the cause.
    subject, object_ = (_locate(row["sentence"], row[f"term{side}"], int(_number(row[f"b{side}"]))) for side in (2, 1))
    if not subject or not object_:
        return Reject(path.name, line, "a term is not in its sentence")
    relation = row["relation"].strip().lower()
    label, distant = int(_number(gold if is_test else row["crowd"]) > 0), int(_number(row["baseline"]) == 1)
    graded = _grade(row.get("score", ""))
    split, relation = "test" if is_test else "train", RELATIONS.get(relation, relation)
    return LabeledPair(split, row["id"].strip(), row["sentence"], subject, object_, relation, label, distant, graded)


def _locate(sentence: str, term: str, offset: int) -> Entity | None:
    """Find a term at or before its offset, because the published text lost every 'na' but kept the old offsets."""
    start = sentence.rfind(term, 0, offset + len(term))
    if start < 0:
        start = sentence.lower().rfind(term.lower(), 0, offset + len(term))
    return Entity(start, start + len(term)) if term and start >= 0 else None


def _number(cell: str) -> float:
    """Read a score, which a spreadsheet may have saved with a decimal comma."""
    return float(cell.replace(",", "."))


def _grade(cell: str) -> float | None:
    """Parse a graded label, or return None if it is missing or malformed, since the row still has its binary label."""
    with suppress(ValueError):
        if 0 <= (grade := _number(cell)) <= 1:
            return grade
    return None
