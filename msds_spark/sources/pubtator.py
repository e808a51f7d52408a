"""PubTator's annotations of titles and abstracts, as PubTator text, BioC XML or BioC JSON."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import ijson

from msds_spark.errors import UserError
from msds_spark.sources import archives
from msds_spark.sources.files import first_block, open_bytes, open_text, opening
from msds_spark.sources.xml import Element, read_records

FILE_SUFFIXES = (".xml", ".json", ".jsonl", ".txt", ".pubtator", ".biocjson", ".biocxml")
SUFFIXES = (*FILE_SUFFIXES, *archives.SUFFIXES)
TEXT_LINE = re.compile(r"\ufeff?(\d+)\|[ta]\|")
# The corpora that PubTator learned from have longer names for the same kinds.
KINDS = {"dise": "disease", "chem": "chemical", "gene": "gene"}
NCBI_DISEASE_TYPES = ("SpecificDisease", "Modifier", "CompositeMention")
MESH_ID, GENE_ID = re.compile(r"(?:^|[,;|+]|MESH:)([CD]\d{6,9})\b"), re.compile(r"(?:^|[,;|]|Gene:)(\d+)\b")
CONTEXT = 24


class Mention(NamedTuple):
    text: str
    kind: str
    concept_ids: list[str]
    name: str | None
    before: str
    after: str


class Document(NamedTuple):
    doc_id: str
    mentions: list[Mention]
    """These are its diseases, chemicals and genes, in the order of the text."""


class TextRecord(NamedTuple):
    """This is one document of PubTator text, with the fields of each of its other lines."""

    doc_id: str
    passages: list[str]
    mentions: list[list[str]]
    relations: list[list[str]]


def read_pubtator(path: Path) -> Iterator[Document]:
    if archives.is_archive(first_block(path)):
        return archives.read_archive(path, FILE_SUFFIXES, _read_file)
    return _read_file(path)


def _read_file(path: Path) -> Iterator[Document]:
    start = opening(path)
    if TEXT_LINE.match(start):
        yield from (Document(record.doc_id, mentions_of(record)) for record in text_records(path))
    elif start.startswith(("<", "{", "[")):
        try:
            yield from map(_from_bioc, _xml_documents(path) if start.startswith("<") else _json_documents(path))
        except KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError:
            raise UserError(f"{path}: this is not BioC: it needs documents with passages and annotations") from None
    else:
        raise UserError(f"{path}: this is neither PubTator text, with lines such as '123|t|A title', nor BioC")


def kind_of(name: str) -> str | None:
    return "disease" if name in NCBI_DISEASE_TYPES else KINDS.get(name[:4].lower())


def _mention(passage: str, start: int, text: str, kind: str, ids: str, name: str | None = None) -> list[Mention]:
    if not (known_kind := kind_of(kind)):
        return []
    concept_ids = list(dict.fromkeys((GENE_ID if known_kind == "gene" else MESH_ID).findall(ids)))
    start, end = max(0, start), max(0, start) + len(text)
    return [
        Mention(text, known_kind, concept_ids, name, passage[max(0, start - CONTEXT) : start], passage[end:][:CONTEXT])
    ]


def text_records(path: Path) -> Iterator[TextRecord]:
    with open_text(path) as file:
        lines = ((number, line.lstrip("\ufeff").rstrip("\n")) for number, line in enumerate(file, 1) if line.strip())
        for doc_id, own in groupby(lines, lambda line: re.split(r"[|\t]", line[1], maxsplit=1)[0]):
            record = TextRecord(doc_id, [], [], [])
            for number, line in own:
                fields = line.split("\t")
                if passage := TEXT_LINE.match(line):
                    record.passages.append(line[passage.end() :])
                elif len(fields) < 4 or len(fields) < 4 + fields[1].isdecimal() or not record.passages:
                    raise UserError(f"{path}: line {number} is truncated, or is not in PubTator's format")
                else:
                    (record.mentions if fields[1].isdecimal() else record.relations).append(fields)
            yield record


def mentions_of(record: TextRecord) -> list[Mention]:
    text = "".join(f"{passage} " for passage in record.passages)
    found = sorted({(int(one[1][:12]), one[3], one[4], "".join(one[5:6])) for one in record.mentions})
    return [mention for fields in found for mention in _mention(text, *fields)]


def _from_bioc(document: dict[str, Any]) -> Document:
    """A full text goes by its PMC id, and only its title and abstract are read."""
    doc_id = document.get("pmid") or document["id"]
    mentions: list[Mention] = []
    for passage in document["passages"]:
        infons = passage.get("infons") or {}
        doc_id = infons.get("article-id_pmid") or doc_id
        if (infons.get("section_type") or "title").lower() in ("title", "abstract"):
            for part in passage, *(passage.get("sentences") or ()):
                mentions += _bioc_mentions(part)
    return Document(str(doc_id), mentions)


def _bioc_mentions(passage: dict[str, Any]) -> Iterator[Mention]:
    placed = ((int(one["locations"][0]["offset"]), one) for one in passage.get("annotations") or () if one["locations"])
    for offset, one in sorted(placed, key=lambda pair: pair[0]):
        infons, start = one["infons"], offset - int(passage["offset"])
        ids = str(infons.get("identifier") or infons.get("Identifier") or infons.get("MESH") or "")
        name = str(infons["name"]) if infons.get("name") else None
        yield from _mention(passage.get("text") or "", start, one["text"] + "", infons.get("type") or "", ids, name)


def _json_documents(path: Path) -> Iterator[dict[str, Any]]:
    """A value is one document, a list of them, BioC's collection, or the answer of PubTator's API."""

    def documents(value: Any) -> Iterable[dict[str, Any]]:
        if isinstance(value, list):
            return (document for item in value for document in documents(item))
        inner = value.get("documents", value.get("PubTator3"))
        return [value] if inner is None else documents(inner)

    with open_bytes(path) as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        try:
            for value in ijson.items(file, "", multiple_values=True, use_float=True):
                yield from documents(value)
        except ijson.JSONError:
            raise UserError(f"{path}: its JSON is truncated or malformed") from None


def _xml_documents(path: Path) -> Iterator[dict[str, Any]]:
    elements = read_records(path, ("collection",), ("document",), "BioC XML")
    return (_as_json(element) for element in elements if element.tag == "document")


def _as_json(element: Element) -> dict[str, Any]:
    """BioC's JSON has the layout of its XML, with a list for each element that can be repeated."""
    fields: dict[str, Any] = {"infons": {}, "passages": [], "locations": [], **element.attrib}
    for child in element.iterchildren("*"):
        if child.tag == "infon":
            fields["infons"][child.get("key")] = child.text
        elif child.tag in ("passage", "sentence", "annotation", "location"):
            fields.setdefault(f"{child.tag}s", []).append(_as_json(child))
        else:
            fields[child.tag] = child.text or ""
    return fields
