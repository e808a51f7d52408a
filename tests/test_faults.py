"""Kills, other Delta clients, a full disk and a second writer. A rerun then gives what an undisturbed run does."""

import os
import re
import shutil
import signal
import subprocess
import time

import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE_KNOWLEDGE, predict_lake, slow
from deltalake import DeltaTable
from invented import article_set, deletion, invented_trials, write
from processes import BIN, cli, needs_namespaces
from pyspark.sql import functions as F

from msds_spark.errors import UserError
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.stages import pipeline, predict
from msds_spark.status import status_lines
from msds_spark.tables import (
    ARTICLES,
    CONCEPTS,
    EVIDENCE,
    EXAMPLES,
    FACTS,
    LEDGER,
    PREDICTIONS,
    RUNS,
    SENTENCES,
    STAGED,
    TABLES,
    VERDICTS,
)

COMPARED = [table for table in TABLES if table not in (RUNS, LEDGER)]


def contents(msds):
    return {table.name: msds.rows(table) if (msds.root / "lake.json").exists() else [] for table in COMPARED}


def count_files(folder):
    return sum(len(files) for _, _, files in os.walk(folder))


class Scenario:
    """A first run, or an update of an earlier scenario's lake."""

    def __init__(self, new_lake, path, earlier=None):
        self.new_lake, self.earlier, self.inputs = new_lake, earlier, {"medline": path, **SAMPLE_KNOWLEDGE}
        self.done = self.start()
        self.before, first = contents(self.done), count_files(self.done.root)
        self.done(**self.inputs)
        self.after, self.file_counts = contents(self.done), range(first + 1, count_files(self.done.root))

    def start(self):
        msds = self.new_lake()
        if self.earlier:
            shutil.copytree(self.earlier.done.root, msds.root)
        return msds

    def launch(self, msds):
        flags = [word for kind, path in self.inputs.items() for word in (f"--{kind}", path)]
        command = [BIN / "msds", "run", "--recipe", "paper", "--lake", msds.root, *flags]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
        )

    def assert_recovers(self, msds):
        for name, rows in contents(msds).items():
            assert rows in (self.before[name], self.after[name]), name
        msds(**self.inputs)
        assert contents(msds) == self.after

    def killed_at(self, moments):
        """A copy of the lake while the driver is frozen is what a kill then would leave. At the last, it is killed."""
        msds, copies = self.start(), []
        with self.launch(msds) as driver:
            for moment in moments:
                os.killpg(driver.pid, signal.SIGCONT)
                while count_files(msds.root) < moment and driver.poll() is None:
                    time.sleep(0.001)
                os.killpg(driver.pid, signal.SIGSTOP)
                time.sleep(0.05)  # Each thread stops only when it next runs.
                copies.append(self.new_lake())
                shutil.copytree(msds.root, copies[-1].root)
            os.killpg(driver.pid, signal.SIGKILL)
        assert driver.returncode == -signal.SIGKILL
        return [*copies[:-1], msds]


