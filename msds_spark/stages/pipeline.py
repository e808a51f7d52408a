"""The stages in their order. The command line, `jobs/` and Python programs all come through here."""

from collections.abc import Callable

from pyspark.sql import SparkSession

from msds_spark.config import Config
from msds_spark.lake.lease import lease
from msds_spark.stages.annotate import annotate
from msds_spark.stages.extract import check_knowledge, extract
from msds_spark.stages.job import Job, Run
from msds_spark.stages.load_knowledge import load_mesh, load_pairs, load_semnet
from msds_spark.stages.load_medline import load_medline

# The quick ones come first: a mistake in them shows at once, and Spark starts meanwhile.
LOADERS = {"semnet": load_semnet, "mesh": load_mesh, "pairs": load_pairs, "medline": load_medline}


def run_stages(config: Config, spark: Callable[[], SparkSession], until: str = "extract") -> list[Run]:
    """Load the files that the config names. Then, unless `until` stops it, annotate what is behind, and extract."""
    with lease(config.lake):
        job = Job(config, spark)
        for kind, load in LOADERS.items():
            if paths := getattr(config, kind):
                load(job, paths)
        if until == "extract":
            check_knowledge(job)
        if until != "load":
            annotate(job)
        if until == "extract":
            extract(job)
    return job.runs
