"""Deriving `evidence` and `facts` from a model's verdicts."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.corpora import Corpus
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.lake.triples import PAIR, TRIPLE, distinct_pairs, numbered
from msds_spark.spark.dataframes import apply_kernel, cached, count_where, in_files_of
from msds_spark.spark.shipping import ship
from msds_spark.stages.evidence import MarkedConcepts, evidence_of
from msds_spark.supervise.novelty import Novelty
from msds_spark.tables import ANCESTORS, ASSERTED, CONTRAINDICATED, FACTS, NEGATED, UNCERTAIN

ROWS_PER_FILE = 1_000_000
OUTPUT = FACTS.subset(*(name for name in FACTS.columns if name != "model"))


def stored_models(lake: Lake, corpus: Corpus) -> set[str]:
    """A model whose last verdict has gone may still have facts to remove."""
    tables = corpus.predictions, corpus.verdicts, corpus.evidence, corpus.facts
    return {part["model"] for table in tables for part in lake.partitions(table)}


def update_facts(tables: SparkTables, corpus: Corpus, model: str) -> dict[str, int]:
    """Both tables are worked out whole, since a change to the vocabulary or the known pairs can touch any row."""
    concepts = MarkedConcepts(tables.lake)
    with cached(evidence_of(tables, corpus, tables.read(corpus.verdicts, model=model), concepts)) as evidence:
        sizes = evidence.groupBy("relation", "verdict").count().collect()
        total, relations = sum(count for *_, count in sizes), sorted({relation for relation, *_ in sizes})
        tables.overwrite_if_changed(corpus.evidence, in_files_of(evidence, total, ROWS_PER_FILE), model=model)
    novelty = ship(tables.spark, _novelty(tables, concepts, relations))
    grouped = _grouped(tables.read(corpus.evidence, model=model))
    with cached(apply_kernel(grouped, lambda rows: [rows.append_column("is_novel", novelty()(rows))], OUTPUT)) as facts:
        counts = count_where(facts, facts=F.lit(True), facts_not_in_known_pairs=F.col("is_novel"))
        tables.overwrite_if_changed(corpus.facts, in_files_of(facts, counts["facts"], ROWS_PER_FILE), model=model)
    against = sum(count for _, verdict, count in sizes if verdict != ASSERTED)
    return {"rows_of_evidence": total, "of_those_denied_or_doubted": against, **counts}


def _novelty(tables: SparkTables, concepts: MarkedConcepts, relations: list[str]) -> Novelty:
    known = {relation: numbered(distinct_pairs(tables, relation), concepts.ids)[0] for relation in relations}
    return Novelty(concepts.ids, concepts.is_generic, concepts.is_drug, tables.lake.read(ANCESTORS), known)


def _grouped(evidence: DataFrame) -> DataFrame:
    """What no document asserts is not a fact, and stays in `evidence` alone."""
    verdict, relation = F.col("verdict"), F.col("relation")

    def asserting(value: Column | str) -> Column:
        return F.when(verdict == ASSERTED, F.col(value) if isinstance(value, str) else value)

    # The window's sort keeps a subject's facts together, which is how novelty is cheapest to work out.
    facts = evidence.groupBy(*TRIPLE, "subject_name", "object_name", "is_side_effect").agg(
        F.sum(asserting("sentences")).alias("sentences"),
        F.count(asserting("doc_id")).alias("documents"),
        F.sort_array(F.collect_list(asserting("doc_id"))).alias("doc_ids"),
        F.max(asserting("score")).alias("best_score"),
        *(F.count_if(verdict == name).alias(name) for name in (NEGATED, CONTRAINDICATED, UNCERTAIN)),
        F.min(asserting("year")).alias("first_year"),
        F.max(asserting("year")).alias("last_year"),
        F.count_if(asserting(F.col("study") == "randomized trial")).alias("randomized_trials"),
        F.count_if(asserting("is_human")).alias("human_studies"),
        F.sum("weight").alias("evidence_score"),
    )
    helps, harms, of_pair = relation.isin("treats", "prevents"), relation == "causes", Window.partitionBy(PAIR)
    is_conflicting = (helps | harms) & F.max(helps).over(of_pair) & F.max(harms).over(of_pair)
    return facts.filter(F.col("documents") > 0).withColumn("is_conflicting", is_conflicting)
