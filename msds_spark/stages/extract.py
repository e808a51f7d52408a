"""Labelling pairs of mentions by a recipe."""

import json
from collections.abc import Iterator
from functools import cache

from msds_spark.config import recipe_name
from msds_spark.errors import UserError
from msds_spark.lake.corpora import CORPORA, LITERATURE, Corpus
from msds_spark.lake.pieces import Piece
from msds_spark.lake.slices import Slice
from msds_spark.lake.tables import ARTICLES, CONCEPTS, KNOWLEDGE, KNOWN_PAIRS, PREDICATIONS, RUNS, TERMS
from msds_spark.stages.derived import refresh
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import known_pairs
from msds_spark.supervise import labelling
from msds_spark.supervise.indexing import Indexing, descriptor_numbers, is_read
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.recipe import Recipe, load_recipe
from msds_spark.vocabulary.namespaces import check_namespace, refuse_cuis

KNOWN_COUNTS = ("known_pairs", "known_pairs_in_the_vocabulary")


def slices_to_label(job: Job) -> list[Slice]:
    """One for each corpus that the recipe reads. It checks the knowledge now, before any dear annotation."""
    lake, recipe = job.lake, load_recipe(job.config.recipe, job.config.relation)
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    lake.valid_types([recipe.known_as])
    pairs = lake.read(KNOWN_PAIRS, relation=recipe.known_as)
    if lake.vocabulary() == "mesh":
        check_namespace(pairs)
        if first := lake.dataset(PREDICATIONS).head(1):
            refuse_cuis(first["file"][0])
    if recipe.needs_known_pairs and not pairs and not lake.has(PREDICATIONS):
        raise UserError(
            f"{lake.root}: this lake has no known pairs of {recipe.known_as}; run `msds load pairs FILE` first"
        )
    corpora: list[Corpus] = [corpus for corpus in CORPORA if lake.has(corpus.documents)]
    if recipe.reads:
        lake.require(ARTICLES, f"articles, and only --recipe tds reads notes, not {recipe.name}", "load medline PATH")
        corpora = [LITERATURE]
    return [Slice(corpus, corpus.examples, {"recipe": recipe.name, "relation": recipe.relation}) for corpus in corpora]


def extract(job: Job, target: Slice) -> None:
    """Bring one slice of examples up to date with its corpus's sentences."""
    lake, corpus, recipe = job.lake, target.corpus, load_recipe(job.config.recipe, job.config.relation)
    name = corpus.extract_stage(recipe.name, recipe.relation)
    with job.stage(name, [corpus.documents, corpus.sentences, *KNOWLEDGE], [corpus.examples]) as run:
        earlier = lake.read(RUNS, stage=name, error=None).sort_by("started")["counts"].to_pylist()
        run.counts = {key: count for key, count in (earlier or [[]])[-1] if key in KNOWN_COUNTS}

        @cache
        def knowledge() -> Knowledge:
            known = lake.knowledge([recipe.known_as])
            pairs, run.counts = known_pairs(job, recipe.known_as, known.ids)
            known.learn_pairs(pairs)
            known.learn_tree(lake.read(CONCEPTS, vocabulary="mesh"))
            return known

        @cache
        def descriptors() -> dict[str, int]:
            return descriptor_numbers(knowledge(), lake.read(TERMS, in_mesh=True))

        def prepare(documents: list[Piece]) -> labelling.Labeller:
            indexing = _indexing(job, recipe, descriptors(), documents) if recipe.reads else Indexing.join([])
            return labelling.Labeller(recipe, knowledge(), indexing)

        settings = labelling.VERSION, recipe.model_dump(), lake.states(KNOWLEDGE)
        outcome = refresh(job, target, repr(settings), prepare, labelling.count_names(recipe))
        run.counts["notes" if corpus.is_clinical else "citations"] = lake.dataset(corpus.documents).count_rows()
        if left_out := _left_out_for_another_recipe(job, recipe):
            run.counts["left_out_by_only_needed_for_another_recipe"] = left_out
        run.counts |= {"new_or_revised": outcome.read_now, **labelling.funnel(outcome.counts)}


def _left_out_for_another_recipe(job: Job, recipe: Recipe) -> int:
    """By the last load. Some of those articles would have been this recipe's."""
    for load in job.lake.read(RUNS, stage="load medline", error=None).sort_by("started").to_pylist()[-1:]:
        asked = json.loads(load["config"])
        if (recipe_name(asked["recipe"] or "default"), asked["relation"]) != (recipe.name, recipe.relation):
            return int(dict(load["counts"])["not_needed"])
    return 0


def _indexing(job: Job, recipe: Recipe, numbers: dict[str, int], articles: list[Piece]) -> Indexing:
    with job.shared(numbers) as descriptors:

        def of_piece(piece: Piece) -> Iterator[Indexing]:
            for batch in piece.batches(["doc_id", "headings"], 20_000):
                yield Indexing.of(batch.filter(is_read(batch, recipe)), recipe, descriptors.value)

        return Indexing.join(job.tasks(articles).flatMap(of_piece).collect())
