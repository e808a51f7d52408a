"""Bringing a lake of format 3 up to format 4.

Each step can be done twice, and the stamp comes last, so a killed run only does some of them again.
"""

import json
import sys
from collections.abc import Callable
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import CORPORA, LITERATURE
from msds_spark.errors import UserError
from msds_spark.lake.base import FORMAT_VERSION, PROPERTIES, Lake
from msds_spark.lake.concepts import replace_vocabulary
from msds_spark.lake.examples import misplaced_recipes
from msds_spark.lake.revisions import with_winners
from msds_spark.lake.slices import stored_slices
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.lake.triples import TRIPLE
from msds_spark.sources.citation import RETRACTED_TITLE, RETRACTED_TYPES
from msds_spark.spark.dataframes import empty, with_columns_of
from msds_spark.stages.facts import stored_models, update_facts
from msds_spark.supervise.knowledge import ROLES
from msds_spark.supervise.recipe import load_recipe
from msds_spark.tables import (
    ARTICLES,
    ASSERTED,
    CONCEPTS,
    EXAMPLES,
    FACTS,
    FILES,
    REJECTS,
    RUNS,
    STATED,
    TABLES,
    TERMS,
    TOMBSTONES,
    Table,
)
from msds_spark.vocabulary.mesh import Mesh

RETENTION, NO_TIME = "delta.deletedFileRetentionDuration", "interval 0 seconds"


def migrate(lake: Lake, spark_tables: Callable[[], SparkTables]) -> None:
    if lake.format() == FORMAT_VERSION:
        return
    if not lake.may_read_clinical:
        raise UserError(f"{lake.root}: this lake has format 3; someone who may write its clinical/ must run this once")
    print(f"Migrating {lake.root} to format {FORMAT_VERSION}, once", file=sys.stderr)
    tables = spark_tables()
    _add_columns(lake, tables)
    _list_files(lake, tables)
    _move_clinical_examples(lake, tables)
    _add_verdicts(lake, tables)
    _rebuild_ledgers(lake, tables)
    _rebuild_vocabulary(lake)
    for corpus in CORPORA:
        for model in sorted(stored_models(lake, corpus)):
            update_facts(tables, corpus, model)
    for table in filter(lake.has, TABLES):
        if not PROPERTIES.items() <= lake.read_properties(table).items():
            lake.write_properties(table, PROPERTIES)
    lake.write_stamp()


def _add_columns(lake: Lake, tables: SparkTables) -> None:
    def rewrite(table: Table, column: str, change: Callable[[DataFrame], DataFrame]) -> None:
        if lake.has(table) and column not in (rows := tables.read(table)).columns:
            tables.overwrite_with_schema(table, change(rows))

    # Format 3 did not keep PubMed's links to retraction notices, so these come only with loading a file again.
    by_type = F.arrays_overlap("publication_types", F.lit(sorted(RETRACTED_TYPES)))
    is_retracted = (by_type | F.col("title").rlike(RETRACTED_TITLE)).eqNullSafe(True)
    rewrite(ARTICLES, "is_retracted", lambda rows: rows.withColumn("is_retracted", is_retracted))

    def counted(rows: DataFrame) -> DataFrame:
        counts = rows.groupBy("doc_id").agg((F.max("sentence_index") + 1).alias("sentence_count"))
        # Format 3's engine could double rows when another client compacted the table.
        return rows.repartition("doc_id").dropDuplicates(["doc_id", "sentence_index"]).join(counts, "doc_id")

    for corpus in CORPORA:
        rewrite(
            corpus.sentences, "sentence_count", lambda rows: counted(rows).withColumn("mentions_digest", F.lit(None))
        )
        rewrite(corpus.predictions, "assertion", lambda rows: rows.withColumn("assertion", F.lit(ASSERTED)))
        rewrite(corpus.facts, "evidence_score", partial(with_columns_of, schema=FACTS.schema))
        rewrite(corpus.ledger, "checksum", lambda rows: rows.withColumns({"settings": F.lit(0), "checksum": F.lit(0)}))

    rewrite(CONCEPTS, "is_generic", partial(with_columns_of, schema=CONCEPTS.schema))

    place = ["doc_id", "file", "position"]
    origins = [
        tables.read(one.documents).select(*place, "text_digest", F.lit(one.source).alias("source")) for one in CORPORA
    ]
    rewrite(REJECTS, "source", lambda rows: rows.join(origins[0].union(origins[1]), place, "left"))


