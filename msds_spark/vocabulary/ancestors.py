"""Working out every concept above each concept."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Ints, flatten, linked, to_numpy
from msds_spark.tables import ANCESTORS

Links = Ints
"""These are pairs of concepts' numbers, with the narrower one in the high 32 bits. They are sorted and distinct."""


def mesh_ancestors(concepts: pa.Table, terms: pa.Table) -> pa.Table:
    """Follow the tree, the mapped headings and the pharmacological actions, to any distance."""
    concepts = concepts.sort_by("concept_id")
    return _named(_mesh_links(concepts, terms), concepts["concept_id"])


def umls_ancestors(mesh: pa.Table, mesh_terms: pa.Table, umls_terms: pa.Table, aliases: pa.Table) -> pa.Table:
    """A MeSH record has several CUIs. The one with its name stands for it, and is above the others, such as brands."""
    owners = aliases.join(mesh.select(["concept_id", "name"]), "alias_id", "concept_id", "inner")
    named = umls_terms.select(["concept_id", "term", "preferred"])
    owners = owners.join(named, ["concept_id", "name"], ["concept_id", "term"], "left outer")
    owners = owners.sort_by([("preferred", "descending"), ("concept_id", "ascending")])  # Nulls come last.
    cuis = owners["concept_id"].unique().sort()
    cui = to_numpy(pc.index_in(owners["concept_id"], cuis)).astype(np.int64)
    record = to_numpy(pc.index_in(owners["alias_id"], mesh["concept_id"].combine_chunks())).astype(np.int64)

    main = np.full(len(mesh), -1)
    records, first = np.unique(record, return_index=True)
    main[records] = cui[first]
    at, above = linked(record, _mesh_links(mesh, mesh_terms))
    return _named(_links(np.append(cui, cui[at]), main[np.append(record, above)]), cuis)


def _mesh_links(concepts: pa.Table, terms: pa.Table) -> Links:
    ids = concepts["concept_id"].combine_chunks()
    owner, places = flatten(concepts["tree_numbers"].combine_chunks())
    narrower, broader = [], []
    # A part of MeSH may lack a level of the tree, so each of a tree number's prefixes is looked up.
    below, prefixes = owner, places
    while len(prefixes):
        has_more = to_numpy(pc.match_substring(prefixes, "."))
        below, prefixes = below[has_more], pc.replace_substring_regex(prefixes.filter(has_more), r"\.[^.]*$", "")
        narrower.append(below)
        broader.append(_look_up(prefixes, places, owner))

    # A name that has changed between releases stays on as an entry term.
    descriptors = np.unique(owner)
    entries = terms.filter(pc.is_in(terms["concept_id"], ids.take(descriptors))).sort_by("concept_id")
    names = pa.concat_arrays([concepts["name"].take(descriptors).combine_chunks(), entries["term"].combine_chunks()])
    numbers = np.append(descriptors, to_numpy(pc.index_in(entries["concept_id"], ids)))
    for column in "actions", "mapped_to":
        below, wanted = flatten(concepts[column].combine_chunks())
        narrower.append(below)
        broader.append(_look_up(wanted, names, numbers))
    direct = _links(np.concatenate(narrower), np.concatenate(broader))

    closed, count = direct[np.isin(direct >> 32, descriptors)], -1
    while len(closed) > count:
        closed, count = _extended(closed, closed), len(closed)
    return _extended(direct, closed)


def _extended(links: Links, further: Links) -> Links:
    """Add what is one step of `further` above the broader end of each link."""
    narrower, broader = links >> 32, links & 0xFFFFFFFF
    at, above = linked(broader, further)
    return _links(np.append(narrower, narrower[at]), np.append(broader, above))


def _links(narrower: Ints, broader: Ints) -> Links:
    """MeSH has a few loops, such as Ethics and Morals, which would put a concept above itself."""
    links = np.sort((narrower << 32 | broader)[(broader >= 0) & (broader != narrower)])
    return links[np.diff(links, prepend=-1) != 0]


def _look_up(wanted: pa.Array, keys: pa.Array, numbers: Ints) -> Ints:
    return np.append(numbers, -1)[to_numpy(pc.index_in(wanted, keys).fill_null(-1))]


def _named(links: Links, ids: pa.Array) -> pa.Table:
    return pa.table([ids.take(links >> 32), ids.take(links & 0xFFFFFFFF)], ANCESTORS.schema.names)
