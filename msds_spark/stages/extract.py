"""Labelling pairs of mentions by a recipe."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.corpora import CORPORA, LITERATURE, Corpus
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import (
    ALIASES,
    ARTICLES,
    CONCEPTS,
    KNOWLEDGE,
    KNOWN_PAIRS,
    PREDICATIONS,
    RUNS,
    SEMNET,
    TERMS,
)
from msds_spark.spark.tasks import Tally, map_tasks
from msds_spark.stages.job import Job, Run
from msds_spark.stages.known_pairs import known_pairs
from msds_spark.supervise import labelling, recipe_for
from msds_spark.supervise.indexing import Indexing, descriptor_numbers, has_qualifiers
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.recipe import Context, Recipe
from msds_spark.vocabulary.namespaces import check_namespace, refuse_cuis


def corpora_to_label(job: Job) -> list[Corpus]:
    """The corpora that the recipe reads. It first checks the knowledge, since annotation is too dear to do in vain."""
    lake, relation = job.lake, job.config.relation
    recipe = recipe_for(job.config.recipe, relation)
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    lake.require(SEMNET, "Semantic Network", "load semnet DIR")
    if not lake.dataset(SEMNET, relation=relation).count_rows():
        raise UserError(f"{lake.root}: its Semantic Network has no types for {relation}; load the whole of it")
    pairs = lake.read(KNOWN_PAIRS, relation=relation)
    if lake.vocabulary() == "mesh":
        check_namespace(pairs)
        if first := lake.dataset(PREDICATIONS).head(1):
            refuse_cuis(first["file"][0])
    if _labels_known_pairs(recipe) and not pairs and not lake.has(PREDICATIONS):
        raise UserError(f"{lake.root}: this lake has no known pairs of {relation}; run `msds load pairs FILE` first")
    if not recipe.needed_qualifiers:
        return [corpus for corpus in CORPORA if lake.has(corpus.documents)]
    lake.require(ARTICLES, f"articles, and only --recipe tds reads notes, not {recipe.name}", "load medline PATH")
    return [LITERATURE]


def extract(job: Job, corpus: Corpus) -> None:
    """Replace one slice of the corpus's examples. Its sentences must be up to date."""
    lake, relation = job.lake, job.config.relation
    recipe = recipe_for(job.config.recipe, relation)
    name = corpus.extract_stage(recipe.name, relation)
    with job.stage(name, [corpus.documents, corpus.sentences, *KNOWLEDGE], [corpus.examples]) as run:
        if _repeats_last_run(job, run, corpus):
            return
        links = lake.read(SEMNET, relation=relation).to_pylist()
        valid_types = [(link["subject_type"], link["object_type"]) for link in links]
        knowledge = Knowledge(lake.read(CONCEPTS, vocabulary=lake.vocabulary()), lake.read(ALIASES), valid_types)
        shared = job.spark.sparkContext.broadcast(knowledge)
        known = known_pairs(job, shared)
        if (joined := known.counts.total())["known_pairs"] and not joined["known_pairs_in_the_vocabulary"]:
            raise UserError(f"{lake.root}: none of its known pairs of {relation} has both concepts in its vocabulary")

        seen, judged = Tally(job.spark), Observation()
        context = Context(_indexing(job, recipe, knowledge), _in_known_pairs(recipe, knowledge, known.pairs))
        settled = labelling.settle(_candidates(job, corpus, recipe, shared, context, seen), known.pairs)
        by_rule = (F.count_if(F.col("rule_number") == at).alias(rule.name) for at, rule in enumerate(recipe.rules))
        settled = settled.observe(judged, F.count_if("is_type_valid").alias("type_valid"), *by_rule)
        job.frames.replace(
            corpus.examples, labelling.examples(settled, recipe, relation), recipe=recipe.name, relation=relation
        )

        run.counts = {name: joined[name] for name in ("known_pairs", "known_pairs_in_the_vocabulary")}
        run.counts["notes" if corpus.is_clinical else "citations"] = lake.dataset(corpus.documents).count_rows()
        run.counts |= _funnel(recipe, seen.total(), judged.get)


