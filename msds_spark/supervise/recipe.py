"""What a recipe is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from msds_spark.arrays import Bools
from msds_spark.supervise.indexing import Indexing, QualifierSets
from msds_spark.supervise.pairs import Mentions, Pairs


class Rule(NamedTuple):
    name: str
    label: int | None
    """None drops the pair."""
    if_known: bool = False
    """The rule holds only for known pairs. Those can be too many for a worker, so Spark joins them afterwards."""


class Context(NamedTuple):
    indexing: Indexing
    in_known_pairs: Mapping[str, Bools]
    """For each role, which concepts take it in some known pair. Only for a recipe that gives such pairs a 1."""


class Recipe(Protocol):
    name: str
    needed_qualifiers: QualifierSets
    """It reads the articles that have a MeSH qualifier from each of these sets."""
    heading_qualifiers: QualifierSets
    """The sets that `Mentions.heading_sets` tells it about."""
    rules: Sequence[Rule]
    """The first that holds for a pair settles it."""

    def judge(self, mentions: Mentions, context: Context) -> tuple[Pairs, Sequence[Bools]]:
        """Pairs that include all the type-valid ones and, for each rule, the pairs that it holds for."""
        ...
