"""Reading a lake's vocabulary and Semantic Network."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import content_hash
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.supervise.ids import NamedConcepts
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.tables import ALIASES, CONCEPTS, SEMNET, TERMS


def vocabulary_name(lake: Lake) -> str | None:
    """Return `umls` once that is loaded, and otherwise `mesh`."""
    return max((part["vocabulary"] for part in lake.partitions(CONCEPTS)), default=None)


def require_vocabulary(lake: Lake) -> None:
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")


def read_terms(lake: Lake) -> pa.Table:
    """Read the names that an annotator matches."""
    require_vocabulary(lake)
    return lake.read(TERMS, ["concept_id", "term", "preferred"], vocabulary=vocabulary_name(lake))


def read_knowledge(lake: Lake, relations: Iterable[str]) -> Knowledge:
    """Read the concepts, and the types that these relations may hold between."""
    require_vocabulary(lake)
    columns = ["concept_id", "descriptor_id", "semantic_types"]
    concepts, aliases = lake.read(CONCEPTS, columns, vocabulary=vocabulary_name(lake)), lake.read(ALIASES)
    types = valid_types(lake, relations)
    return Knowledge(concepts, aliases, types, repr((content_hash(concepts), content_hash(aliases), sorted(types))))


def read_names(lake: Lake) -> NamedConcepts:
    concepts = lake.read(CONCEPTS, ["concept_id", "name"], vocabulary=vocabulary_name(lake))
    return NamedConcepts(concepts, lake.read(ALIASES))


def semnet_relations(lake: Lake) -> list[str]:
    return list(lake.read(SEMNET, ["relation"])["relation"].unique().to_pylist())


def valid_types(lake: Lake, relations: Iterable[str]) -> list[tuple[str, str]]:
    """List the (subject, object) types that the Semantic Network allows for any of these relations."""
    lake.require(SEMNET, "Semantic Network", "load semnet DIR")
    if not (wanted := list(relations)):
        return []
    if not (links := lake.read(SEMNET).filter(pc.field("relation").isin(wanted)).to_pylist()):
        raise UserError(f"{lake.root}: its Semantic Network has no types for {', '.join(wanted)}")
    return [(link["subject_type"], link["object_type"]) for link in links]
