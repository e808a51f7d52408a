"""Applying a recipe: workers try its rules on each batch of sentences, and Spark joins the known pairs."""

from collections import Counter

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import to_numpy
from msds_spark.lake.tables import EXAMPLES, PAIR_COLUMNS
from msds_spark.supervise.indexing import pmid_numbers
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import Mentions
from msds_spark.supervise.recipe import Context, Recipe

SENTENCE_COLUMNS = ["doc_id", "source", "sentence_index", "text", "mentions"]
NO_RULE = -1
CANDIDATE = pa.schema(
    [
        *((name, EXAMPLES.columns[name][0]) for name in PAIR_COLUMNS),
        ("is_type_valid", pa.bool_()),
        ("rule_if_known", pa.int8()),
        ("rule_if_unknown", pa.int8()),
    ]
)


def candidates(
    sentences: pa.RecordBatch, recipe: Recipe, knowledge: Knowledge, context: Context, counts: Counter[str]
) -> pa.RecordBatch:
    """The pairs that some rule may settle. What was seen on the way is added to `counts`."""
    if recipe.needed_qualifiers:
        sentences = sentences.filter(context.indexing.covers(pmid_numbers(sentences["doc_id"])))
    mentions = Mentions(sentences, knowledge)
    pairs, holds = recipe.judge(mentions, context)
    numbers = range(len(recipe.rules))
    if_known = np.select(holds, numbers, NO_RULE)
    if_unknown = np.select(
        [held & (not rule.if_known) for rule, held in zip(recipe.rules, holds, strict=True)], numbers, NO_RULE
    )

    spans = np.bincount(mentions.sentence[mentions.preferred])
    counts.update(
        kept=int((to_numpy(sentences["sentence_index"]) == 0).sum()),
        sentences=len(sentences),
        mentions=mentions.found,
        mentions_in_the_vocabulary=len(mentions.concept),
        pairs_of_spans=int((spans * (spans - 1)).sum()),
    )
    wanted = if_known != NO_RULE
    verdicts = {"is_type_valid": pairs.is_type_valid, "rule_if_known": if_known, "rule_if_unknown": if_unknown}
    return pa.record_batch(
        pairs.columns(wanted) | {name: column[wanted] for name, column in verdicts.items()}, CANDIDATE
    )


def settle(pairs: DataFrame, known_pairs: DataFrame) -> DataFrame:
    """Give each candidate the `rule_number` that settles it."""
    known = known_pairs.withColumn("is_known", F.lit(True))
    number = F.when(F.col("is_known"), F.col("rule_if_known")).otherwise(F.col("rule_if_unknown"))
    return pairs.join(known, ["subject_id", "object_id"], "left").withColumn("rule_number", number)


def examples(settled: DataFrame, recipe: Recipe, relation: str) -> DataFrame:
    def of_rule(values: list) -> Column:
        return F.get(F.lit(values), "rule_number")

    return settled.withColumns(
        {
            "example_id": example_id(F.lit(recipe.name), F.lit(relation)),
            "rule": of_rule([rule.name for rule in recipe.rules]),
            "label": of_rule([rule.label for rule in recipe.rules]),
        }
    ).filter(F.col("label").isNotNull())


def example_id(recipe: Column, relation: Column) -> Column:
    content = (name for name in PAIR_COLUMNS if not name.endswith("_type"))
    return F.lpad(F.hex(F.xxhash64(*content, recipe, relation)), 16, "0")
