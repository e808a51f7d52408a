"""Storing concepts, with what is derived from them: which are generic, which are drugs, and their ancestors."""

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.lake.base import Lake
from msds_spark.lake.vocabulary import vocabulary_name
from msds_spark.tables import ALIASES, ANCESTORS, CONCEPTS, GENE_VOCABULARY, TERMS, USER_TERMS, USER_VOCABULARY
from msds_spark.vocabulary.ancestors import mesh_ancestors, umls_ancestors
from msds_spark.vocabulary.marks import marked, user_marks
from msds_spark.vocabulary.user_terms import additions


def replace_vocabulary(lake: Lake, concepts: pa.Table, name: str) -> None:
    """Store the concepts of MeSH or UMLS, once its terms and aliases are stored."""
    mesh = concepts if name == "mesh" else lake.read(CONCEPTS, vocabulary="mesh")
    mesh_terms = lake.read(TERMS, ["concept_id", "term"], vocabulary="mesh")
    if _is_in_use(lake, "mesh") and name == "mesh":
        ancestors = mesh_ancestors(mesh, mesh_terms)
    else:
        names = lake.read(TERMS, ["concept_id", "term", "preferred"], vocabulary="umls", in_mesh=True)
        ancestors = umls_ancestors(mesh, mesh_terms, names, lake.read(ALIASES))
    lake.create(ANCESTORS)
    lake.replace(ANCESTORS, ancestors)
    _replace_with_additions(lake, concepts, name)
    if not _is_in_use(lake, name):  # UMLS's concepts are marked by their places in MeSH.
        apply_user_terms(lake)


def apply_user_terms(lake: Lake) -> None:
    """Bring the concepts in use into step with `user_terms`."""
    name = vocabulary_name(lake) or "mesh"
    _replace_with_additions(lake, lake.read(CONCEPTS, vocabulary=name), name)
    if genes := lake.read(CONCEPTS, vocabulary=GENE_VOCABULARY):
        replace_concepts(lake, genes, GENE_VOCABULARY)


def replace_concepts(lake: Lake, concepts: pa.Table, name: str) -> None:
    """Mark a vocabulary's concepts, and store them."""
    mesh = lake.read(CONCEPTS, vocabulary="mesh") if name == "umls" else None
    user_terms = lake.read(USER_TERMS).filter(pc.field("is_generic").is_valid())
    chosen = user_marks(user_terms, lake.read(ALIASES)) if user_terms else {}
    lake.replace(CONCEPTS, marked(concepts, chosen, mesh), vocabulary=name)


def _replace_with_additions(lake: Lake, concepts: pa.Table, name: str) -> None:
    """The user's terms are added to the vocabulary that is in use."""
    if _is_in_use(lake, name) and (user_terms := lake.read(USER_TERMS)):
        added = additions(user_terms, concepts.cast(CONCEPTS.schema), lake.read(ALIASES))
        lake.replace(TERMS, added.terms, vocabulary=USER_VOCABULARY)
        replace_concepts(lake, added.concepts, USER_VOCABULARY)
        concepts = added.retyped or concepts
    replace_concepts(lake, concepts, name)


def _is_in_use(lake: Lake, name: str) -> bool:
    return name == "umls" or vocabulary_name(lake) != "umls"
