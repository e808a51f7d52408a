"""A partition of `examples` or `predictions`, and its entries in the ledger."""

from dataclasses import dataclass

import pyarrow.dataset as ds

from msds_spark.lake.corpora import Corpus
from msds_spark.lake.reader import ALIGNED, LakeReader, stream
from msds_spark.lake.tables import LEDGER, Table
from msds_spark.lake.writer import Lake


@dataclass(frozen=True)
class Slice:
    corpus: Corpus
    table: Table
    partition: dict[str, str]

    @property
    def name(self) -> str:
        return "/".join([self.table.name, *(self.partition[key] for key in sorted(self.partition))])

    @property
    def revision(self) -> str:
        """The documents' column that changes whenever their rows here may. Recipes read MeSH headings too."""
        is_by_recipe = not self.partition.get("recipe", ALIGNED).startswith(ALIGNED)
        return "digest" if is_by_recipe and not self.corpus.is_clinical else "text_digest"


def stored_slices(lake: LakeReader, corpus: Corpus) -> list[Slice]:
    tables = corpus.examples, corpus.predictions
    return [Slice(corpus, table, values) for table in tables for values in lake.partitions(table)]


def record(lake: Lake, target: Slice) -> None:
    """Enter a slice that was written whole in the ledger, as made from the documents as they are now."""
    batches = stream(lake.dataset(target.table, **target.partition), ["doc_id"])
    doc_ids = list({doc_id for batch in batches for doc_id in batch[0].unique().to_pylist()})
    rows = lake.dataset(target.corpus.documents).to_table(["doc_id", target.revision], ds.field("doc_id").isin(doc_ids))
    digests = dict(zip(*rows.to_pydict().values(), strict=True))
    entries: list[tuple] = [(doc_id, digests.get(doc_id, 0), [], target.name) for doc_id in doc_ids]
    lake.replace(target.corpus.ledger, LEDGER.arrow(entries), slice=target.name)
