"""Abstracts with their mentions and relations, as PubTator text. BC5CDR, BioRED and NCBI-disease come in this form."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.labeled.pair import files_by_split
from msds_spark.sources.pubtator import MESH_ID, Mention, TextRecord, kind_of, mentions_of, text_records

RELATIONS = {"cid": "causes", "positive_correlation": "causes", "negative_correlation": "treats"}
RELATIONS |= {"treat": "treats", "cause": "causes", "prevent": "prevents"}
RELATIONS |= {name: name for name in RELATIONS.values()}


class LabeledDocument(NamedTuple):
    doc_id: str
    title: str
    abstract: str
    relations: list[tuple[str, str, str]]
    covers: list[str]
    mentions: list[Mention]
    kinds: list[str]
    split: str


def read_documents(paths: Sequence[str]) -> Iterator[LabeledDocument]:
    """A file is taken to list every instance of each relation, and of each kind of mention, that it has any of."""
    for path, split in files_by_split(paths, (".txt", ".pubtator")):
        records = [(record, sorted(set(_relations(record))), mentions_of(record)) for record in text_records(path)]
        covers = sorted({relation for _, found, _ in records for _, relation, _ in found})
        kinds = sorted({mention.kind for *_, mentions in records for mention in mentions} - {"gene"})
        if not kinds:
            raise UserError(f"{path}: it has no mentions of a chemical or a disease")
        for record, found, mentions in records:
            title, *abstract = (" ".join(passage.split()) for passage in record.passages)
            yield LabeledDocument(record.doc_id, title, " ".join(abstract), found, covers, mentions, kinds, split)


def _relations(record: TextRecord) -> Iterator[tuple[str, str, str]]:
    kinds = {
        concept: kind_of(fields[4]) for fields in record.mentions for concept in MESH_ID.findall("".join(fields[5:6]))
    }
    for _, name, *ids in record.relations:
        if relation := RELATIONS.get(name.strip().lower()):
            for subject, object_ in permutations(MESH_ID.findall(",".join(map(str.strip, ids[:2]))), 2):
                if (kinds.get(subject), kinds.get(object_)) == ("chemical", "disease"):
                    yield subject, relation, object_
