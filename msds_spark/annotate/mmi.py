"""MetaMap's fielded MMI output."""

import re
from typing import NamedTuple

# The trigger field quotes the text, so it can contain '|'. The fields on either side of it cannot.
CONCEPT_LINE = re.compile(r"[^|]*\|MMI?\|([\d.-]+)\|.*?\|([A-Z]\d{6,9})\|\[[^|]*\|.*\|([\d/:;,\[\]]+)\|?[^|]*")
RECORD = re.compile(r"([^|\s]+)\|(?:MMI?|AA|UA)\|")
MENTION = re.compile(r"\[[^\]]*\]|[^;\[\]]*\d[^;\[\]]*")
ONE_SPAN = re.compile(r"\[?(\d+)[/:](\d+)\]?")


class Hit(NamedTuple):
    start: int
    end: int
    score: float
    concept_id: str


def record_of(line: str) -> str | None:
    """Return the id of the line's record, or None for other output, such as the launcher's echo of its command."""
    found = RECORD.match(line)
    return found[1] if found else None


def hits_in(line: str) -> list[Hit]:
    """Parse the mentions on one line, skipping discontinuous ones as the paper does."""
    if line.split("|", 2)[1] in ("AA", "UA"):
        return []
    if not (found := CONCEPT_LINE.fullmatch(line.rstrip())):
        raise ValueError("a line of MMI output is malformed")
    score, concept_id, positions = found.groups()
    spans = filter(None, map(ONE_SPAN.fullmatch, MENTION.findall(positions)))
    return [Hit(int(span[1]), int(span[1]) + int(span[2]), float(score), concept_id) for span in spans]
