"""The two bodies of text, whose tables are kept apart so that access to one can be granted without the other."""

from typing import NamedTuple

from msds_spark.lake import tables
from msds_spark.lake.tables import Table


class Corpus(NamedTuple):
    source: str
    is_clinical: bool
    documents: Table
    text_columns: tuple[str, ...]
    sentences: Table
    examples: Table

    def extract_stage(self, recipe: str, relation: str) -> str:
        """The name in `runs` of the stage that makes this slice of its examples."""
        return f"extract {recipe} {relation}{' from notes' * self.is_clinical}"


LITERATURE = Corpus("medline", False, tables.ARTICLES, ("title", "abstract"), tables.SENTENCES, tables.EXAMPLES)
CLINICAL = Corpus("notes", True, tables.NOTES, ("text",), tables.SENTENCES.clinical, tables.EXAMPLES.clinical)
CORPORA = (LITERATURE, CLINICAL)
