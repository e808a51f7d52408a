"""A slice of `examples`, or of `predictions` with their `verdicts`, and what the ledger says of it.

For each document, the ledger has the revision and the settings that its rows were made from, and a checksum of those
rows. Rows are current only if all three still hold, so a kill between two commits, or another client's edit, is mended
by the next run.
"""

from dataclasses import dataclass
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import CLINICAL, CORPORA, LITERATURE, Corpus
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.tables import ALIGNED, Table

PLACE = ("sentence_index", "subject_id", "subject_start", "object_id", "object_start")
CHECKED = {
    "examples": ("example_id", "label", "rule"),
    "predictions": ("assertion", "relation", "score", *PLACE),
    "verdicts": ("verdict", "relation", "score", "sentences", *PLACE),
}
"""These columns make a checksum. A kernel gives rows of several tables, and only a table's own have its first."""


@dataclass(frozen=True)
class Slice:
    corpus: Corpus
    """Its rows come from this corpus's documents."""
    table: Table
    partition: dict[str, str]

    @staticmethod
    def of_model(corpus: Corpus, model: str) -> Slice:
        return Slice(corpus, corpus.predictions, {"model": model})

    @property
    def tables(self) -> list[Table]:
        """List the tables that hold its rows. They share one entry in the ledger."""
        return [self.table, self.corpus.verdicts] if "model" in self.partition else [self.table]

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
        hashes = (F.when(is_row_of(table), F.hash(*_checked(table))) for table in self.tables)
        return F.sum(F.coalesce(*hashes)).alias("checksum")

    def checksums(self, tables: SparkTables) -> DataFrame:
        parts = (tables.read(table, **self.values) for table in self.tables)
        rows = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), parts)
        return rows.groupBy("doc_id").agg(self.checksum())

    def entries(self, tables: SparkTables) -> DataFrame:
        return tables.read(self.ledger, slice=self.name)

    def record(self, tables: SparkTables, revisions: DataFrame) -> None:
        """Enter rows that were written whole in the ledger. `revisions` has each document's `digest`."""
        entries = (
            self.checksums(tables).join(revisions, "doc_id").withColumns({"counts": F.array(), "settings": F.lit(0)})
        )
        tables.overwrite_if_changed(self.ledger, entries, slice=self.name)


def is_row_of(table: Table) -> Column:
    return F.col(_checked(table)[0]).isNotNull()


def _checked(table: Table) -> tuple[str, ...]:
    return CHECKED[table.name.rpartition("/")[2]]


def stored_slices(lake: Lake) -> list[Slice]:
    found = []
    for corpus in CORPORA:
        models = {part["model"] for table in (corpus.predictions, corpus.verdicts) for part in lake.partitions(table)}
        found += [Slice.of_model(corpus, model) for model in sorted(models)]
        partitions = lake.partitions(corpus.examples)
        aligned = sorted({part["recipe"] for part in partitions if part["recipe"].startswith(ALIGNED)})
        found += [Slice(corpus, corpus.examples, part) for part in partitions if part["recipe"] not in aligned]
        sources = CORPORA if corpus.is_clinical else [corpus]
        found += [Slice(source, corpus.examples, {"recipe": recipe}) for recipe in aligned for source in sources]
    return found
