"""Traditional distant supervision: a sentence is taken to state whatever is known about its pair."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.supervise.pairs import mention_pairs
from msds_spark.supervise.recipe import Knowledge


class Tds:
    name = "tds"
    needed_qualifiers: Sequence[frozenset[str]] = ()
    needs_known_pairs = True
    labels: Mapping[str, int | None] = MappingProxyType({"known_pair": 1, "type_valid_unknown": 0})

    def facts(self, articles: DataFrame, knowledge: Knowledge) -> DataFrame:
        return articles.select("doc_id")

    def judge(self, sentences: DataFrame, knowledge: Knowledge) -> DataFrame:
        concepts = knowledge.concepts.select("concept_id", "semantic_types")
        for role in ("subject", "object"):
            known = knowledge.known_pairs.select(
                F.col(f"{role}_id").alias("concept_id"), F.lit(True).alias(f"is_known_{role}")
            )
            concepts = concepts.join(known.distinct(), "concept_id", "left")
        pairs = mention_pairs(
            sentences, concepts, knowledge, F.col("subject_is_known_subject"), F.col("object_is_known_object")
        )
        return pairs.withColumn(
            "rule", F.when(F.col("is_known"), "known_pair").when(F.col("is_type_valid"), "type_valid_unknown")
        )
