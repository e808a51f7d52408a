"""Building the `concepts`, `terms` and `aliases` tables from the rows of the UMLS Metathesaurus."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import to_numpy
from msds_spark.tables import ALIASES, CONCEPTS, TERMS

ATOM_COLUMNS = ("CUI", "LAT", "TS", "STT", "ISPREF", "SDUI", "SAB", "STR", "SUPPRESS")
IS_MESH = pc.field("SAB") == "MSH"  # translations of MeSH have the same ids under other source names


class Umls(NamedTuple):
    concepts: pa.Table
    terms: pa.Table
    aliases: pa.Table


def wanted_atoms(sources: Collection[str], languages: Collection[str], suppressed: bool) -> pc.Expression:
    wanted = pc.field("LAT").isin([language.upper() for language in languages])
    if sources:
        wanted &= pc.field("SAB").isin([source.upper() for source in sources])
    return wanted if suppressed else wanted & pc.field("SUPPRESS").isin(["N", ""])


def build(
    atoms: Iterable[pa.Table], wanted: pc.Expression, types: pa.Table, retired: pa.Table, files: tuple[str, str]
) -> Umls:
    """Build the three tables. A concept keeps its link to MeSH even if `wanted` excludes its MeSH names."""
    kept, links = [], []
    for block in atoms:
        links.append(block.filter(IS_MESH & (pc.field("SDUI") != "")).group_by(["SDUI", "CUI"]).aggregate([]))
        kept.append(_as_terms(block.filter(wanted)))
    terms, first = _distinct_terms(pa.concat_tables(kept))
    ids, link = terms["concept_id"].take(first), pa.concat_tables(links).group_by(["SDUI", "CUI"]).aggregate([])

    descriptors = link.filter(pc.starts_with(pc.field("SDUI"), "D")).group_by("CUI").aggregate([("SDUI", "min")])
    typed = types.sort_by("TUI").group_by("CUI", use_threads=False).aggregate([("TUI", "list")])
    empty = pa.scalar([], pa.list_(pa.string()))
    columns = {
        "concept_id": ids,
        "name": terms["term"].take(first),
        "descriptor_id": descriptors["SDUI_min"].take(pc.index_in(ids, descriptors["CUI"])),
        "semantic_types": typed["TUI_list"].take(pc.index_in(ids, typed["CUI"])).fill_null(empty),
        **{name: pa.repeat(empty, len(ids)) for name in ("tree_numbers", "actions", "mapped_to")},
        **{
            name: pa.repeat(text, len(ids))
            for name, text in zip(("file", "types_file", "vocabulary"), (*files, "umls"), strict=True)
        },
        **dict.fromkeys(("is_generic", "is_drug"), pa.nulls(len(ids), pa.bool_())),
    }
    merged = retired.filter(pc.field("REL") == "SY").select(["CUI1", "CUI2"])
    aliases = pa.concat_tables(
        part.rename_columns(ALIASES.schema.names) for part in (link.select(["SDUI", "CUI"]), merged)
    )
    aliases = aliases.filter(pc.is_in(aliases["concept_id"], ids)).group_by(aliases.schema.names).aggregate([])
    return Umls(pa.table(columns).select(CONCEPTS.schema.names), terms, aliases)


def _as_terms(atoms: pa.Table) -> pa.Table:
    """Convert atoms to terms, where the lowest `rank` is the best candidate for the concept's name."""
    rank = sum(
        weight * to_numpy(pc.not_equal(atoms[column], best))
        for column, best, weight in (("TS", "P", 4), ("STT", "PF", 2), ("ISPREF", "Y", 1))
    )
    return pa.table(
        {
            "concept_id": atoms["CUI"],
            "term": atoms["STR"],
            "rank": np.asarray(rank, np.int8),
            "in_mesh": pc.equal(atoms["SAB"], "MSH"),
        }
    )


def _distinct_terms(atoms: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """Return the distinct terms, and the row number of each concept's preferred name."""
    terms = atoms.group_by(["concept_id", "term"]).aggregate([("rank", "min"), ("in_mesh", "any")])
    terms = terms.sort_by([(column, "ascending") for column in ("concept_id", "rank_min", "term")])
    concept = to_numpy(terms["concept_id"].combine_chunks().dictionary_encode().indices)
    preferred = np.diff(concept, prepend=-1) != 0
    columns = [terms["concept_id"], terms["term"], preferred, terms["in_mesh_any"], pa.repeat("umls", len(terms))]
    return pa.table(columns, TERMS.schema.names), np.flatnonzero(preferred)