@pytest.fixture(scope="module")
def scenarios(new_lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    first = Scenario(new_lake, write(folder / "pubmed24n0001.xml", article_set(*invented_trials(range(1, 300)))))
    update = article_set(*invented_trials(range(200, 400), seed=1), *map(deletion, range(1, 50)))
    return first, Scenario(new_lake, write(folder / "pubmed24n0002.xml", update), first)


@pytest.mark.parametrize(
    ("which", "kills"), [(1, 3), slow(0, 10), slow(1, 10)], ids=["update, 3", "first run, 10", "update, 10"]
)
def test_kills(scenarios, which, kills):
    scenario = scenarios[which]
    counts = scenario.file_counts
    for msds in scenario.killed_at([counts[len(counts) * (2 * at + 1) // (2 * kills + 1)] for at in range(kills)]):
        scenario.assert_recovers(msds)


def compact(msds, table):
    msds.spark.sql(f"OPTIMIZE delta.`{msds.root / table.name}` ZORDER BY ({next(iter(table.columns))})")


def vacuum(msds, table):
    compact(msds, table)
    msds.lake.delta(table).vacuum(0, dry_run=False, enforce_retention_duration=False)


def delete(msds, table):
    some = "doc_id LIKE '%7'" if table == ARTICLES else "doc_id LIKE '%7' AND sentence_index = 2"
    msds.lake.delta(table).delete(f"{some} AND doc_id LIKE '2__'")


@pytest.mark.parametrize("interfere", [compact, vacuum, delete])
@pytest.mark.usefixtures("adaptive")
def test_another_client_acts_between_a_stages_reading_and_its_commit(scenarios, monkeypatch, interfere):
    scenario, msds, commit, disturbed = scenarios[1], scenarios[1].start(), SparkTables._commit, []

    def disturbed_commit(tables, table, write):
        if table in (ARTICLES, SENTENCES, EXAMPLES):
            disturbed.append(interfere(msds, table))
        commit(tables, table, write)

    with monkeypatch.context() as patched:
        patched.setattr(SparkTables, "_commit", disturbed_commit)
        try:
            msds(**scenario.inputs)
        except UserError as error:
            assert interfere is vacuum
            assert "run this again" in str(error)
    assert disturbed
    msds(**scenario.inputs)
    assert contents(msds) == scenario.after


def test_a_compaction_that_lands_within_a_merge(scenarios, monkeypatch):
    msds = scenarios[1].start()
    path, once = str(msds.root / "articles"), msds.root.parent / "compacted"
    plain = SparkTables.merge

    def compact_once(doc_id):
        if not once.exists():
            once.touch()
            DeltaTable(path).optimize.z_order(["doc_id"])
        return doc_id

    def merge(tables, table, rows, deleted, **constants):
        deleted = deleted.select(F.udf(compact_once)("doc_id").alias("doc_id")).coalesce(1)
        with monkeypatch.context() as patched:  # Uncached, the UDF runs inside the MERGE.
            patched.setattr(type(deleted), "count", lambda _: 0)
            plain(tables, table, rows, deleted, **constants)

    monkeypatch.setattr(SparkTables, "merge", merge)
    msds.load(medline=scenarios[1].inputs["medline"])
    assert [commit["operation"] for commit in DeltaTable(path).history(2)] == ["MERGE", "OPTIMIZE"]
    assert msds.rows(ARTICLES) == scenarios[1].after["articles"]


def test_upkeep_causes_no_work_and_a_deletion_is_seen_and_mended(scenarios):
    msds = scenarios[1].start()
    for table in ARTICLES, SENTENCES, EXAMPLES, LEDGER:
        vacuum(msds, table)
    assert not re.search("behind|changed since", "\n".join(status_lines(str(msds.root))))
    assert msds()["new_or_revised"] == 0

    msds.lake.delta(EXAMPLES).delete("doc_id = '7' AND label = 0")
    msds.lake.delta(SENTENCES).delete("doc_id = '8' AND sentence_index = 2")
    assert "\n".join(status_lines(str(msds.root))).count("changed since") == 2
    assert msds()["new_or_revised"] == 1
    assert contents(msds) == scenarios[0].after


def test_deletion_vectors_and_row_tracking(scenarios, tmp_path):
    msds = scenarios[1].start()
    for table in ARTICLES, SENTENCES, EXAMPLES, LEDGER, CONCEPTS, RUNS:
        features = "delta.enableDeletionVectors = true" + ", delta.enableRowTracking = true" * (
            table in (RUNS, EXAMPLES)
        )
        msds.spark.sql(f"ALTER TABLE delta.`{msds.root / table.name}` SET TBLPROPERTIES ({features})")
    msds(**scenarios[1].inputs)
    assert list(msds.root.glob("examples/deletion_vector*"))
    assert contents(msds) == scenarios[1].after
    for command in ["status"], ["report", "--out", tmp_path / "r"], ["query", "labelled-treatments", "asthma"]:
        assert cli(*command, "--lake", msds.root) == 0
    assert cli("export", "--format", "parquet", "--out", tmp_path / "e", "--lake", msds.root) == 0
    assert (
        sorted(pq.read_table(tmp_path / "e").drop_columns("split").to_pylist(), key=repr)
        == scenarios[1].after["examples"]
    )


def test_readers_see_the_old_predictions_until_a_rescoring_ends(trained, msds, tmp_path, monkeypatch):
    def seen():
        return [msds.rows(table) for table in (PREDICTIONS, VERDICTS, EVIDENCE, FACTS)]

    shutil.copytree(trained.root, msds.root)
    assert cli("train", "--lake", msds.root, "--epochs", 1, "--out", tmp_path / "model") == 0
    before, commit, waves = seen(), SparkTables._commit, []

    def killed_in_the_second_wave(tables, table, write):
        assert seen() == before
        if waves:
            raise KeyboardInterrupt
        waves.append(commit(tables, table, write))

    monkeypatch.setattr(predict, "DOCUMENTS_PER_WAVE", 100)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(SparkTables, "_commit", killed_in_the_second_wave)
        msds(predict_lake, tmp_path / "model")
    assert "has not finished" in "\n".join(status_lines(str(msds.root)))
    msds(recipe="default")
    assert seen() == before

    def killed_between_the_tables(tables, table, write):
        if table == VERDICTS:
            raise KeyboardInterrupt
        commit(tables, table, write)

    staged = msds.lake.version(STAGED)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(SparkTables, "_commit", killed_between_the_tables)
        msds(predict_lake, tmp_path / "model")
    assert seen()[1:] == before[1:]
    msds(predict_lake, tmp_path / "model")
    assert msds.lake.version(STAGED) == staged + 2  # One wave was left, and then the table was emptied.
    assert len(seen()[0]) == len(before[0])
    assert all(new != old for new, old in zip(seen(), before, strict=True))
    assert {row["score"] for row in seen()[1]} <= {row["score"] for row in seen()[0]}
    assert msds.rows(STAGED) == []


def test_two_runs_at_once(scenarios):
    msds = scenarios[0].start()
    with scenarios[0].launch(msds) as one, scenarios[0].launch(msds) as other:
        outcomes = sorted((driver.wait(), "another run is writing" in driver.stderr.read()) for driver in (one, other))
    assert outcomes == [(0, False), (1, True)]
    assert contents(msds) == scenarios[0].after


@needs_namespaces
@pytest.mark.parametrize("share", [slow(0), slow(0.2), 0.55, slow(0.9)])
def test_a_full_disk(scenarios, share):
    scenario, msds = scenarios[0], scenarios[0].start()
    pages = sum(-(-path.stat().st_size // 4096) for path in scenario.done.root.rglob("*") if path.is_file())
    msds.root.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"nr_blocks={1 + int(share * pages)}", "none", msds.root], check=True)
    try:
        with pytest.raises(UserError, match=r"disk.* is full|No space left"):
            msds(**scenario.inputs)
        subprocess.run(["mount", "-o", "remount,size=100m", msds.root], check=True)
        scenario.assert_recovers(msds)
    finally:
        subprocess.run(["umount", "--lazy", msds.root], check=True)


def test_a_kill_before_the_ledgers_commit_does_not_make_a_sweep_remove_good_rows(trained, msds):
    shutil.copytree(trained.root, msds.root)
    msds.lake.delta(LEDGER).update({"checksum": "checksum + 1"})  # The ledger is then that of the rows before.
    msds(pipeline.annotate_and_sweep, recipe="default")
    for table in EXAMPLES, PREDICTIONS, VERDICTS, FACTS:
        assert msds.rows(table) == trained.rows(table)
