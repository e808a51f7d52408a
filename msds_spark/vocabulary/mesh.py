"""Adding MeSH files to what a lake holds, with the same result in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from msds_spark.sources.mesh import MeshRecord
from msds_spark.tables import CONCEPTS, TERMS, UNMARKED
from msds_spark.vocabulary.tree_types import descriptor_types, supplementary_types


@dataclass(slots=True)
class Entry:
    record: MeshRecord
    file: str
    stated_types: list[str]
    types_file: str | None


class Mesh:
    """Each record comes from the latest release that has it, and its types from the latest release that states any."""

    def __init__(self, concepts: pa.Table, terms: pa.Table) -> None:
        names = defaultdict(list)
        for concept_id, term in zip(terms["concept_id"].to_pylist(), terms["term"].to_pylist(), strict=True):
            names[concept_id].append(term)
        self._entries: dict[str, Entry] = {}
        for row in concepts.to_pylist():
            stored = row | {"terms": names[row["concept_id"]]}
            record = MeshRecord(*(stored[field] for field in MeshRecord._fields))
            stated_types = record.semantic_types if row["types_file"] else []  # derived types are recomputed
            self._entries[record.concept_id] = Entry(record, row["file"], stated_types, row["types_file"])

    def add(self, file: str, records: Iterable[MeshRecord]) -> int:
        count = 0
        for record in records:
            count += 1
            entry = self._entries.setdefault(record.concept_id, Entry(record, file, [], None))
            if entry.record is not record and _release(file) >= _release(entry.file):
                entry.record, entry.file = record, file
            if record.semantic_types and (not entry.types_file or _release(file) >= _release(entry.types_file)):
                entry.stated_types, entry.types_file = sorted(set(record.semantic_types)), file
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
        descriptors = [entry for _, entry in sorted(self._entries.items()) if entry.record.tree_numbers]
        by_name = {term: entry.record for entry in descriptors for term in entry.record.terms}
        by_name |= {entry.record.name: entry.record for entry in descriptors}

        def places(names: list[str]) -> list[list[str]]:
            return [by_name[name].tree_numbers for name in names if name in by_name]

        types_of = {
            entry.record.concept_id: descriptor_types(
                entry.record.tree_numbers, places(entry.record.actions), entry.stated_types
            )
            for entry in descriptors
        }
        for concept_id, entry in sorted(self._entries.items()):
            _, name, _, tree_numbers, _, actions, mapped_to = entry.record
            if (types := types_of.get(concept_id)) is None:
                mapped = (by_name[heading] for heading in mapped_to if heading in by_name)
                headings = [(heading.tree_numbers, types_of[heading.concept_id]) for heading in mapped]
                types = supplementary_types(name, headings, places(actions), entry.stated_types)
            descriptor_id = concept_id if concept_id.startswith("D") else None
            yield (
                concept_id,
                name,
                descriptor_id,
                sorted(types),
                entry.types_file,
                tree_numbers,
                actions,
                mapped_to,
                entry.file,
                "mesh",
                *UNMARKED,
            )


def _release(file: str) -> tuple[str, str]:
    """Return a key that sorts files by release, from the year in NLM's file names: desc2024.xml, d2024.bin."""
    year = re.search(r"(?:19|20)\d\d", file)
    return year[0] if year else "", file
