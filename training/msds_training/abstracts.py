"""Abstracts that people have labelled, read from their raw text as any others would be."""

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.arrays import conform, flatten
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.pairs import SENTENCE_COLUMNS
from msds_spark.tables import SENTENCES


def annotated(documents: pa.Table, annotator: Annotator) -> pa.Table:
    """Split and annotate rows of `doc_id`, `title` and `abstract`."""
    rows = documents.select(["doc_id", "title", "abstract"]).append_column(
        "source", pa.repeat("medline", len(documents))
    )
    schema = SENTENCES.subset(*SENTENCE_COLUMNS)
    return pa.Table.from_batches(
        [conform(annotate_documents(batch, annotator)[0], schema) for batch in rows.to_batches(500)], schema
    )


def gold_triples(documents: pa.Table, knowledge: Knowledge) -> pa.RecordBatch:
    """List the relations of rows of `labeled_documents`, with the lake's own id for each concept that it has."""
    document, triples = flatten(documents["relations"].combine_chunks())
    columns = {"doc_id": documents["doc_id"].combine_chunks().take(document), "relation": triples.field("relation")}
    for name in (f"{role}_id" for role in ROLES):
        number = knowledge.ids.first(triples.field(name))
        columns[name] = pc.coalesce(knowledge.ids.ids.take(pa.array(number, mask=number < 0)), triples.field(name))
    return pa.record_batch(columns)
