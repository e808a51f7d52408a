"""Labelling pairs of mentions by a recipe."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from msds_spark.errors import UserError
from msds_spark.lake.pieces import Piece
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
from msds_spark.spark.tasks import Tally, map_tasks
from msds_spark.stages.job import Job, Run
from msds_spark.supervise import labelling, recipe_for
from msds_spark.supervise.indexing import Indexing, descriptor_numbers, has_qualifiers
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.recipe import Recipe
from msds_spark.vocabulary.namespaces import check_namespace


def check_knowledge(job: Job) -> None:
    """What extraction needs beside annotation, which is too dear to do in vain."""
    lake, relation = job.lake, job.config.relation
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    lake.require(SEMNET, "Semantic Network", "load semnet DIR")
    if not lake.dataset(SEMNET, relation=relation).count_rows():
        raise UserError(f"{lake.root}: its Semantic Network has no types for {relation}; load the whole of it")
    pairs = lake.read(KNOWN_PAIRS, relation=relation)
    check_namespace(pairs)
    if not pairs and any(rule.if_known and rule.label for rule in recipe_for(job.config.recipe, relation).rules):
        raise UserError(f"{lake.root}: this lake has no known pairs of {relation}; run `msds load pairs FILE` first")


def extract(job: Job) -> None:
    """Replace one slice of `examples`. The sentences must be up to date."""
    lake, relation = job.lake, job.config.relation
    recipe = recipe_for(job.config.recipe, relation)
    with job.stage(f"extract {recipe.name} {relation}", reads=RECIPE_INPUTS, writes=[EXAMPLES]) as run:
        if _repeats_last_run(job, run):
            return
        known = lake.read(KNOWN_PAIRS, relation=relation)
        valid_types = [
            (link["subject_type"], link["object_type"]) for link in lake.read(SEMNET, relation=relation).to_pylist()
        ]
        knowledge = Knowledge(
            lake.read(CONCEPTS), valid_types, {role: pc.unique(known[f"{role}_id"]) for role in ROLES}
        )

        seen, judged = Tally(job.spark), Observation()
        pairs = _candidates(job, recipe, knowledge, seen)
        settled = labelling.settle(pairs, job.frames.read(KNOWN_PAIRS).filter(F.col("relation") == relation))
        by_rule = (F.count_if(F.col("rule_number") == at).alias(rule.name) for at, rule in enumerate(recipe.rules))
        settled = settled.observe(judged, F.count_if("is_type_valid").alias("type_valid"), *by_rule)
        job.frames.replace(
            EXAMPLES, labelling.examples(settled, recipe, relation), recipe=recipe.name, relation=relation
        )

        run.counts = {"known_pairs": len(known), "citations": lake.dataset(ARTICLES).count_rows()}
        run.counts |= _funnel(recipe, seen.total(), judged.get)


def _repeats_last_run(job: Job, run: Run) -> bool:
    """Whether this slice was made from these same tables, with no write since. If so, take its counts."""
    runs = job.lake.read(RUNS, stage=run.stage).sort_by("started").to_pylist(maps_as_pydicts="strict")
    if runs and runs[-1]["inputs"] == run.inputs and runs[-1]["outputs"] == job.lake.versions([EXAMPLES]):
        run.counts = runs[-1]["counts"]
    return bool(run.counts)


def _indexing(job: Job, recipe: Recipe, knowledge: Knowledge) -> Indexing:
    if not recipe.needed_qualifiers:
        return Indexing.join([])
    descriptors = job.spark.sparkContext.broadcast(descriptor_numbers(knowledge, job.lake.read(TERMS)))

    def of_piece(piece: Piece) -> Iterator[Indexing]:
        for articles in piece.batches(["doc_id", "headings"]):
            kept = articles.filter(has_qualifiers(articles["headings"], recipe.needed_qualifiers))
            yield Indexing.of(kept, recipe.heading_qualifiers, descriptors.value)

    return Indexing.join(job.tasks(job.lake.pieces(ARTICLES)).flatMap(of_piece).collect())


def _candidates(job: Job, recipe: Recipe, knowledge: Knowledge, seen: Tally) -> DataFrame:
    shared = job.spark.sparkContext.broadcast((knowledge, _indexing(job, recipe, knowledge)))

    def of_piece(piece: Piece) -> Iterator[pa.RecordBatch]:
        counts = Counter[str]()
        for sentences in piece.batches(labelling.SENTENCE_COLUMNS, 16_000):
            yield labelling.candidates(sentences, recipe, *shared.value, counts)
        seen.report(piece.key, counts)

    return map_tasks(job.spark, job.shares(job.lake.pieces(SENTENCES), 1_000_000), of_piece, labelling.CANDIDATE)


def _funnel(recipe: Recipe, seen: Counter[str], judged: dict[str, int]) -> dict[str, int]:
    """The filters' drops and the negatives add up to `pairs_of_spans`."""
    total = {label: sum(judged[rule.name] for rule in recipe.rules if rule.label == label) for label in (1, 0, None)}
    return {
        **{name: seen[name] for name in ("kept", "sentences", "mentions", "pairs_of_spans")},
        "dropped_by_semnet": seen["pairs_of_spans"] - judged["type_valid"],
        "dropped_as_already_positive": judged["type_valid"] - total[0] - total[None],
        **{f"dropped_as_{rule.name}": judged[rule.name] for rule in recipe.rules if rule.label is None},
        "negatives": total[0],
        "positives": total[1],
    }
