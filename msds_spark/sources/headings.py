"""MeSH headings, from NLM's markup to Arrow.

A citation has some thirty descriptor and qualifier names, and reading them element by element takes longer
than all its other fields. So they stay as markup until a whole batch can be split at once.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from xml.sax.saxutils import escape, unescape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.tables import HEADING

# As lxml writes it: attributes in double quotes, and no entities but those for &, < and >.
NAME = re.compile(r"<(Descriptor|Qualifier)Name\b([^>]*)>([^<]*)$")
UI = re.compile(r' UI="(\w+)"')
PIECE = pa.struct([("kind", pa.int8()), ("id", pa.string()), ("name", pa.string()), ("major", pa.bool_())])
OTHER, DESCRIPTOR, QUALIFIER = range(3)


def markup(descriptor: tuple[str, bool], qualifiers: Sequence[tuple[str, bool]]) -> str:
    """A heading whose parts are each (name, is a major topic)."""
    parts = [("Descriptor", *descriptor), *(("Qualifier", *qualifier) for qualifier in qualifiers)]
    return "".join(
        f'<{kind}Name MajorTopicYN="{"NY"[major]}">{escape(name)}</{kind}Name>' for kind, name, major in parts
    )


def heading_lists(markups: pa.StringArray) -> pa.ListArray:
    split = pc.split_pattern(markups, "</")
    encoded = split.values.dictionary_encode()
    distinct = pa.array(map(_read_piece, encoded.dictionary.to_pylist()), PIECE)
    pieces = encoded.indices.to_numpy()
    kinds = distinct.field("kind").to_numpy()[pieces]
    descriptors, qualifiers = np.flatnonzero(kinds == DESCRIPTOR), np.flatnonzero(kinds == QUALIFIER)

    def columns(at: np.ndarray) -> list[pa.Array]:
        return distinct.take(pieces[at]).flatten()[1:]

    def lists(starts: np.ndarray, members: np.ndarray, values: list[pa.Array], kind: pa.StructType) -> pa.ListArray:
        offsets = np.searchsorted(members, starts).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(values, fields=list(kind)))

    qualifier_type = HEADING.field("qualifiers").type.value_type
    of_descriptor = lists(np.append(descriptors, len(pieces)), qualifiers, columns(qualifiers), qualifier_type)
    return lists(split.offsets.to_numpy(), descriptors, [*columns(descriptors), of_descriptor], HEADING)


@lru_cache(maxsize=1 << 18)  # MeSH has some 30,000 names
def _read_piece(piece: str) -> tuple[int, str | None, str | None, bool | None]:
    if not (found := NAME.search(piece)):
        return OTHER, None, None, None
    kind, attributes, name = found.groups()
    ui = UI.search(attributes)
    return (
        DESCRIPTOR if kind == "Descriptor" else QUALIFIER,
        ui and ui[1],
        unescape(name).strip(),
        'MajorTopicYN="Y"' in attributes,
    )
