"""What a recipe is, and what it may know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Knowledge:
    """The knowledge tables, narrowed to one vocabulary and one relation."""

    concepts: DataFrame
    terms: DataFrame
    valid_types: Sequence[tuple[str, str]]
    known_pairs: DataFrame
    """Each (`subject_id`, `object_id`) once."""


class Recipe(Protocol):
    name: str
    needed_qualifiers: Sequence[frozenset[str]]
    """It reads the articles that have a MeSH qualifier from each of these sets."""
    needs_known_pairs: bool
    labels: Mapping[str, int | None]
    """The label that each of its rules gives, or None for a rule that drops the pair."""

    def facts(self, articles: DataFrame, knowledge: Knowledge) -> DataFrame:
        """A row for each of the articles: its `doc_id`, and whatever `judge` needs to know about it."""
        ...

    def judge(self, sentences: DataFrame, knowledge: Knowledge) -> DataFrame:
        """Pairs of mentions from sentences that carry their article's facts, each with the `rule` that settles it."""
        ...
