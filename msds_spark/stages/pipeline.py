"""The stages in their order. The command line, `jobs/` and Python programs all come through here."""

from pyspark.sql import SparkSession

from msds_spark.config import Config
from msds_spark.lake.tables import REJECTS
from msds_spark.stages.annotate import annotate
from msds_spark.stages.extract import check_knowledge, extract
from msds_spark.stages.job import Run, open_job
from msds_spark.stages.load_knowledge import load_mesh, load_pairs, load_semnet
from msds_spark.stages.load_medline import load_medline

# The quick ones come first, so that a mistake in them shows at once.
LOADERS = {"semnet": load_semnet, "pairs": load_pairs, "mesh": load_mesh, "medline": load_medline}


def run_stages(spark: SparkSession, config: Config, until: str = "extract") -> list[Run]:
    """Load the files that the config names; then, unless `until` stops it, annotate what is behind and extract."""
    with open_job(spark, config) as job:
        for kind, load in LOADERS.items():
            if paths := getattr(config, kind):
                load(job, paths)
        if not job.lake.has(REJECTS):
            job.lake.append(REJECTS, job.lake.frame(REJECTS, []))
        if until == "extract":
            check_knowledge(job)
        if until != "load":
            annotate(job)
        if until == "extract":
            extract(job)
    return job.runs
