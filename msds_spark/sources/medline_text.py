"""MEDLINE text, which PubMed saves as .nbib or .txt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msds_spark.errors import UserError
from msds_spark.sources.citation import Citation, choose_abstract, clean_title, says_retracted, year_in
from msds_spark.sources.files import LARGEST_RECORD, numbered_lines, too_large
from msds_spark.sources.headings import heading_markup
from msds_spark.sources.markup import one_line, plain_text

FIELD = re.compile(r"(?=[A-Z0-9 ]{4}-)([A-Z][A-Z0-9]+) *-(?: |$)")
BYTES_TO_HOLD_A_LINE = 100
Fields = list[tuple[str, list[str]]]


def read_medline_text(path: Path) -> Iterator[Citation]:
    return map(_citation, _records(path))


def _records(path: Path) -> Iterator[Fields]:
    record: Fields = []
    after_blank = False
    line, size = "\n", 0
    try:
        for number, line in numbered_lines(path):
            if not (text := line.rstrip()):
                after_blank = True
                continue
            if field := FIELD.match(text):
                if _opens_record(field[1], record, after_blank):
                    yield record
                    record, size = [], 0
                record.append((field[1], [text[field.end() :]]))
            elif record and text[0].isspace():
                record[-1][1].append(text.lstrip())
            else:
                raise UserError(f"{path}: malformed MEDLINE text: line {number} is not a field")
            after_blank = False
            if (size := size + len(line) + BYTES_TO_HOLD_A_LINE) > LARGEST_RECORD:
                raise too_large(path, "record")
    except UserError:
        if record and (after_blank or record[-1][0] == "SO"):  # the damage comes after this record's end
            yield record
        raise
    # The format has no end marker, but PubMed closes each record with its source or its dates.
    if not line.endswith("\n") and not any(tag in ("SO", "EDAT") for tag, _ in record):
        raise UserError(f"{path}: the file is truncated: it stops in the middle of line {number}")
    yield record


def _opens_record(tag: str, record: Fields, after_blank: bool) -> bool:
    """Tell whether the tag starts a record. PMID does, but PubMed Central's exports put it second or omit it."""
    if tag == "PMID":
        return bool(record) and [earlier for earlier, _ in record] != ["PMC"]
    return after_blank and tag in ("PMC", "OWN") and len(record) > 1


def _citation(record: Fields) -> Citation:
    fields = defaultdict(list)
    for tag, lines in record:
        fields[tag].append(one_line(" ".join(lines)))

    def first(tag: str) -> str:
        return fields[tag][0] if fields[tag] else ""

    languages = fields["OABL"] or ["eng"] * len(fields["OAB"])
    others = [plain_text(text) for text, language in zip(fields["OAB"], languages, strict=False) if language == "eng"]
    title = clean_title(plain_text(first("TI"))) or plain_text(first("BTI"))
    return Citation(
        doc_id=first("PMID"),
        revised=first("LR") or None,
        title=title,
        abstract=choose_abstract(plain_text(first("AB")).removeprefix("UNLABELLED: "), others),
        year=year_in(first("DP")),
        journal=first("JT") or None,
        languages=fields["LA"],
        publication_types=fields["PT"],
        headings="".join(map(heading_markup, fields["MH"])),
        is_retracted=bool(fields["RIN"] or fields["ROF"]) or says_retracted(title, fields["PT"]),
    )
