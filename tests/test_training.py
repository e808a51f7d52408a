"""Training as users run it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest
import torch
from conftest import SAMPLE_KNOWLEDGE, wait_for
from invented import THERAPY, article, article_set, as_crowdtruth, as_lines, invented_pairs, write
from processes import BIN, LOOPBACK_ONLY, ROOT, cli, needs_horovod, needs_namespaces, run
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from msds_spark.errors import UserError
from msds_training.backends import check_horovod
from msds_training.predictor import Predictor


@pytest.mark.parametrize("model", ["logistic", "bilstm"])
def test_train_evaluate_and_predict_without_java(tmp_path, monkeypatch, capsys, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAVA_HOME", "/none")
    pairs = invented_pairs(500)
    write(tmp_path / "set" / "train.jsonl", as_lines(pairs))
    test = write(tmp_path / "set" / "test.jsonl", as_lines(pairs[:50]))
    assert cli("load", "labeled", "set", "--name", "mine", "--format", "opennre") == 0
    assert cli("train", "--labeled", "mine", "--model", model, "--epochs", 3, "--out", "model") == 0
    assert int(re.search(r"(\d+) in evaluation sets", capsys.readouterr().out)[1]) >= 50
    assert {path.suffix for path in Path("model").glob("[!_]*.*")} == {".json", ".safetensors"}
    assert len(EventAccumulator("model/logs").Reload().Scalars("dev/pr_auc")) == 3

    assert cli("evaluate", "model", "--labeled", "mine", "--json") == 0
    metrics = json.loads(capsys.readouterr().out)
    assert metrics["pr_auc"] > 0.95
    assert cli("predict", "model", "--input", test, "--out", "scored.jsonl") == 0
    scored = [json.loads(line) for line in Path("scored.jsonl").read_text().splitlines()]
    assert [row["text"] for row in scored] == pairs["sentence"][:50].to_pylist()
    assert sum((row["score"] >= 0.5) == (row["relation"] == "treats") for row in scored) / 50 == metrics["accuracy"]

    bad = write(tmp_path / "bad.jsonl", '{"text": "ab", "h": {"pos": [0, 1]}, "t": {"pos": [1, 9]}}')
    assert cli("predict", "model", "--input", bad, "--out", "scored.jsonl") == 1
    assert cli("train", "--labeled", "mine", "--epochs", 2, "--out", "model") == 1
    assert re.search("bad.jsonl: line 1 has a span outside.*\n.*other data or settings", capsys.readouterr().err)
    assert len(Path("scored.jsonl").read_text().splitlines()) == 50


def test_graded_labels_are_learnt_as_given(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pairs = invented_pairs(500)
    labels = pairs["label"].to_numpy()
    for name, scores in ("graded", 0.2 + 0.5 * labels), ("plain", ["NA"] * 500):
        path = write(tmp_path / f"{name}.csv", as_crowdtruth(pairs, scores))
        assert cli("load", "labeled", path, "--name", name, "--format", "crowdtruth") == 0
    options = ["--labels", "graded", "--model", "bilstm", "--epochs", 2, "--batch-size", 16, "--out", "model"]
    assert cli("train", "--labeled", "plain", *options) == 1
    assert "500 of the 500 rows of the set plain have no graded label" in capsys.readouterr().err
    assert cli("train", "--labeled", "graded", *options) == 0
    scores = Predictor("model").best(pairs.to_batches()[0])[1]
    assert [scores[labels == label].mean() for label in (0, 1)] == pytest.approx([0.2, 0.7], abs=0.08)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda pairs: pairs[:0], [], "there are no examples"),
        (lambda pairs: pairs.filter(pairs["label"].cast("bool")), [], "have the label 1"),
        (
            lambda pairs: pairs.drop_columns("object_end").append_column("object_end", [[999] * 99]),
            [],
            "row 1 has a span outside",
        ),
        (lambda pairs: pairs.append_column("relation", [["causes"] * 99]), [], "labels causes, not treats"),
        (lambda pairs: pairs, ["--lake", "mistyped"], "there is no lake here"),
        (lambda pairs: pairs.drop_columns("label"), [], "lacks the columns label"),
        pytest.param(
            lambda pairs: pairs,
            ["--device", "cuda"],
            "needs a GPU",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU"),
        ),
    ],
)
def test_what_cannot_be_trained_on_is_named(tmp_path, capsys, change, options, message):
    pq.write_table(change(invented_pairs(99)), tmp_path / "pairs.parquet")
    assert cli("train", "--input", tmp_path / "pairs.parquet", "--out", tmp_path / "model", *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


@needs_horovod
def test_a_horovod_for_another_torch_is_named(monkeypatch):
    check_horovod()
    monkeypatch.setattr(torch, "__version__", "1.0.0")
    with pytest.raises(UserError, match=r"this is torch 1\.0\.0: run `.* -m msds_training\.build_horovod"):
        check_horovod()


class Reference:
    """A BiLSTM trained by one process. Batches of 7 give two workers uneven shares."""

    def __init__(self, folder):
        pq.write_table(invented_pairs(150), folder / "pairs.parquet")
        config = write(folder / "often.yaml", "train:\n  checkpoint_seconds: 0.05\n  device: cpu\n  precision: fp32\n")
        self.options = [
            "--input",
            folder / "pairs.parquet",
            "--model",
            "bilstm",
            "--batch-size",
            7,
            "--epochs",
            2,
            "-c",
            config,
        ]
        run(BIN / "msds", "train", *self.options, "--out", folder / "model", OMP_NUM_THREADS="1")
        self.weights = load_file(folder / "model" / "model.safetensors")

    def assert_same(self, folder, tolerance=2e-4):
        # Each of the 40 steps moves a weight by up to 1e-3, so a wrong gradient is far outside this.
        torch.testing.assert_close(load_file(folder / "model.safetensors"), self.weights, rtol=0, atol=tolerance)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return Reference(tmp_path_factory.mktemp("reference"))


def start(reference, out, *options):
    command = [BIN / "msds", "train", *reference.options, "--out", out, *options]
    process = psutil.Popen(
        list(map(str, command)), env=os.environ | {"OMP_NUM_THREADS": "1"}, stderr=subprocess.PIPE, text=True
    )
    wait_for((out / "checkpoint.safetensors").exists)
    return process


def test_a_killed_run_resumes_to_the_same_weights(reference, tmp_path):
    with start(reference, tmp_path) as process:
        process.kill()
    assert not (tmp_path / "model.json").exists()
    run(BIN / "msds", "train", *reference.options, "--out", tmp_path, OMP_NUM_THREADS="1")
    reference.assert_same(tmp_path, tolerance=0)


@needs_horovod
def test_horovod_listens_on_loopback_ends_when_a_worker_dies_and_resumes(reference, tmp_path):
    with start(reference, tmp_path, "--workers", 2) as launcher:
        children = launcher.children(recursive=True)
        listening = {link.laddr.ip for child in children for link in child.net_connections() if link.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        [child for child in children if child.environ().get("HOROVOD_RANK") == "1"][-1].kill()
        assert launcher.wait(timeout=120) == 1
        assert "a worker failed" in launcher.stderr.read()
    run(BIN / "msds", "train", *reference.options, "--out", tmp_path, "--workers", 2)
    reference.assert_same(tmp_path)


@needs_namespaces
def test_torchrun(reference, tmp_path):
    launcher = [BIN / "torchrun", "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", 29500]
    run(
        *LOOPBACK_ONLY,
        *launcher,
        "-m",
        "msds_spark",
        "train",
        *reference.options,
        "--out",
        tmp_path,
        GLOO_SOCKET_IFNAME="lo",
    )
    reference.assert_same(tmp_path)


@needs_horovod
@needs_namespaces
def test_horovod_on_spark(spark, reference, tmp_path):
    config = write(tmp_path / "lo.yaml", "pool: {workers: 2, interface: lo}")
    command = [ROOT / "spark-submit.sh", "--master", "local[2]", "train", *reference.options, "-c", config]
    run(*LOOPBACK_ONLY, *command, "--out", tmp_path / "model", MSDS_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    reference.assert_same(tmp_path / "model")


@needs_horovod
@pytest.mark.slow
def test_an_experiment_resumes_and_does_not_depend_on_its_workers(data, new_lake, tmp_path):
    lake = new_lake()
    texts = (
        f"Budesonide {verb} asthma in {pmid}. Cough or tremor after budesonide."
        for pmid, verb in enumerate(["eased", "cured"] * 100)
    )
    lake(
        medline=write(
            tmp_path / "a.xml", article_set(*(article(pmid, "", text, THERAPY) for pmid, text in enumerate(texts, 1)))
        ),
        **SAMPLE_KNOWLEDGE,
    )
    crowdtruth = data / "crowdtruth" / "ground_truth_treat.csv"
    assert (
        cli("load", "labeled", crowdtruth, "--name", "crowdtruth", "--format", "crowdtruth", "--lake", lake.root) == 0
    )

    options = ["experiment", "msds-table2", "--lake", lake.root, "--models", "logistic", "--out", tmp_path / "out"]
    assert cli(*options, "--pool", 2) == 0
    table = pd.read_csv(tmp_path / "out" / "msds-table2.csv").set_index("labels")
    assert table["paper"].to_dict() == {"TDS": 64.57, "MSDS": 82.86, "CROWD": 90.46}
    assert table["ours"]["CROWD"] > 85 > table["ours"]["TDS"]
    assert (tmp_path / "out" / "msds-table2.png").stat().st_size

    kept, *lost = sorted((tmp_path / "out" / "scores").iterdir())
    written = kept.stat().st_mtime_ns
    for path in lost:
        path.unlink()
    run(BIN / "msds", *options, "--pool", 2, "--workers", 2)
    assert kept.stat().st_mtime_ns == written
    again = pd.read_csv(tmp_path / "out" / "msds-table2.csv").set_index("labels")
    pd.testing.assert_frame_equal(again, table, atol=0.1)
