"""Labelling pairs of mentions by a recipe."""

from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

from msds_spark.errors import UserError
from msds_spark.lake.store import Lake
from msds_spark.lake.tables import (
    ARTICLES,
    CONCEPTS,
    EXAMPLES,
    KNOWN_PAIRS,
    RECIPE_INPUTS,
    RUNS,
    SEMNET,
    SENTENCES,
    TERMS,
)
from msds_spark.sources.ids import ID_PATTERNS
from msds_spark.stages.job import Job, Run
from msds_spark.supervise import recipe_for
from msds_spark.supervise.headings import with_qualifiers
from msds_spark.supervise.recipe import Knowledge, Recipe

# The facts of this many articles take about 400 MB on each executor, and save shuffling every sentence.
MOST_ARTICLES_TO_BROADCAST = 2_500_000


def check_knowledge(job: Job) -> None:
    """What extraction needs beside annotation, which is too dear to do in vain."""
    job.lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    job.lake.require(SEMNET, "Semantic Network", "load semnet DIR")
    if recipe_for(job.config.recipe, job.config.relation).needs_known_pairs:
        job.lake.require(KNOWN_PAIRS, "known pairs", "load pairs FILE")


def extract(job: Job) -> None:
    """Replace one slice of `examples`. The sentences must be up to date."""
    lake, relation = job.lake, job.config.relation
    recipe = recipe_for(job.config.recipe, relation)
    with job.stage(f"extract {recipe.name} {relation}", reads=RECIPE_INPUTS, writes=[EXAMPLES]) as run:
        if _repeats_last_run(job, run):
            return
        knowledge, known_pairs = _knowledge(lake, recipe, relation)
        articles = lake.read(ARTICLES)
        facts = recipe.facts(with_qualifiers(articles, recipe.needed_qualifiers), knowledge).cache()
        kept = facts.count()
        sentences = lake.read(SENTENCES).join(
            F.broadcast(facts) if kept <= MOST_ARTICLES_TO_BROADCAST else facts, "doc_id"
        )

        seen, judged = Observation(), Observation()
        sentences = sentences.observe(seen, *_sentence_counts())
        pairs = recipe.judge(sentences, knowledge).filter(F.col("rule").isNotNull())
        pairs = pairs.observe(judged, *_rule_counts(recipe))
        lake.replace(EXAMPLES, _examples(pairs, recipe, relation), recipe=recipe.name, relation=relation)
        facts.unpersist()
        run.counts = {"citations": articles.count(), "kept": kept, "known_pairs": known_pairs}
        run.counts |= _funnel(recipe, seen.get, judged.get)


def _repeats_last_run(job: Job, run: Run) -> bool:
    """Whether this slice was made from these same tables, with no write since. If so, take its counts."""
    if not job.lake.has(EXAMPLES):
        return False
    last = job.lake.read(RUNS).filter(F.col("stage") == run.stage).orderBy(F.desc("started"))
    found = last.select("inputs", "outputs", F.map_entries("counts").alias("counts")).first()
    if found and found["inputs"] == run.inputs and found["outputs"] == job.versions([EXAMPLES]):
        run.counts = dict(found["counts"])
        return True
    return False


def _knowledge(lake: Lake, recipe: Recipe, relation: str) -> tuple[Knowledge, int]:
    about_relation = F.col("relation") == relation
    valid_types = sorted(
        (row[0], row[1])
        for row in lake.read(SEMNET).filter(about_relation).select("subject_type", "object_type").collect()
    )
    if not valid_types:
        raise UserError(
            f"{lake.root}: its Semantic Network has no types for {relation}; load the whole of it"
        )
    pairs = lake.read(KNOWN_PAIRS).filter(about_relation)
    ours = F.concat_ws(" ", "subject_id", "object_id").rlike(f"^{ID_PATTERNS['mesh']} {ID_PATTERNS['mesh']}$")
    count, foreign = pairs.agg(F.count("*"), F.min(F.when(~ours, F.col("file")))).collect()[0]
    if foreign:
        raise UserError(f"{foreign}: these known pairs use CUIs, which match nothing in a lake of MeSH ids")
    if recipe.needs_known_pairs and not count:
        raise UserError(
            f"{lake.root}: this lake has no known pairs of {relation}; run `msds load pairs FILE` first"
        )
    distinct_pairs = pairs.select("subject_id", "object_id").distinct()
    return Knowledge(lake.read(CONCEPTS), lake.read(TERMS), valid_types, distinct_pairs), count


def _examples(pairs: DataFrame, recipe: Recipe, relation: str) -> DataFrame:
    labels = {rule: label for rule, label in recipe.labels.items() if label is not None}
    positive = F.col("rule").isin([rule for rule, label in labels.items() if label])
    mentions = [f"{role}_{name}" for role in ("subject", "object") for name in ("id", "start", "end")]
    identity = F.xxhash64(
        "source", "doc_id", "sentence_index", "text", *mentions, F.lit(f"{recipe.name} {relation}")
    )
    return pairs.filter(F.col("rule").isin(*labels)).withColumns(
        {
            "example_id": F.lpad(F.hex(identity), 16, "0"),
            "sentence": F.col("text"),
            "label": positive.cast("int"),
        }
    )


def _sentence_counts() -> list[Column]:
    spans = F.size(F.array_remove("mentions.preferred", False)).cast("long")
    return [
        F.count("*").alias("sentences"),
        F.sum(F.size("mentions")).alias("mentions"),
        F.sum(spans * (spans - 1)).alias("pairs_of_spans"),
    ]


def _rule_counts(recipe: Recipe) -> list[Column]:
    by_rule = (F.count_if(F.col("rule") == rule).alias(rule) for rule in recipe.labels)
    return [F.count_if("is_type_valid").alias("type_valid"), *by_rule]


def _funnel(recipe: Recipe, seen: dict[str, int | None], judged: dict[str, int]) -> dict[str, int]:
    """The filters' drops and the negatives add up to `pairs_of_spans`."""
    counts = {name: count or 0 for name, count in seen.items()}
    by_label = {
        label: sum(judged[rule] for rule, given in recipe.labels.items() if given == label)
        for label in (1, 0, None)
    }
    return counts | {
        "dropped_by_semnet": counts["pairs_of_spans"] - judged["type_valid"],
        "dropped_as_already_positive": judged["type_valid"] - by_label[0] - by_label[None],
        **{f"dropped_as_{rule}": judged[rule] for rule, label in recipe.labels.items() if label is None},
        "negatives": by_label[0],
        "positives": by_label[1],
    }
