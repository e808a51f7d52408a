"""Labelling pairs of mentions by a recipe."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import content_hash
from msds_spark.corpora import CORPORA, LITERATURE
from msds_spark.errors import UserError
from msds_spark.lake.files import loaded_files
from msds_spark.lake.slices import Slice
from msds_spark.lake.vocabulary import read_knowledge, read_tree, require_vocabulary, valid_types, vocabulary_name
from msds_spark.spark.dataframes import MOST_ROWS_TO_BROADCAST, apply_kernel, cached, count_where, for_join
from msds_spark.spark.shipping import ship
from msds_spark.stages.job import Job
from msds_spark.stages.known_pairs import read_known_pairs
from msds_spark.stages.refresh import Pending, refresh
from msds_spark.supervise import labelling
from msds_spark.supervise.indexing import INDEXING, descriptor_numbers, encode_indexing
from msds_spark.supervise.pairs import SENTENCE_COLUMNS
from msds_spark.supervise.recipe import Recipe, load_recipe, load_recipes
from msds_spark.tables import ARTICLES, EXAMPLES, KNOWLEDGE, KNOWN_PAIRS, LEDGER, PREDICATIONS, TERMS
from msds_spark.vocabulary.namespaces import check_namespace, refuse_cuis

OUTPUT = pa.schema(
    [
        *EXAMPLES.subset(*(name for name in EXAMPLES.columns if name not in EXAMPLES.partitions)),
        *LEDGER.subset("counts"),
    ]
)
BATCH_SIZE = 80_000  # Arrow compiles a recipe's patterns anew for each batch, which is half the cost of a small one.


def slices_to_label(job: Job) -> list[Slice]:
    """List a slice for each relation and corpus. What is missing shows now, before any slow annotation."""
    return [
        target for recipe in load_recipes(job.config.recipe, job.config.relation) for target in _slices(job, recipe)
    ]


def _slices(job: Job, recipe: Recipe) -> list[Slice]:
    lake = job.lake
    require_vocabulary(lake)
    _refuse_missing_articles(job, recipe)
    valid_types(lake, [recipe.known_as])
    pairs = lake.read(KNOWN_PAIRS, relation=recipe.known_as)
    if vocabulary_name(lake) == "mesh":
        check_namespace(pairs)
        if lake.has(PREDICATIONS) and (first := job.tables.read(PREDICATIONS).select("file").first()):
            refuse_cuis(first["file"])
    if recipe.needs_known_pairs and not pairs and not lake.has(PREDICATIONS):
        raise UserError(
            f"{lake.root}: this lake has no known pairs of {recipe.known_as}; run `msds load pairs FILE` first"
        )
    corpora = [corpus for corpus in CORPORA if lake.has(corpus.documents)]
    if recipe.reads:
        lake.require(ARTICLES, f"articles, and only --recipe tds reads notes, not {recipe.name}", "load medline PATH")
        corpora = [LITERATURE]
    return [Slice(corpus, corpus.examples, {"recipe": recipe.name, "relation": recipe.relation}) for corpus in corpora]


def _refuse_missing_articles(job: Job, recipe: Recipe) -> None:
    for file, is_enough in loaded_files(job.lake, recipe).items():
        if not is_enough:
            raise UserError(
                f"{job.lake.root}: {file} was loaded with --only-needed for another recipe or relation, so it "
                f"lacks articles that {recipe.name} reads for {recipe.relation}; load such files again"
            )


def extract(job: Job, target: Slice) -> None:
    """Bring one slice of examples up to date with its corpus's sentences."""
    lake, corpus, recipe = job.lake, target.corpus, load_recipe(job.config.recipe, target.partition["relation"])
    name = corpus.extract_stage(recipe.name, recipe.relation)
    with job.stage(name, [corpus.documents, corpus.sentences, *KNOWLEDGE], [corpus.examples]) as run:
        knowledge = read_knowledge(lake, [recipe.known_as])
        known, run.counts = read_known_pairs(job, recipe.known_as, knowledge.ids)
        tree = read_tree(lake)
        terms = lake.read(TERMS, ["concept_id", "term", "preferred"], in_mesh=True)

        @contextmanager
        def label(pending: Pending) -> Iterator[DataFrame]:
            knowledge.set_known_pairs(known)
            knowledge.set_tree(tree)
            descriptors = descriptor_numbers(knowledge, terms) if recipe.reads else {}
            labeller = ship(job.spark, labelling.Labeller(recipe, knowledge))
            sentences = _sentences(job, target, recipe, descriptors, pending).withColumn("source", F.lit(corpus.source))
            examples = apply_kernel(sentences, lambda rows: labeller()(rows), OUTPUT, corpus.is_clinical, BATCH_SIZE)
            with cached(examples) as rows:
                yield rows

        contents = knowledge.fingerprint, *map(content_hash, (tree, terms, pa.table({"pair": known})))
        meaning = recipe.model_dump(exclude={"rules": {"__all__": {"description"}}})
        settings = repr((labelling.VERSION, meaning, contents))
        counts = refresh(job, target, settings, label, labelling.count_names(recipe))
        documents = job.tables.read(corpus.documents)
        if corpus.is_clinical:
            run.counts["notes"] = documents.count()
        else:
            run.counts |= count_where(documents, citations=F.lit(True), retracted=F.col("is_retracted"))
            run.counts["not_read_by_the_recipe"] = run.counts["citations"] - run.counts["retracted"] - counts["kept"]
        run.counts |= {"new_or_revised": counts.pop("pending"), **labelling.funnel(counts)}


def _sentences(job: Job, target: Slice, recipe: Recipe, descriptors: dict[str, int], pending: Pending) -> DataFrame:
    """Select the pending sentences that the recipe reads, each with its article's indexing."""
    sentences = job.tables.read(target.corpus.sentences).select(SENTENCE_COLUMNS).drop("source")
    wanted = for_join(pending.documents.select("doc_id"), pending.size)
    if not recipe.reads:
        return sentences.join(wanted, "doc_id", "left_semi")
    numbers, schema = ship(job.spark, descriptors), pa.schema([*ARTICLES.subset("doc_id"), *INDEXING])

    def encoded(articles: DataFrame) -> DataFrame:
        return apply_kernel(articles, lambda rows: [encode_indexing(rows, recipe, numbers())], schema)

    articles = job.tables.read(ARTICLES).select("doc_id", "headings")
    if pending.size <= MOST_ROWS_TO_BROADCAST:
        indexing = encoded(articles.join(wanted, "doc_id", "left_semi"))
    else:  # Headings are far larger than their encoding, so it is the encoding that is shuffled.
        indexing = encoded(articles).join(wanted, "doc_id", "left_semi")
    return sentences.join(for_join(indexing, pending.size), "doc_id")
