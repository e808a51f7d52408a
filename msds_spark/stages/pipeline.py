"""The stages in their order. The command line, `jobs/` and Python programs all come through here."""

from collections.abc import Sequence

from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.slices import Slice, stored_slices
from msds_spark.stages.annotate import annotate
from msds_spark.stages.derived import sweep
from msds_spark.stages.extract import extract, slices_to_label
from msds_spark.stages.facts import update_facts
from msds_spark.stages.job import Job
from msds_spark.stages.load_knowledge import load_mesh, load_pairs, load_semnet
from msds_spark.stages.load_licensed import load_semmeddb, load_umls
from msds_spark.stages.load_medline import load_medline
from msds_spark.stages.load_notes import load_notes

# The quick ones come first: a mistake in them shows at once, and Spark starts meanwhile.
LOADERS = {
    "semnet": load_semnet,
    "mesh": load_mesh,
    "umls": load_umls,
    "pairs": load_pairs,
    "semmeddb": load_semmeddb,
    "medline": load_medline,
    "notes": load_notes,
}


def load(job: Job) -> None:
    """Load the files that the config names."""
    for kind, loader in LOADERS.items():
        if paths := getattr(job.config, kind):
            loader(job, paths)


def run(job: Job) -> None:
    load(job)
    targets = slices_to_label(job)
    annotate(job)
    _label(job, targets)


def catch_up_and_extract(job: Job) -> None:
    targets = slices_to_label(job)
    annotate(job, [target.corpus for target in targets], cheaply=True)
    _label(job, targets)


def annotate_and_sweep(job: Job) -> None:
    annotate(job)
    remove_stale_rows(job)


def remove_stale_rows(job: Job, but: Sequence[Slice] = ()) -> None:
    """From the examples and predictions that this run does not bring up to date."""
    for corpus in CORPORA:
        if targets := [target for target in stored_slices(job.lake, corpus) if target not in but]:
            with job.stage(f"sweep {corpus.source}", [corpus.documents], [corpus.examples, corpus.predictions]) as run:
                run.counts = {"stale_rows_removed": sweep(job, targets)}
                for values in job.lake.partitions(corpus.facts):
                    if (target := Slice(corpus, corpus.predictions, values)) not in but:
                        update_facts(job, target)


def _label(job: Job, targets: list[Slice]) -> None:
    remove_stale_rows(job, but=targets)
    for target in targets:
        extract(job, target)