def _labels_known_pairs(recipe: Recipe) -> bool:
    return any(rule.if_known and rule.label for rule in recipe.rules)


def _repeats_last_run(job: Job, run: Run, corpus: Corpus) -> bool:
    """Whether this slice was made from these same tables, with no write since. If so, take its counts."""
    runs = job.lake.read(RUNS, stage=run.stage).sort_by("started").to_pylist(maps_as_pydicts="strict")
    if runs and runs[-1]["inputs"] == run.inputs and runs[-1]["outputs"] == job.lake.versions([corpus.examples]):
        # A table that was deleted and loaded again starts from version 0 again.
        tables = filter(None, map(job.lake.delta, (corpus.documents, corpus.sentences, *KNOWLEDGE)))
        if all(table.metadata().created_time <= runs[-1]["started"].timestamp() * 1000 for table in tables):
            run.counts = runs[-1]["counts"]
    return bool(run.counts)


def _indexing(job: Job, recipe: Recipe, knowledge: Knowledge) -> Indexing:
    if not recipe.needed_qualifiers:
        return Indexing.join([])
    terms = job.lake.read(TERMS, in_mesh=True)
    descriptors = job.spark.sparkContext.broadcast(descriptor_numbers(knowledge, terms))

    def of_piece(piece: Piece) -> Iterator[Indexing]:
        for articles in piece.batches(["doc_id", "headings"], 20_000):
            kept = articles.filter(has_qualifiers(articles["headings"], recipe.needed_qualifiers))
            yield Indexing.of(kept, recipe.heading_qualifiers, descriptors.value)

    return Indexing.join(job.tasks(job.lake.pieces(ARTICLES)).flatMap(of_piece).collect())


def _in_known_pairs(recipe: Recipe, knowledge: Knowledge, pairs: DataFrame) -> dict[str, np.ndarray]:
    found = {role: np.zeros(len(knowledge.ids.ids), bool) for role in ROLES if _labels_known_pairs(recipe)}
    for role, flags in found.items():
        flags[knowledge.ids.first(pairs.select(f"{role}_id").distinct().toArrow()[0].combine_chunks())] = True
    return found


def _candidates(
    job: Job, corpus: Corpus, recipe: Recipe, knowledge: Broadcast[Knowledge], context: Context, seen: Tally
) -> DataFrame:
    shared = job.spark.sparkContext.broadcast(context)

    def of_piece(piece: Piece) -> Iterator[pa.RecordBatch]:
        counts = Counter[str]()
        with withholding_text(corpus.is_clinical):
            for sentences in piece.batches(labelling.SENTENCE_COLUMNS, 16_000):
                yield labelling.candidates(sentences, recipe, knowledge.value, shared.value, counts)
        seen.report(piece.key, counts)

    return map_tasks(job.spark, job.shares(job.lake.pieces(corpus.sentences), 1_000_000), of_piece, labelling.CANDIDATE)


def _funnel(recipe: Recipe, seen: Counter[str], judged: dict[str, int]) -> dict[str, int]:
    """The filters' drops and the negatives add up to `pairs_of_spans`."""
    total = {label: sum(judged[rule.name] for rule in recipe.rules if rule.label == label) for label in (1, 0, None)}
    return {
        **{
            name: seen[name]
            for name in ("kept", "sentences", "mentions", "mentions_in_the_vocabulary", "pairs_of_spans")
        },
        "dropped_by_semnet": seen["pairs_of_spans"] - judged["type_valid"],
        "dropped_as_already_positive": judged["type_valid"] - total[0] - total[None],
        **{f"dropped_as_{rule.name}": judged[rule.name] for rule in recipe.rules if rule.label is None},
        "negatives": total[0],
        "positives": total[1],
    }
