"""Pairs of mentions within a sentence, and the tests that recipes put to them."""

from collections import defaultdict

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.supervise.recipe import Knowledge


def mention_pairs(
    sentences: DataFrame, concepts: DataFrame, knowledge: Knowledge, subject_if: Column, object_if: Column
) -> DataFrame:
    """Ordered pairs of mentions that do not overlap.

    A mention takes a role if it is preferred and has a type that suits the role, or if it passes the role's
    test. The columns of a mention and its concept get the role as a prefix: `subject_start`, `object_descriptor_id`.
    Each pair also has `is_known`, and `is_type_valid`, which needs both mentions to be preferred.
    """
    partners = defaultdict(list)
    for subject_type, object_type in knowledge.valid_types:
        partners[subject_type].append(object_type)
    object_types = sorted({object_type for _, object_type in knowledge.valid_types})
    reachable = (
        F.when(F.array_contains("semantic_types", key), F.lit(types)) for key, types in partners.items()
    )
    subjects = concepts.withColumn(
        "partner_types", F.array_distinct(F.flatten(F.array_compact(F.array(*reachable))))
    )

    pairs = _in_role(sentences, subjects, "subject", sorted(partners), subject_if)
    pairs = _in_role(pairs, concepts, "object", object_types, object_if)
    disjoint = (F.col("subject_end") <= F.col("object_start")) | (
        F.col("object_end") <= F.col("subject_start")
    )
    both_preferred = F.col("subject_preferred") & F.col("object_preferred")
    return (
        pairs.filter(disjoint)
        .join(knowledge.known_pairs.withColumn("is_known", F.lit(True)), ["subject_id", "object_id"], "left")
        .withColumn("is_known", F.col("is_known").isNotNull())
        .withColumn(
            "is_type_valid",
            both_preferred & F.arrays_overlap("subject_partner_types", "object_semantic_types"),
        )
    )


def _in_role(rows: DataFrame, concepts: DataFrame, role: str, types: list[str], test: Column) -> DataFrame:
    suitable = F.array_intersect(F.array_sort("semantic_types"), F.lit(types))
    described = concepts.withColumnRenamed("concept_id", "id").withColumns(
        {"suits": F.size(suitable) > 0, "type": F.coalesce(F.get(suitable, 0), F.array_min("semantic_types"))}
    )
    described = described.toDF(*(f"{role}_{name}" for name in described.columns))
    mentions = rows.select(
        "*", F.inline("mentions").alias(*(f"{role}_{name}" for name in ("start", "end", "id", "preferred")))
    )
    return mentions.join(F.broadcast(described), f"{role}_id").filter(
        (F.col(f"{role}_preferred") & F.col(f"{role}_suits")) | test
    )
