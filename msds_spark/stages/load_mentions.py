"""Loading PubTator's annotations."""

import marshal
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from zlib import crc32

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.arrays import batch_of
from msds_spark.errors import UserError
from msds_spark.lake.concepts import replace_concepts
from msds_spark.sources import pubtator
from msds_spark.sources.files import find_files
from msds_spark.spark.dataframes import cached, count_where, for_join, in_files_of, with_columns_of
from msds_spark.stages.input_files import read_files
from msds_spark.stages.job import Job
from msds_spark.stages.parse_medline import PMID
from msds_spark.tables import CONCEPTS, GENE_VOCABULARY, MENTIONS, REJECTS, TERMS, Reject

GENE_TYPE = "T028"
DOCUMENTS_PER_FILE = 100_000


def load_mentions(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load mentions", writes=[MENTIONS, CONCEPTS, TERMS]) as run:
        files = find_files(paths, pubtator.SUFFIXES)
        with cached(read_files(job, files, _read, MENTIONS.subset(*MENTIONS.columns))) as parsed:
            is_rejected = F.col("doc_id").isNull()
            count, mentions, places = parsed.agg(
                F.count("doc_id"),
                F.sum(F.array_size("mentions")),
                F.collect_list(F.when(is_rejected, F.struct("file", "position"))),
            ).collect()[0]
            if not count:
                raise UserError(f"{files[0]}: it has no document with a PMID")
            job.lake.add_missing(REJECTS, [Reject(file, at, "the document has no valid PMID") for file, at in places])
            added = _commit(job, parsed.filter(~is_rejected), count)
        run.counts = {
            "files": len(files),
            "records": count + len(places),
            "rejected": len(places),
            "repeated_or_superseded": count - added,
            "documents_loaded": added,
            "mentions_of_diseases_chemicals_and_genes": mentions,
            "genes_in_the_lake": _list_genes(job),
        }


def _read(_: int, path: Path) -> Iterator[pa.RecordBatch]:
    def row(position: int, document: pubtator.Document) -> tuple:
        if not PMID.fullmatch(document.doc_id):
            return None, None, path.name, position, None
        mentions = list(map(tuple, document.mentions))
        return document.doc_id, mentions, path.name, position, crc32(marshal.dumps(mentions, 2))

    rows = (row(*numbered) for numbered in enumerate(pubtator.read_pubtator(path), 1))
    while batch := list(islice(rows, 2000)):
        yield batch_of(batch, MENTIONS.schema)


def _commit(job: Job, new: DataFrame, count: int) -> int:
    """A PMID keeps the record from the last file by name, and what that file holds now beats what it held before."""
    keys, is_new = ["doc_id", "file", "position", "digest"], F.col("is_new")
    stored = job.tables.read(MENTIONS).join(for_join(new.select("doc_id"), count), "doc_id", "left_semi")
    records = new.select(*keys, F.lit(True).alias("is_new")).union(stored.select(*keys, F.lit(False)))
    records = records.groupBy(keys).agg(F.max(is_new).alias("is_new"), F.max(~is_new).alias("is_stored"))
    order = Window.partitionBy("doc_id").orderBy(*map(F.desc, ["file", "is_new", "position", "digest"]))
    with cached(records.withColumn("wins", F.row_number().over(order) == 1)) as records:
        added, replaced = F.col("wins") & ~F.col("is_stored"), ~F.col("wins") & F.col("is_stored")
        sizes = count_where(records, added=added, replaced=replaced)
        rows = new
        if sizes["added"] < count:
            winners = for_join(records.filter(added).select(keys), sizes["added"])
            rows = new.join(winners, keys, "left_semi").dropDuplicates(["doc_id"])
        rows = in_files_of(rows, sizes["added"], DOCUMENTS_PER_FILE)
        if sizes["replaced"]:
            job.tables.merge(MENTIONS, rows, records.filter(replaced))
        elif sizes["added"]:
            job.tables.append(MENTIONS, rows)
    return sizes["added"]


def _list_genes(job: Job) -> int:
    """A gene's name is the symbol that BioC gives it, or else its commonest spelling."""
    mentions = job.tables.read(MENTIONS).select("file", F.inline("mentions")).filter(F.col("kind") == "gene")
    # A mention of several genes has only the first one's symbol.
    genes = mentions.select("*", F.posexplode("concept_ids").alias("place", "concept_id"))
    symbol = F.when((F.col("place") == 0) & (F.col("name") != F.col("concept_id")), F.col("name"))
    names = genes.groupBy("concept_id", symbol.isNotNull().alias("is_symbol"), F.coalesce(symbol, "text").alias("name"))
    best = names.agg(F.count("*").alias("count"), F.min("file").alias("file")).groupBy("concept_id")
    named = best.agg(F.max(F.struct("is_symbol", "count", "name", "file")).alias("best")).select("concept_id", "best.*")
    constants = {
        **{name: F.array().cast("array<string>") for name in ("tree_numbers", "actions", "mapped_to")},
        **{"semantic_types": F.array(F.lit(GENE_TYPE)), "types_file": F.col("file")},
        **{"term": F.col("name"), "preferred": F.lit(True), "in_mesh": F.lit(False)},
        "vocabulary": F.lit(GENE_VOCABULARY),
    }
    genes = with_columns_of(named.withColumns(constants), CONCEPTS.schema).toArrow()
    job.lake.replace(TERMS, genes.select(TERMS.schema.names), vocabulary=GENE_VOCABULARY)
    replace_concepts(job.lake, genes.select(CONCEPTS.schema.names).cast(CONCEPTS.schema), GENE_VOCABULARY)
    return len(genes)
