"""Turning a batch of articles or notes into rows of annotated sentences."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.annotate.note_sentences import split_note, without_masks
from msds_spark.annotate.protocol import Annotator, Mentions
from msds_spark.annotate.sentences import split_abstract, split_title
from msds_spark.arrays import Ints, expand


class Sentences(NamedTuple):
    texts: list[str]
    readable: list[str]
    """The texts with their de-identification masks blanked out, so that offsets in both agree."""
    document: Ints
    number: Ints
    """Each sentence's number within its document."""


def split_documents(documents: pa.RecordBatch) -> Sentences:
    """Notes have the column `text`; articles have `title` and `abstract`."""
    is_notes = "text" in documents.schema.names
    if is_notes:
        split = list(map(split_note, documents["text"].to_pylist()))
    else:
        parts = zip(documents["title"].to_pylist(), documents["abstract"].to_pylist(), strict=True)
        split = [split_title(title) + split_abstract(abstract or "") for title, abstract in parts]
    texts, counts = list(chain.from_iterable(split)), np.fromiter(map(len, split), np.int64)
    return Sentences(
        texts, list(map(without_masks, texts)) if is_notes else texts, *expand(np.zeros_like(counts), counts)
    )


def annotate_documents(documents: pa.RecordBatch, annotator: Annotator) -> tuple[pa.RecordBatch, Mapping[int, str]]:
    """Return a row for each sentence, with its document's other columns, and the reason why any document has none."""
    texts, readable, document, number = split_documents(documents)
    mentions = annotator.annotate(readable, document) if texts else Mentions.of([], {})
    rows = (
        documents.select([name for name in documents.schema.names if name not in ("title", "abstract", "text")])
        .take(document)
        .append_column("sentence_index", pa.array(number, pa.int32()))
        .append_column("text", pa.array(texts, pa.string()))
        .append_column("mentions", mentions.by_sentence(len(texts)))
    )
    empty = np.flatnonzero(np.bincount(document, minlength=len(documents)) == 0).tolist()
    if mentions.failed:
        rows = rows.filter(~np.isin(document, list(mentions.failed)))
    return rows, {**dict.fromkeys(empty, "it has no sentences"), **mentions.failed}
