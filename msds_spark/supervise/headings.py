"""What an article's MeSH indexing says."""

from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.supervise.recipe import Knowledge


def with_qualifiers(articles: DataFrame, needed: Sequence[frozenset[str]]) -> DataFrame:
    """The articles that have a qualifier from each of the sets."""
    names = F.flatten("headings.qualifiers").getField("name")
    for qualifiers in needed:
        articles = articles.filter(_any_of(names, qualifiers))
    return articles


def descriptors_by_role(
    articles: DataFrame, knowledge: Knowledge, roles: Mapping[str, frozenset[str]]
) -> DataFrame:
    """For each article and role, the ids of the descriptors that have one of the role's qualifiers.

    An article must have a heading in some role to get a row.
    """
    has_role = {role: _any_of(F.col("qualifiers.name"), qualifiers) for role, qualifiers in roles.items()}
    headings = articles.select("doc_id", F.inline("headings"))
    headings = headings.filter(_any_of(F.col("qualifiers.name"), frozenset().union(*roles.values())))
    resolved = _with_current_ids(headings, knowledge)
    lists = (
        F.collect_list(F.when(test, F.col("descriptor_id"))).alias(role) for role, test in has_role.items()
    )
    return resolved.groupBy("doc_id").agg(*lists)


def _with_current_ids(headings: DataFrame, knowledge: Knowledge) -> DataFrame:
    """Go by name where the file gives no id, or one that MeSH has retired. An old name stays on as a term."""
    descriptors = knowledge.concepts.filter(F.col("descriptor_id").isNotNull())
    current = descriptors.select("descriptor_id", F.lit(True).alias("is_current")).distinct()
    by_name = (
        knowledge.terms.join(descriptors.select("concept_id", "descriptor_id"), "concept_id")
        .groupBy(F.lower("term").alias("key"))
        .agg(
            F.coalesce(
                F.min(F.when(F.col("preferred"), F.col("descriptor_id"))), F.min("descriptor_id")
            ).alias("named")
        )
    )
    return (
        headings.join(F.broadcast(current), "descriptor_id", "left")
        .withColumn("key", F.when(F.col("is_current").isNull(), F.lower("name")))
        .join(F.broadcast(by_name), "key", "left")
        .withColumn("descriptor_id", F.coalesce("named", "descriptor_id"))
    )


def _any_of(names: Column, wanted: frozenset[str]) -> Column:
    return F.arrays_overlap(names, F.lit(sorted(wanted)))
