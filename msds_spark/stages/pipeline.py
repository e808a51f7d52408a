"""The stages in their order. The command line, `jobs/` and Python programs all come through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msds_spark.corpora import CORPORA
from msds_spark.lake.files import loaded_files
from msds_spark.lake.slices import Slice, stored_slices
from msds_spark.lake.vocabulary import require_vocabulary
from msds_spark.stages.annotate import annotate
from msds_spark.stages.extract import extract, slices_to_label
from msds_spark.stages.facts import stored_models, update_facts
from msds_spark.stages.job import Job
from msds_spark.stages.load_knowledge import load_mesh, load_pairs, load_semnet, load_terms
from msds_spark.stages.load_licensed import load_semmeddb, load_umls
from msds_spark.stages.load_medline import load_medline
from msds_spark.stages.load_mentions import load_mentions
from msds_spark.stages.load_notes import load_notes
from msds_spark.stages.predict import Model, Scoring, plan_scoring
from msds_spark.stages.refresh import drop, sweep
from msds_spark.supervise.recipe import load_recipe

# The quick ones come first: a mistake in them shows at once, and Spark starts meanwhile.
LOADERS = {
    "semnet": load_semnet,
    "mesh": load_mesh,
    "umls": load_umls,
    "terms": load_terms,
    "pairs": load_pairs,
    "semmeddb": load_semmeddb,
    "medline": load_medline,
    "notes": load_notes,
    "mentions": load_mentions,
}


def load(job: Job) -> None:
    """Load the files that the config names."""
    for kind, loader in LOADERS.items():
        if paths := getattr(job.config, kind):
            loader(job, paths)


def run(job: Job, model: Model | None = None) -> None:
    """With a model, every article is annotated by default, and its facts are brought up to date too."""
    load(job)
    targets, scorings = slices_to_label(job), plan_scoring(job, model) if model else []
    annotate(job, scope="all" if model else "recipe")
    _derive(job, targets, scorings)


def predict(job: Job, model: Model) -> None:
    scorings = plan_scoring(job, model)
    annotate(job, may_be_slow=False, scope="all")
    _derive(job, [], scorings)


def update(job: Job, fetch: Callable[[set[str]], list[Path]], model: Model | None = None) -> None:
    """`fetch` is given the names of the PubMed files that the lake has, and downloads the others."""
    require_vocabulary(job.lake)
    loaded = loaded_files(job.lake, load_recipe(job.config.recipe, job.config.relation))
    if model:
        plan_scoring(job, model)  # A model that does not suit the lake shows before the downloads.
    if files := fetch({file for file, is_enough in loaded.items() if is_enough}):
        load_medline(job, list(map(str, files)))
    run(job, model)


@contextmanager
def temporary_examples(job: Job) -> Iterator[None]:
    """Label by the config's recipe, and remove those examples afterwards."""
    targets = slices_to_label(job)
    try:
        catch_up_and_extract(job)
        yield
    finally:
        for target in targets:
            drop(job, target)


def catch_up_and_extract(job: Job) -> None:
    targets = slices_to_label(job)
    annotate(job, [target.corpus for target in targets], may_be_slow=False)
    _derive(job, targets)


def annotate_and_sweep(job: Job) -> None:
    annotate(job)
    remove_stale_rows(job)


def remove_stale_rows(job: Job, but: Sequence[Slice] = ()) -> None:
    """Sweep the examples, predictions and facts that this run does not bring up to date."""
    others = [target for target in stored_slices(job.lake) if target not in but]
    for corpus in CORPORA:
        targets = [target for target in others if target.corpus == corpus and job.lake.has(corpus.documents)]
        models = stored_models(job.lake, corpus) - {target.partition.get("model", "") for target in but}
        if targets or models:
            writes = {corpus.evidence, corpus.facts, *(table for target in targets for table in target.tables)}
            with job.stage(f"sweep {corpus.source}", [corpus.documents], list(writes)) as run:
                run.counts = {"documents_whose_rows_were_removed": sum(sweep(job, target) for target in targets)}
                for model in sorted(models):
                    update_facts(job.tables, corpus, model)


def _derive(job: Job, targets: list[Slice], scorings: Sequence[Scoring] = ()) -> None:
    remove_stale_rows(job, but=[*targets, *(scoring.target for scoring in scorings)])
    for target in targets:
        extract(job, target)
    for scoring in scorings:
        scoring.run()
