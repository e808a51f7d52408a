"""MeSH descriptors and supplementary concepts, as XML or ASCII."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.files import open_text, opening
from msds_spark.sources.xml import Element, read_records

SUFFIXES = (".xml", ".bin")
SETS = ("DescriptorRecordSet", "SupplementalRecordSet", "QualifierRecordSet")
RECORDS = ("DescriptorRecord", "SupplementalRecord")
XML_FIELDS = ("Term", "TreeNumber", "SemanticTypeUI", "PharmacologicalAction", "HeadingMappedTo")
ASCII_TERMS = ("ENTRY", "PRINT ENTRY", "SY")


class MeshRecord(NamedTuple):
    """A record is a descriptor or a supplementary concept. It refers to descriptors by name, as the ASCII files do."""

    concept_id: str
    name: str
    terms: list[str]
    tree_numbers: list[str]
    semantic_types: list[str]
    actions: list[str]
    mapped_to: list[str]


def read_mesh(path: Path) -> Iterator[MeshRecord]:
    """Read a MeSH file. A file of qualifiers gives no records, because a citation names its own qualifiers."""
    start = opening(path)
    if start.startswith("<"):
        elements = read_records(path, SETS, RECORDS, "MeSH XML")
        records = (_from_xml(element) for element in elements if element.tag in RECORDS)
    elif start.startswith("*NEWRECORD"):
        records = (_from_ascii(fields) for fields in _ascii_records(path) if fields["RECTYPE"] != ["Q"])
    else:
        raise UserError(f"{path}: this is neither MeSH XML nor ASCII MeSH")
    for number, record in enumerate(records, start=1):
        if not record.name or len(record.concept_id) not in (7, 10):
            raise UserError(f"{path}: record {number} lacks its id or name: the file is truncated or malformed")
        yield record


def _from_xml(record: Element) -> MeshRecord:
    fields = defaultdict(list)
    for field in record.iter(XML_FIELDS):
        # The first String is a term's own text, or the name of the descriptor that is referred to.
        fields[field.tag].append((next(field.iter("String"), field).text or "").strip())
    prefix = "Descriptor" if record.tag == "DescriptorRecord" else "SupplementalRecord"
    return MeshRecord(
        concept_id=record.findtext(f"{prefix}UI", "").strip(),
        name=record.findtext(f"{prefix}Name/String", "").strip(),
        terms=fields["Term"],
        tree_numbers=fields["TreeNumber"],
        semantic_types=fields["SemanticTypeUI"],
        actions=fields["PharmacologicalAction"],
        mapped_to=fields["HeadingMappedTo"],
    )


def _ascii_records(path: Path) -> Iterator[dict[str, list[str]]]:
    fields: dict[str, list[str]] = defaultdict(list)
    with open_text(path) as lines:
        for number, line in enumerate(lines, start=1):
            key, equals, value = line.partition(" =")
            if equals:
                fields[key].append(value.strip())
            elif line.strip() not in ("", "*NEWRECORD"):
                raise UserError(f"{path}: malformed ASCII MeSH: line {number} is not 'KEY = value'")
            elif line.strip() and fields:
                yield fields
                fields = defaultdict(list)
    yield fields


def _from_ascii(fields: dict[str, list[str]]) -> MeshRecord:
    return MeshRecord(
        concept_id="".join(fields["UI"]),
        name="".join(fields["MH"] or fields["NM"]),
        terms=[entry.partition("|")[0] for key in ASCII_TERMS for entry in fields[key]],
        tree_numbers=fields["MN"],
        semantic_types=fields["ST"],
        actions=fields["PA"],
        mapped_to=[heading.partition("/")[0].lstrip("*") for heading in fields["HM"]],
    )
