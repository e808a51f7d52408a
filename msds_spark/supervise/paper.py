"""MSDS as published: Tran and Kavuluru (2019), sections 3.1 to 3.3."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.supervise.headings import descriptors_by_role
from msds_spark.supervise.pairs import mention_pairs
from msds_spark.supervise.recipe import Knowledge

SUBJECT_QUALIFIERS = frozenset({"therapeutic use", "administration & dosage"})
OBJECT_QUALIFIERS = frozenset(
    {
        "therapy",
        "diet therapy",
        "drug therapy",
        "nursing",
        "radiotherapy",
        "rehabilitation",
        "surgery",
        "transplantation",
    }
)


class Paper:
    name = "paper"
    # Prevention admits an article, but does not make a concept an object.
    needed_qualifiers: Sequence[frozenset[str]] = (
        SUBJECT_QUALIFIERS,
        OBJECT_QUALIFIERS | {"prevention & control"},
    )
    needs_known_pairs = False
    labels: Mapping[str, int | None] = MappingProxyType(
        {"mesh_headings": 1, "known_pair": None, "type_valid_unknown": 0}
    )

    def facts(self, articles: DataFrame, knowledge: Knowledge) -> DataFrame:
        return descriptors_by_role(
            articles, knowledge, {"subjects": SUBJECT_QUALIFIERS, "objects": OBJECT_QUALIFIERS}
        )

    def judge(self, sentences: DataFrame, knowledge: Knowledge) -> DataFrame:
        is_subject = F.array_contains("subjects", F.col("subject_descriptor_id"))
        is_object = F.array_contains("objects", F.col("object_descriptor_id"))
        concepts = knowledge.concepts.select("concept_id", "descriptor_id", "semantic_types")
        rule = (
            F.when(is_subject & is_object, "mesh_headings")
            .when(F.col("is_type_valid") & F.col("is_known"), "known_pair")
            .when(F.col("is_type_valid"), "type_valid_unknown")
        )
        return mention_pairs(sentences, concepts, knowledge, is_subject, is_object).withColumn("rule", rule)
