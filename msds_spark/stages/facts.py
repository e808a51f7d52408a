"""Grouping a model's predictions into facts."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.corpora import Corpus
from msds_spark.lake.vocabulary import vocabularies_in_use
from msds_spark.spark.dataframes import cached, count_where, in_files_of
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import TRIPLE, known_triples
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import ALIASES, CONCEPTS, STATED

FACTS_PER_FILE = 1_000_000


def update_facts(job: Job, corpus: Corpus, model: str) -> dict[str, int]:
    stated = job.tables.read(corpus.predictions, model=model).filter(F.col("score") >= STATED)
    by_document = stated.groupBy(*TRIPLE, "doc_id").agg(
        F.size(F.collect_set("sentence_index")).alias("sentences"), F.max("score").alias("score")
    )
    facts = by_document.groupBy(TRIPLE).agg(
        F.sum("sentences").alias("sentences"),
        F.count("*").alias("documents"),
        F.sort_array(F.collect_list("doc_id")).alias("doc_ids"),
        F.max("score").alias("best_score"),
    )
    with cached(_described(job, facts)) as rows:
        counts = count_where(rows, facts=F.lit(True), facts_not_in_known_pairs=F.col("is_novel"))
        job.tables.overwrite_if_changed(corpus.facts, in_files_of(rows, counts["facts"], FACTS_PER_FILE), model=model)
    return counts


def _described(job: Job, facts: DataFrame) -> DataFrame:
    """Add the concepts' names, and whether each fact is novel. Ids on either side may be aliases."""
    concepts = job.tables.read(CONCEPTS).filter(F.col("vocabulary").isin(vocabularies_in_use(job.lake)))
    # The user may have named a gene, and then that name is used.
    concepts = concepts.groupBy("concept_id").agg(F.max_by("name", "vocabulary").alias("name"))
    aliases = job.tables.read(ALIASES).join(concepts, "concept_id")
    meanings = concepts.withColumn("alias_id", F.col("concept_id")).unionByName(aliases)
    # An id stands for itself if it can, and otherwise for the first of its concepts.
    choice = F.struct(F.col("alias_id") != F.col("concept_id"), "concept_id", "name")
    named = (
        meanings.groupBy("alias_id")
        .agg(F.min(choice).alias("choice"))
        .select("alias_id", "choice.concept_id", "choice.name")
    )
    known = known_triples(job)
    for role in ROLES:
        own_id, concept = F.col("alias_id").alias(f"{role}_id"), F.col("concept_id").alias(f"{role}_concept")
        facts = facts.join(named.select(own_id, concept, F.col("name").alias(f"{role}_name")), f"{role}_id", "left")
        known = known.join(meanings.select(own_id, concept), f"{role}_id")
    keys = ["subject_concept", "relation", "object_concept"]
    known = known.select(keys).distinct().withColumn("is_known", F.lit(True))
    return facts.join(known, keys, "left").withColumn("is_novel", F.col("is_known").isNull())
