"""Reading a lake's vocabulary and Semantic Network."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import content_hash
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.supervise.ids import NamedConcepts
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.tables import ALIASES, CONCEPTS, GENE_VOCABULARY, SEMNET, TERMS, USER_VOCABULARY, Table


def vocabulary_name(lake: Lake) -> str | None:
    """Return `umls` once that is loaded, and otherwise `mesh`."""
    return max({part["vocabulary"] for part in lake.partitions(CONCEPTS)} & {"mesh", "umls"}, default=None)


def vocabularies_in_use(lake: Lake) -> list[str]:
    """List MeSH or UMLS, and then what adds to it."""
    stored = {part["vocabulary"] for part in lake.partitions(CONCEPTS) + lake.partitions(TERMS)}
    return [name for name in (vocabulary_name(lake), USER_VOCABULARY, GENE_VOCABULARY) if name in stored]


def require_vocabulary(lake: Lake) -> None:
    if not vocabulary_name(lake):
        raise UserError(f"{lake.root}: this lake has no vocabulary; run `msds load mesh PATH` first")


def read_terms(lake: Lake) -> pa.Table:
    """Read the names that an annotator matches. Genes' symbols are too ambiguous to be among them."""
    return _read(lake, TERMS, ["concept_id", "term", "preferred"], with_genes=False)


def read_concepts(lake: Lake, columns: list[str], with_genes: bool = True) -> pa.Table:
    return _read(lake, CONCEPTS, columns, with_genes)


def read_knowledge(lake: Lake, relations: Iterable[str]) -> Knowledge:
    """Read the concepts, and the types that these relations may hold between."""
    concepts = read_concepts(
        lake, ["concept_id", "descriptor_id", "semantic_types", "is_generic", "is_drug", "vocabulary"]
    )
    aliases, types = lake.read(ALIASES), valid_types(lake, relations)
    # A new gene comes with the documents that mention it, and changes nothing for the others.
    others = concepts.filter(pc.field("vocabulary") != GENE_VOCABULARY)
    return Knowledge(concepts, aliases, types, repr((content_hash(others), content_hash(aliases), sorted(types))))


def read_tree(lake: Lake) -> pa.Table:
    return lake.read(
        CONCEPTS, ["concept_id", "descriptor_id", "name", "tree_numbers", "actions", "mapped_to"], vocabulary="mesh"
    )


def read_knowledge_with_tree(lake: Lake) -> Knowledge:
    knowledge, tree = read_knowledge(lake, []), read_tree(lake)
    knowledge.set_tree(tree)
    knowledge.fingerprint += str(content_hash(tree))
    return knowledge


def read_names(lake: Lake) -> NamedConcepts:
    return NamedConcepts(read_concepts(lake, ["concept_id", "name"]), lake.read(ALIASES))


def _read(lake: Lake, table: Table, columns: list[str], with_genes: bool) -> pa.Table:
    require_vocabulary(lake)
    names = [name for name in vocabularies_in_use(lake) if with_genes or name != GENE_VOCABULARY]
    return pa.concat_tables(lake.read(table, columns, vocabulary=name) for name in names)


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
