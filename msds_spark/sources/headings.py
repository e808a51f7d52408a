"""MeSH headings, from NLM's markup to Arrow.

A citation has some thirty descriptor and qualifier names, and reading them element by element takes longer
than all its other fields. So they stay as markup until a whole batch can be split at once.
"""

import re
from functools import lru_cache
from itertools import chain, repeat
from xml.sax.saxutils import escape, unescape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.tables import HEADING

# The markup is always in lxml's form: attributes have double quotes, and only &, < and > are escaped.
NAME = re.compile(r"<(Descriptor|Qualifier)Name\b([^>]*)>([^<]*)$")
UI = re.compile(r' UI="(\w+)"')
ELEMENT = pa.struct([("kind", pa.int8()), ("id", pa.string()), ("name", pa.string()), ("major", pa.bool_())])
OTHER, DESCRIPTOR, QUALIFIER = range(3)


def heading_markup(text: str) -> str:
    """Build NLM's XML for a heading such as '*Asthma/diagnosis/*drug therapy', where a star marks a major topic."""
    kinds = chain(["Descriptor"], repeat("Qualifier"))
    return "".join(
        f'<{kind}Name MajorTopicYN="{"NY"["*" in part]}">{escape(part.strip(" *"))}</{kind}Name>'
        for kind, part in zip(kinds, text.split("/"), strict=False)
    )


def heading_lists(markups: pa.StringArray) -> pa.ListArray:
    """Parse a batch of heading markup by splitting at closing tags and reading each distinct element only once."""
    split = pc.split_pattern(markups, "</")
    encoded = split.values.dictionary_encode()
    distinct = pa.array(map(_read_element, encoded.dictionary.to_pylist()), ELEMENT)
    elements = encoded.indices.to_numpy()
    kinds = distinct.field("kind").to_numpy()[elements]
    descriptors, qualifiers = np.flatnonzero(kinds == DESCRIPTOR), np.flatnonzero(kinds == QUALIFIER)

    def columns(at: np.ndarray) -> list[pa.Array]:
        return distinct.take(elements[at]).flatten()[1:]

    def lists(starts: np.ndarray, members: np.ndarray, values: list[pa.Array], kind: pa.StructType) -> pa.ListArray:
        offsets = np.searchsorted(members, starts).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(values, fields=list(kind)))

    qualifier_type = HEADING.field("qualifiers").type.value_type
    of_descriptor = lists(np.append(descriptors, len(elements)), qualifiers, columns(qualifiers), qualifier_type)
    return lists(split.offsets.to_numpy(), descriptors, [*columns(descriptors), of_descriptor], HEADING)


@lru_cache(maxsize=1 << 18)  # MeSH has some 30,000 names
def _read_element(element: str) -> tuple[int, str | None, str | None, bool | None]:
    if not (found := NAME.search(element)):
        return OTHER, None, None, None
    kind, attributes, name = found.groups()
    ui = UI.search(attributes)
    return (
        DESCRIPTOR if kind == "Descriptor" else QUALIFIER,
        ui and ui[1],
        unescape(name).strip(),
        'MajorTopicYN="Y"' in attributes,
    )
