"""Adding MeSH files to what a lake holds, with the same result in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from msds_spark.sources.mesh import MeshRecord
from msds_spark.tables import CONCEPTS, TERMS
from msds_spark.vocabulary.tree_types import derive_types


@dataclass(slots=True)
class Entry:
    record: MeshRecord
    file: str
    real_types: list[str]
    types_file: str | None


class Mesh:
    """A record comes from the latest release that has it, and its types from the latest that gives any."""

    def __init__(self, concepts: pa.Table, terms: pa.Table) -> None:
        names = defaultdict(list)
        for concept_id, term in zip(terms["concept_id"].to_pylist(), terms["term"].to_pylist(), strict=True):
            names[concept_id].append(term)
        self._entries: dict[str, Entry] = {}
        for row in concepts.to_pylist():
            stored = row | {"terms": names[row["concept_id"]]}
            record = MeshRecord(*(stored[field] for field in MeshRecord._fields))
            self._entries[record.concept_id] = Entry(record, row["file"], record.semantic_types, row["types_file"])

    def add(self, file: str, records: Iterable[MeshRecord]) -> int:
        count = 0
        for record in records:
            count += 1
            entry = self._entries.setdefault(record.concept_id, Entry(record, file, [], None))
            if entry.record is not record and _release(file) >= _release(entry.file):
                entry.record, entry.file = record, file
            if record.semantic_types and (not entry.types_file or _release(file) >= _release(entry.types_file)):
                entry.real_types, entry.types_file = sorted(set(record.semantic_types)), file
        return count

    def concepts(self) -> pa.Table:
        return CONCEPTS.arrow(list(self._concept_rows()))

    def terms(self) -> pa.Table:
        records = (entry.record for _, entry in sorted(self._entries.items()))
        return TERMS.arrow(
            [
                (record.concept_id, term, term == record.name, True, "mesh")
                for record in records
                for term in sorted({record.name, *record.terms})
            ]
        )

    def _concept_rows(self) -> Iterator[tuple]:
        # A name that has changed between releases stays on as an entry term.
        descriptors = [entry.record for _, entry in sorted(self._entries.items()) if entry.record.tree_numbers]
        trees = {term: record.tree_numbers for record in descriptors for term in record.terms}
        trees |= {record.name: record.tree_numbers for record in descriptors}

        def places(names: list[str]) -> list[str]:
            return [number for name in names for number in trees.get(name, ())]

        for concept_id, entry in sorted(self._entries.items()):
            _, name, _, tree_numbers, _, actions, mapped_to = entry.record
            types = (
                entry.real_types
                if entry.types_file
                else derive_types(tree_numbers or places(mapped_to), places(actions))
            )
            descriptor_id = concept_id if concept_id.startswith("D") else None
            yield (
                concept_id,
                name,
                descriptor_id,
                types,
                entry.types_file,
                tree_numbers,
                actions,
                mapped_to,
                entry.file,
                "mesh",
            )


def _release(file: str) -> tuple[str, str]:
    """NLM's names hold the year: desc2024.xml, d2024.bin."""
    year = re.search(r"(?:19|20)\d\d", file)
    return year[0] if year else "", file
