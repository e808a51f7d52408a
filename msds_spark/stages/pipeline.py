"""The stages in their order. The command line, `jobs/` and Python programs all come through here."""

from msds_spark.stages.annotate import annotate
from msds_spark.stages.extract import corpora_to_label, extract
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
    corpora = corpora_to_label(job)
    annotate(job)
    for corpus in corpora:
        extract(job, corpus)


def catch_up_and_extract(job: Job) -> None:
    corpora = corpora_to_label(job)
    annotate(job, corpora, cheaply=True)
    for corpus in corpora:
        extract(job, corpus)
