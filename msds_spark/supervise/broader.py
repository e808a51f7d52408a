"""The broader MeSH descriptors that an indexer might use in place of a concept's own."""

from collections.abc import Mapping

import pyarrow as pa


def broader_descriptors(concepts: pa.Table, numbers: Mapping[str, int]) -> pa.ListArray:
    """List each concept's parents in the tree, its pharmacological actions, and the headings that it maps to."""
    rows = concepts.select(["descriptor_id", "name", "tree_numbers", "actions", "mapped_to"]).to_pydict()
    by_name: dict[str, int] = {}
    by_place: dict[str, int] = {}
    for descriptor, name, places in zip(rows["descriptor_id"], rows["name"], rows["tree_numbers"], strict=True):
        if descriptor in numbers:
            by_name[name] = numbers[descriptor]
            by_place |= dict.fromkeys(places or (), numbers[descriptor])
    found = []
    for places, actions, headings in zip(rows["tree_numbers"], rows["actions"], rows["mapped_to"], strict=True):
        parents = {by_place.get(place.rpartition(".")[0], -1) for place in places or ()}
        named = {by_name.get(name, -1) for name in (*(actions or ()), *(headings or ()))}
        found.append(sorted((parents | named) - {-1}))
    return pa.array(found, pa.list_(pa.int32()))
