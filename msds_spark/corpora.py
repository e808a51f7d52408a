"""The two bodies of text, whose tables are kept apart so that access to one can be granted without the other."""

from typing import NamedTuple

from msds_spark import tables
from msds_spark.tables import Table


class Corpus(NamedTuple):
    source: str
    is_clinical: bool
    documents: Table
    text_columns: tuple[str, ...]

    @property
    def sentences(self) -> Table:
        return self._own(tables.SENTENCES)

    @property
    def examples(self) -> Table:
        return self._own(tables.EXAMPLES)

    @property
    def predictions(self) -> Table:
        return self._own(tables.PREDICTIONS)

    @property
    def verdicts(self) -> Table:
        return self._own(tables.VERDICTS)

    @property
    def evidence(self) -> Table:
        return self._own(tables.EVIDENCE)

    @property
    def facts(self) -> Table:
        return self._own(tables.FACTS)

    @property
    def ledger(self) -> Table:
        return self._own(tables.LEDGER)

    @property
    def staged(self) -> Table:
        return self._own(tables.STAGED)

    def _own(self, table: Table) -> Table:
        return table.clinical if self.is_clinical else table

    def extract_stage(self, recipe: str, relation: str) -> str:
        """Return the name in `runs` of the stage that makes this slice of examples."""
        return f"extract {recipe} {relation}{' from notes' * self.is_clinical}"


LITERATURE = Corpus("medline", False, tables.ARTICLES, ("title", "abstract"))
CLINICAL = Corpus("notes", True, tables.NOTES, ("text",))
CORPORA = (LITERATURE, CLINICAL)
