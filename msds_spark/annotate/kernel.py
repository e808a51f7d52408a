"""From batches of documents to rows of `sentences`, and to a row for each document that could not be annotated."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.pubtator import PubTator, PubTatorBatch
from msds_spark.arrays import run_starts, slices_of
from msds_spark.corpora import Corpus
from msds_spark.errors import UserError, withholding_text
from msds_spark.tables import REJECTS, SENTENCES

PUBTATOR_COUNTS = ("documents_that_pubtator_lacks", "pubtator_mentions_placed", "pubtator_mentions_not_placed")
OUTPUT = pa.schema(
    [
        *SENTENCES.subset(*SENTENCES.columns),
        *REJECTS.subset("file", "position", "reason"),
        ("failure", pa.string()),
        *((name, pa.int32()) for name in PUBTATOR_COUNTS),
    ]
)
"""A row is a sentence, a rejected document with its `reason`, or a whole batch's `failure` or counts."""


class AnnotationKernel:
    def __init__(
        self, annotator: Callable[[], Annotator | PubTator], corpus: Corpus, name: str, size: int | None = None
    ) -> None:
        """`size` is how many documents the annotator is given at once."""
        self._annotator, self._corpus, self._name = annotator, corpus, name
        self.size = size or (500 if corpus.is_clinical else 2000)

    def __call__(self, documents: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        for batch in slices_of(documents, self.size):
            annotator, texts = self._annotator(), batch.drop_columns(["file", "position"])
            if isinstance(annotator, PubTator):
                annotator, texts = PubTatorBatch(annotator, batch["given"].to_pylist()), texts.drop_columns("given")
            rows, failed = annotate_documents(texts, annotator)
            if isinstance(annotator, PubTatorBatch):
                yield pa.record_batch({name: [annotator.counts[name]] for name in PUBTATOR_COUNTS})
            if len(rows):
                counts = np.diff(run_starts(rows["doc_id"]), append=len(rows))
                yield self._labelled(rows.append_column("sentence_count", pa.array(np.repeat(counts, counts))))
            if failed:
                rejected = batch.select(["doc_id", "text_digest", "file", "position"]).take(list(failed))
                yield self._labelled(rejected.append_column("reason", pa.array(failed.values())))

    def until(self, deadline: float, first_id: str) -> Callable[[pa.RecordBatch], Iterator[pa.RecordBatch]]:
        """Make a kernel that starts no batch after the deadline, and goes on after one that fails.

        The batch that has `first_id` is always started, so that even the shortest wave gets something done.
        """

        def kernel(documents: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            for batch in slices_of(documents, self.size):
                if time.time() < deadline or first_id in batch["doc_id"].to_pylist():
                    try:
                        with withholding_text(self._corpus.is_clinical):
                            made = list(self(batch))
                    except Exception as error:
                        message = str(error) if isinstance(error, UserError) else repr(error)
                        made = [pa.record_batch({"failure": [message]})]
                    yield from made

        return kernel

    def _labelled(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        for column, value in {"source": self._corpus.source, "annotator": self._name}.items():
            rows = rows.append_column(column, pa.repeat(value, len(rows)))
        return rows
