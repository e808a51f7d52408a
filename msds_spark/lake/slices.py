"""A slice of `examples` or `predictions`, and what the ledger says of it.

For each document, the ledger has the revision and the settings that its rows were made from, and a checksum of those
rows. Rows are current only if all three still hold, so a kill between two commits, or another client's edit, is mended
by the next run.
"""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import CLINICAL, CORPORA, LITERATURE, Corpus
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.tables import ALIGNED, Table

EXAMPLE_CHECKS = ("example_id", "label", "rule")
PREDICTION_CHECKS = ("sentence_index", "subject_id", "subject_start", "object_id", "object_start", "relation", "score")


@dataclass(frozen=True)
class Slice:
    corpus: Corpus
    """Its rows come from this corpus's documents."""
    table: Table
    partition: dict[str, str]

    @property
    def is_aligned(self) -> bool:
        return self.partition.get("recipe", "").startswith(ALIGNED)

    @property
    def name(self) -> str:
        return "/".join([self.table.name, *(value for _, value in sorted(self.values.items()))])

    @property
    def values(self) -> dict[str, str]:
        """Return the values that its rows have. A clinical set's rows from both corpora share one table."""
        return self.partition | ({"source": self.corpus.source} if self.is_aligned else {})

    @property
    def ledger(self) -> Table:
        return (CLINICAL if self.table.is_clinical else LITERATURE).ledger

    @property
    def revision(self) -> str:
        """Name the documents' column that changes whenever their rows here may. Recipes read MeSH headings too."""
        is_by_recipe = "recipe" in self.partition and not self.is_aligned
        return "digest" if is_by_recipe and not self.corpus.is_clinical else "text_digest"

    def checksum(self) -> Column:
        """Aggregate one document's rows into a number. It is null if there are none."""
        columns = PREDICTION_CHECKS if "model" in self.partition else EXAMPLE_CHECKS
        return F.sum(F.when(F.col(columns[0]).isNotNull(), F.hash(*columns))).alias("checksum")

    def checksums(self, tables: SparkTables) -> DataFrame:
        return tables.read(self.table, **self.values).groupBy("doc_id").agg(self.checksum())

    def entries(self, tables: SparkTables) -> DataFrame:
        return tables.read(self.ledger, slice=self.name)

    def record(self, tables: SparkTables, revisions: DataFrame) -> None:
        """Enter rows that were written whole in the ledger. `revisions` has each document's `digest`."""
        entries = (
            self.checksums(tables).join(revisions, "doc_id").withColumns({"counts": F.array(), "settings": F.lit(0)})
        )
        tables.overwrite_if_changed(self.ledger, entries, slice=self.name)


def stored_slices(lake: Lake) -> list[Slice]:
    found = []
    for corpus in CORPORA:
        found += [Slice(corpus, corpus.predictions, partition) for partition in lake.partitions(corpus.predictions)]
        partitions = lake.partitions(corpus.examples)
        aligned = sorted({part["recipe"] for part in partitions if part["recipe"].startswith(ALIGNED)})
        found += [Slice(corpus, corpus.examples, part) for part in partitions if part["recipe"] not in aligned]
        sources = CORPORA if corpus.is_clinical else [corpus]
        found += [Slice(source, corpus.examples, {"recipe": recipe}) for recipe in aligned for source in sources]
    return found
