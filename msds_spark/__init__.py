"""Relation-extraction training data from the biomedical literature, with no human labelling."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msds_spark.api import Msds

__all__ = ["Msds"]


def __getattr__(name: str) -> Any:
    """Spark takes a second to import, and most commands do without it."""
    if name != "Msds":
        raise AttributeError(name)
    from msds_spark.api import Msds

    return Msds
