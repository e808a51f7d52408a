"""Sentence splitting for clinical notes, where a line break may be a boundary or only the edge of the page."""

import re
from itertools import pairwise

from msds_spark.annotate.boundaries import IN_NOTES
from msds_spark.annotate.sentences import sentence_spans

MASK = re.compile(r"\[\*\*.{0,200}?\*\*\]", re.DOTALL)
# A mark may touch its item ('-rash', '2)Aspirin'), but '-5' and '2.5' are numbers.
LIST_MARK = re.compile(r"\s*(?:\d{1,2}\.|\(?(?:\d{1,2}|[a-z])\)|[-–—*•·#]+[.>]?)(?:\s+|(?=[^\W\d_]))")
FIELD = re.compile(r"\s*(?:[A-Z][\w/&'()-]*)(?: [\w/&'()-]+){0,6}:(?=\s|$)")
RULE = re.compile(r"[\W_]*")
NARROWEST_PAGE, WIDEST_PAGE = 40, 120


def without_masks(text: str) -> str:
    """Blank out de-identification masks, keeping their length, so that nothing in one is split or annotated."""
    return MASK.sub(lambda mask: "X" + "_" * (len(mask[0]) - 1), text) if "[**" in text else text


def split_note(note: str) -> list[str]:
    """Each sentence is a stretch of the note, with its line breaks. Headings and list marks are left out."""
    plain = without_masks(note)
    flat = plain.replace("\n", " ")
    return [
        note[start + first : start + last]
        for start, end in _blocks(plain.split("\n"))
        for first, last in sentence_spans(flat[start:end], IN_NOTES)
    ]


def _blocks(lines: list[str]) -> list[list[int]]:
    """Find the stretches of running text, each as [start, end]."""
    page = min(max(NARROWEST_PAGE, *map(len, lines)), WIDEST_PAGE)
    blocks: list[list[int]] = []
    end, is_open = -1, False
    for before, line in pairwise(["", *lines]):
        start, end = end + 1, end + 1 + len(line)
        if opening := LIST_MARK.match(line) or (":" in line and FIELD.match(line)):
            # 'Hypertension: continue lisinopril' names a problem. A heading is in capitals, or alone on its line.
            if opening.re is LIST_MARK or opening[0].isupper() or not line[opening.end() :].strip():
                start, line = start + opening.end(), line[opening.end() :]
            is_open = False
        if RULE.fullmatch(line):
            is_open = False
        elif is_open and _wraps(before, line.lstrip(), page):
            blocks[-1][1] = end
        else:
            blocks.append([start, end])
            is_open = True
    return blocks


def _wraps(before: str, line: str, page: int) -> bool:
    """Whether this line carries on from the one before, because its first word did not fit there."""
    return line[0].islower() or len(before) + len(line.partition(" ")[0]) >= 0.75 * page
