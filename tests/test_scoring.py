"""How documents reach a model on Spark: whole, with progress shown, and with one copy of it on each GPU.

No GPU is used. Stand-ins for the model report which one they were told to use.
"""

import itertools
import json
import os
import sys

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from invented import write
from processes import LOOPBACK_ONLY, ROOT, needs_namespaces, run

from msds_spark.config import load_config
from msds_spark.lake.vocabulary import read_knowledge
from msds_spark.spark import progress
from msds_spark.spark.dataframes import whole_runs
from msds_spark.spark.progress import Tally
from msds_spark.spark.runtime import spark_home
from msds_spark.stages.job import Job
from msds_spark.stages.predict import Model, plan_scoring
from msds_spark.stages.refresh import Pending
from msds_spark.supervise.verdicts import Statements, settle
from msds_spark.tables import ARTICLES

ON_A_CLUSTER = """
import json, os, sys
import pyarrow as pa
from pyspark.sql import SparkSession
from msds_spark.spark.gpus import GpuPlan

spark = SparkSession.builder.master("local-cluster[1,4,1024]").config(map=json.loads(sys.argv[1])).getOrCreate()
plan = GpuPlan.of(spark, gpus_here=8)
kernel = lambda batches: [pa.record_batch({"gpu": [plan.of_this_task()], "pid": [os.getpid()]}) for _ in batches]
seen = spark.range(6, numPartitions=6).mapInArrow(kernel, "gpu long, pid long").collect()
print(json.dumps([sorted({gpu for gpu, _ in seen}), len({pid for _, pid in seen})]))
"""


@given(st.lists(st.lists(st.integers(0, 3), min_size=1)), st.integers(1, 5))
def test_no_document_is_split_between_batches(values, size):
    batches = (pa.record_batch({"doc_id": list(map(str, batch))}) for batch in values)
    made = [batch["doc_id"].to_pylist() for batch in whole_runs(batches, "doc_id", size)]
    assert [value for batch in made for value in batch] == [str(value) for batch in values for value in batch]
    assert all(before[-1] != after[0] for before, after in itertools.pairwise(made))
    assert all(len(set(batch[size - 1 :])) <= 1 for batch in made)


def test_progress_gives_the_rate_and_the_time_left():
    def line(done, seconds):
        return Tally("documents", 90_000, lambda: done, start=0).line(seconds)

    assert line(0, 15) == "0 of 90,000 documents after 15 s"
    assert line(30_000, 300) == "30,000 of 90,000 documents, 100 a second, about 10 min left"
    assert line(75, 30) == "75 of 90,000 documents, 2.5 a second, about 10.0 h left"


def test_in_local_mode_one_worker_has_the_gpu_and_reports_its_rows(sample_lake, spark, tmp_path, monkeypatch, capsys):
    log = tmp_path / "log"

    class Reporter:
        relations, fingerprint, gpus_here = ["treats"], "", 1

        def __call__(self, mentions, gpu):
            with log.open("a") as file:
                file.write(f"{gpu} {os.getpid()}\n")
            pairs = mentions.candidates()
            return settle(Statements(pairs, np.ones((len(pairs), 1)), np.zeros(len(pairs), int)), self.relations)

    monkeypatch.setattr("msds_spark.stages.predict.ship", lambda _, value: lambda: value)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LOG_LINES", 0.01)
    job = Job(load_config(overrides={"spark.partitions": 4}), lambda: spark, sample_lake.lake)
    (scoring,) = plan_scoring(job, Model("m", Reporter(), lambda lake: read_knowledge(lake, ["treats"])))
    for _ in range(2):
        with progress.progress("predict") as job.shown, scoring._derive(Pending(job.tables.read(ARTICLES), 10)):
            pass
    first, second = log.read_text().splitlines()
    assert first == second and first.startswith("0 ")
    assert "predict: 8 of 10 documents, " in capsys.readouterr().err


@needs_namespaces
def test_on_a_cluster_tasks_take_turns_on_the_gpu_that_spark_assigns(tmp_path):
    script = write(tmp_path / "gpus.sh", """#!/bin/sh\necho '{"name": "gpu", "addresses": ["5"]}'\n""")
    script.chmod(0o755)
    profile = load_config([ROOT / "conf" / "gpu-cluster.yaml"]).spark.conf
    settings = {key: value for key, value in profile.items() if ".resource." in key}
    settings |= {"spark.worker.resource.gpu.amount": 1, "spark.worker.resource.gpu.discoveryScript": str(script)}
    settings |= {"spark.ui.enabled": False, "spark.executorEnv.CUDA_VISIBLE_DEVICES": "3,5"}
    home = tmp_path / "spark"  # Spark's own folder would get the worker's files.
    home.mkdir()
    for name in "bin", "jars", "python":
        (home / name).symlink_to(spark_home() / name)
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [*LOOPBACK_ONLY, sys.executable, "-c", ON_A_CLUSTER, json.dumps(settings)]
    assert json.loads(run(*command, cwd=tmp_path, SPARK_SCALA_VERSION="2.13", **environment)) == [[1], 1]