def _add_verdicts(lake: Lake, tables: SparkTables) -> None:
    """Format 3 took each stated sentence as asserted. Those stand until `msds predict` reads the documents again."""
    offsets = [f"{role}_{edge}" for role in ROLES for edge in ("start", "end")]
    best = F.max(F.struct("score", "sentence_index", "sentence", *offsets)).alias("best")
    for corpus in CORPORA:
        if lake.has(corpus.predictions) and not lake.partitions(corpus.verdicts):
            stated = tables.read(corpus.predictions).filter(F.col("score") >= STATED)
            rows = stated.groupBy("model", "doc_id", "source", *TRIPLE).agg(
                best, F.size(F.collect_set("sentence_index")).alias("sentences")
            )
            tables.overwrite(corpus.verdicts, rows.select("*", "best.*", F.lit(ASSERTED).alias("verdict")))


def _rebuild_vocabulary(lake: Lake) -> None:
    """Derive the types anew, and add the marks and the ancestors."""
    if mesh := lake.read(CONCEPTS, vocabulary="mesh"):
        replace_vocabulary(lake, Mesh(mesh, lake.read(TERMS, vocabulary="mesh")).concepts(), "mesh")
    elif umls := lake.read(CONCEPTS, vocabulary="umls"):
        replace_vocabulary(lake, umls, "umls")


def _list_files(lake: Lake, tables: SparkTables) -> None:
    """Keep only the tombstones that still stand, and work out from them which files were loaded in part."""
    if not lake.has(ARTICLES):
        return
    stored = tables.read(ARTICLES).unionByName(tables.read(TOMBSTONES), allowMissingColumns=True)
    records = with_winners(stored.withColumns({"file_number": F.lit(None).cast("int"), "is_needed": F.lit(False)}))
    standing = records.filter(F.col("wins") & F.col("reason").isNotNull())
    tables.overwrite_if_changed(TOMBSTONES, standing)

    is_thinned = F.bool_or(F.col("wins") & F.col("reason").eqNullSafe("not_needed"))
    files, readings = records.groupBy("file").agg(is_thinned).collect(), _last_readings(lake)
    lake.add_missing(FILES, [(file, one) for file, is_part in files for one in (readings if is_part else [None])])


def _last_readings(lake: Lake) -> set[str]:
    """Find what --only-needed kept, if it was always for the same recipe and that can still be read."""
    loads = map(json.loads, lake.read(RUNS, ["config"], stage="load medline", error=None)["config"].to_pylist())
    try:
        readings = [load_recipe(load["recipe"], load["relation"]).readings() for load in loads if load["only_needed"]]
    except UserError:
        readings = []
    return (set.intersection(*readings) if readings else set()) or {"unknown"}


def _move_clinical_examples(lake: Lake, tables: SparkTables) -> None:
    """The old files are deleted too, since they hold the clinical set's words."""
    for recipe in sorted(misplaced_recipes(lake)):
        rows = tables.read(EXAMPLES, recipe=recipe)
        tables.overwrite(EXAMPLES.clinical, rows, recipe=recipe, source=LITERATURE.source)
        lake.write_properties(EXAMPLES, {RETENTION: NO_TIME})
        tables.overwrite(EXAMPLES, empty(tables.spark, EXAMPLES.schema), recipe=recipe)
    if lake.read_properties(EXAMPLES).get(RETENTION) == NO_TIME:
        tables.spark.sql(f"VACUUM {tables.sql_name(EXAMPLES)}")
        tables.spark.sql(f"ALTER TABLE {tables.sql_name(EXAMPLES)} UNSET TBLPROPERTIES ('{RETENTION}')")


def _rebuild_ledgers(lake: Lake, tables: SparkTables) -> None:
    """Each slice keeps the revisions that it was made from. Its settings are unknown, so its next run redoes it."""
    targets = stored_slices(lake)
    for target in targets:
        # Aligned rows had a slice for each relation, in the ledger of their documents.
        prefix = "/".join([target.corpus.examples.name, target.partition.get("recipe", ""), ""])
        entries = target.entries(tables)
        if target.is_aligned:
            entries = entries.union(tables.read(target.corpus.ledger).filter(F.col("slice").startswith(prefix)))
        target.record(tables, entries.groupBy("doc_id").agg(F.max("digest").alias("digest")))
    for ledger in filter(lake.has, (corpus.ledger for corpus in CORPORA)):
        is_in_use = F.col("slice").isin([target.name for target in targets])
        tables.overwrite_if_changed(ledger, tables.read(ledger).filter(is_in_use))
