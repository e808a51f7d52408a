"""From a batch of documents to its rows of `sentences`."""

from itertools import chain

import numpy as np
import pyarrow as pa

from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.sentences import split_abstract, split_title
from msds_spark.arrays import expand


def annotate_documents(documents: pa.RecordBatch, annotator: Annotator) -> pa.RecordBatch:
    """`documents` has `title` and `text`. Its other columns are repeated on each of a document's sentences."""
    texts = zip(documents["title"].to_pylist(), documents["text"].to_pylist(), strict=True)
    split = [split_title(title or "") + split_abstract(text or "") for title, text in texts]
    sentences = list(chain.from_iterable(split))
    counts = np.fromiter(map(len, split), np.int64)
    document, index = expand(np.zeros_like(counts), counts)
    return (
        documents.drop_columns(["title", "text"])
        .take(document)
        .append_column("sentence_index", pa.array(index, pa.int32()))
        .append_column("text", pa.array(sentences, pa.string()))
        .append_column("mentions", annotator.annotate(sentences or [""], document).by_sentence(len(sentences)))
    )
