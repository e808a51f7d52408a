"""Abstracts with the relations that each one states, as PubTator text. BC5CDR and BioRED come in this form."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from msds_spark.errors import UserError
from msds_spark.sources.labeled.pair import files_by_split
from msds_spark.sources.pubtator import KINDS, MESH_ID, TextRecord, text_records

RELATIONS = {"cid": "causes", "positive_correlation": "causes", "negative_correlation": "treats"}
RELATIONS |= {"treat": "treats", "cause": "causes", "prevent": "prevents"}
RELATIONS |= {name: name for name in RELATIONS.values()}


class LabeledDocument(NamedTuple):
    doc_id: str
    title: str
    abstract: str
    relations: list[tuple[str, str, str]]
    covers: list[str]
    split: str


def read_documents(paths: Sequence[str]) -> Iterator[LabeledDocument]:
    """A file is taken to list every instance of each relation that it has any of."""
    for path, split in files_by_split(paths, (".txt", ".pubtator")):
        records = [(record, sorted(set(_relations(record)))) for record in text_records(path)]
        if not (covers := sorted({relation for _, found in records for _, relation, _ in found})):
            raise UserError(f"{path}: it has no relations between a chemical and a disease, such as CID")
        for record, found in records:
            title, *abstract = (" ".join(passage.split()) for passage in record.passages)
            yield LabeledDocument(record.doc_id, title, " ".join(abstract), found, covers, split)


def _relations(record: TextRecord) -> Iterator[tuple[str, str, str]]:
    kinds = {
        concept: KINDS.get(fields[4][:4].lower())
        for fields in record.mentions
        for concept in MESH_ID.findall("".join(fields[5:6]))
    }
    for _, name, *ids in record.relations:
        if relation := RELATIONS.get(name.strip().lower()):
            for subject, object_ in permutations(MESH_ID.findall(",".join(map(str.strip, ids[:2]))), 2):
                if (kinds.get(subject), kinds.get(object_)) == ("chemical", "disease"):
                    yield subject, relation, object_
