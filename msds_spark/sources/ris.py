"""RIS, as EndNote, Reference Manager, Zotero and Ovid export it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import rispy

from msds_spark.errors import UserError
from msds_spark.sources.citation import Citation, choose_abstract, clean_title, says_retracted, year_in
from msds_spark.sources.files import LARGEST_RECORD, numbered_lines, too_large
from msds_spark.sources.headings import heading_markup
from msds_spark.sources.markup import one_line, plain_text

FIRST_FIELD = re.compile(r"^TY\s+[-–—]", re.MULTILINE)
# The standard puts two spaces before the dash and one after it. Editors and some exporters do not keep to that.
FIELD = re.compile(r"\s*([A-Z][A-Z0-9])(?:\s{2,}[-–—]|\s-(?=\s+[A-Z]+\s*$|\s*$))\s*")
TAGS = "TY TI T1 AB N2 PY Y1 DA JF T2 JO JA LA KW M3 PT AN ID PM UR L2 N1 M1 M2 C2 U2 DB DP".split()

LABELLED_PMID = re.compile(r"(?:PMID|PubMed ID|PM|MEDLINE)\s*:?\s*(\d+)\b", re.IGNORECASE)
PUBMED_LINK = re.compile(r"ncbi\.nlm\.nih\.gov/(?:pubmed/|entrez/\S*list_uids=)?(\d+)\b")
MEDLINE_SOURCE = re.compile(r"\b(?:NLM|MEDLINE|PubMed(?! Central))\b", re.IGNORECASE)
OVID_QUALIFIERS = re.compile(r"/\s*[a-z]{2}(?:, [a-z]{2})* \[([^\]]+)\]")
OVID_SUBSTANCE = re.compile(r"(?:0|EC [\d.-]+|[A-Z0-9]{10}|\d+-\d\d-\d) \(")
# A star, a qualifier or a check tag shows that the keywords are MeSH headings and not the authors' own.
MESH_SIGN = re.compile(r"\*|/[a-z]|^(?:Humans|Animals)$")

Fields = dict[str, list[str]]


def read_ris(path: Path) -> Iterator[Citation]:
    mapping = dict(zip(TAGS, TAGS, strict=True))
    parser = rispy.RisParser(mapping=mapping, list_tags=TAGS, delimiter_tags_mapping={}, skip_unknown_tags=True)
    for lines in _records(path):
        yield _citation(defaultdict(list, parser.parse_lines(iter(lines))[0]))


def _records(path: Path) -> Iterator[list[str]]:
    """Yield the lines of each record, because rispy would silently skip a damaged record if given the whole file."""
    record: list[str] = []
    size = 0
    for number, line in numbered_lines(path):
        field = FIELD.match(line)
        tag = field and field[1]
        if tag == "TY" and record:
            raise UserError(f"{path}: malformed RIS: the record before line {number} has no ER line to end it")
        if tag and tag != "TY" and not record:
            raise UserError(f"{path}: malformed RIS: line {number} is outside a record, which starts with a TY line")
        if not (tag or record) or line.isspace():  # Ovid numbers its records, and puts links between them
            continue
        record.append(f"{tag}  - {line[field.end() :]}" if field else line)
        if (size := size + len(line)) > LARGEST_RECORD:
            raise too_large(path, "record")
        if tag == "ER":
            yield record
            record, size = [], 0
    if record:
        raise UserError(f"{path}: the file is truncated: it stops at line {number}, before the record's ER line")


def _citation(fields: Fields) -> Citation:
    def first(*tags: str) -> str:
        return next(filter(None, (plain_text(" ".join(fields[tag])) for tag in tags)), "")

    def items(*tags: str) -> list[str]:
        return [item for tag in tags for line in fields[tag] for item in map(one_line, line.split(";")) if item]

    title, types, notes = clean_title(first("TI", "T1")), items("M3", "PT"), items("N1")
    return Citation(
        doc_id=_pmid(fields),
        title=title,
        abstract=choose_abstract(first("AB", "N2").removeprefix("UNLABELLED: "), ()),
        year=year_in(first("PY", "Y1", "DA")),
        journal=first("JF", "T2", "JO", "JA") or None,
        languages=["eng" if name.lower() in ("en", "english") else name.lower() for name in items("LA")],
        publication_types=types,
        headings=_headings(items("KW")),
        # EndNote puts the publication types among the notes.
        is_retracted=says_retracted(title, types + notes) or any(note.startswith("Retraction in") for note in notes),
    )


def _pmid(fields: Fields) -> str:
    """Find the PMID, for which RIS has no field. A bare number counts only if it cannot be another database's id."""
    for tag in ("AN", "PM", "UR", "L2", "N1", "M1", "M2", "C2", "U2"):
        for value in fields[tag]:
            link = PUBMED_LINK.search(value) if tag in ("UR", "L2") else None
            if found := link or LABELLED_PMID.match(plain_text(value)):
                return found[1]
    source = " ".join(fields["DB"] or fields["DP"])
    numbers = fields["PM"]
    if not source or MEDLINE_SOURCE.search(source):
        # Only Ovid puts the PMID in ID. Reference managers count their own records there.
        numbers = numbers + fields["AN"] + (fields["ID"] if source.startswith("Ovid") else [])
    return next((number for number in numbers if re.fullmatch(r"[1-9][0-9]{0,7}", number)), "")


def _headings(keywords: list[str]) -> str:
    """Convert keywords to heading markup, rewriting Ovid's 'Asthma/dt [Drug Therapy]' as 'Asthma/drug therapy'."""
    headings = [
        OVID_QUALIFIERS.sub(lambda found: "/" + found[1].lower().replace(", ", "/"), keyword).rstrip("/")
        for keyword in keywords
        if not OVID_SUBSTANCE.match(keyword)
    ]
    return "".join(map(heading_markup, headings)) if any(map(MESH_SIGN.search, headings)) else ""
