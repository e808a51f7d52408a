import os
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from invented import article_set, invented_trials, write, write_tiny_encoder
from processes import cli

from msds_spark import predicting
from msds_spark.config import load_config
from msds_spark.demo import SAMPLE
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.spark.session import start_spark
from msds_spark.spark.settings import BRIEF_JAVA, TINY_TABLES
from msds_spark.stages import pipeline
from msds_spark.stages.annotate import annotate
from msds_spark.stages.job import open_job

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

QUICK = TINY_TABLES | {"spark.sql.shuffle.partitions": "2"}
ADAPTIVE = "spark.sql.adaptive.enabled"
SHARED_SESSION = QUICK | {
    # Unlike a command's, this session lasts long enough to repay Java's optimising compiler.
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:ReservedCodeCacheSize=512m",
    # It meets hundreds of lakes, and what it remembers of them would fill its heap.
    "spark.sql.ui.retainedExecutions": "10",
    "spark.ui.retainedStages": "100",
    "spark.databricks.delta.delta.log.cacheSize": "40",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": "0",
}
os.environ["SPARK_SUBMIT_OPTS"] = BRIEF_JAVA
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # Otherwise torch's idle threads spin on the other test's core.
DATA = Path(__file__).parents[2] / "shared" / "data"
SAMPLE_KNOWLEDGE = {"mesh": SAMPLE / "mesh.bin", "semnet": SAMPLE / "semnet", "pairs": SAMPLE / "pairs.csv"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that skips has failed, since CI is meant to have all that the tests need."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


def slow(*values):
    """Leave one case of a test to `make test-all`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def wait_for(condition, seconds=120):
    for _ in range(20 * seconds):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def predict_lake(job, model, like=None):
    predicting.predict_lake(job, model, like=like)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def spark():
    with mock.patch.dict(os.environ, SPARK_SUBMIT_OPTS=""):
        return start_spark(load_config(overrides={"spark.master": "local[2]", "spark.conf": SHARED_SESSION}).spark)


@pytest.fixture
def adaptive(spark):
    """Adaptive execution is Spark's default, but it doubles the jobs of a tiny run, so only some tests have it."""
    spark.conf.set(ADAPTIVE, "true")
    yield
    spark.conf.set(ADAPTIVE, "false")


class Msds:
    """Runs stages on one lake, in the tests' shared Spark session."""

    def __init__(self, spark, root):
        self.spark, self.root = spark, root

    def __call__(self, stages=pipeline.run, *arguments, **settings):
        """The last stage's counts."""
        settings = {key.replace("__", "."): _as_text(value) for key, value in settings.items()}
        with open_job(
            load_config(overrides={"lake": str(self.root), "recipe": "paper", **settings}), lambda: self.spark
        ) as job:
            stages(job, *arguments)
        return job.runs[-1].counts

    def load(self, **settings):
        return self(pipeline.load, **settings)

    def annotate(self, **settings):
        return self(lambda job: (pipeline.load(job), annotate(job)), **settings)

    @property
    def lake(self):
        return open_lake(str(self.root))

    def rows(self, table, **equal):
        return sorted(self.lake.read(table, **equal).to_pylist(), key=repr)


def _as_text(value):
    if isinstance(value, list):
        return [str(item) for item in value]
    return str(value) if isinstance(value, Path) else value


@pytest.fixture(scope="session")
def new_lake(spark, tmp_path_factory):
    return lambda name="lake": Msds(spark, tmp_path_factory.mktemp("msds") / name)


@pytest.fixture
def msds(new_lake):
    return new_lake()


@pytest.fixture(scope="session")
def sample_lake(new_lake):
    """For reading only. Its name has the characters that trouble URIs, globs and SQL."""
    msds = new_lake("my lake's {é} #1")
    msds.counts = msds(medline=SAMPLE / "citations.nbib", **SAMPLE_KNOWLEDGE)
    return msds


@pytest.fixture(scope="session")
def trained(new_lake):
    """A lake of invented trials, with a model beside it and that model's predictions."""
    msds = new_lake()
    trials = write(msds.root.parent / "trials.xml", article_set(*invented_trials(range(1, 200))))
    msds(medline=trials, recipe="default", **SAMPLE_KNOWLEDGE)
    msds.model = msds.root.parent / "model"
    assert cli("train", "--lake", msds.root, "--out", msds.model) == 0
    msds(predict_lake, msds.model, None)
    return msds


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))
