import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import SAMPLE_KNOWLEDGE, wait_for
from delta import DeltaTable as SparkDeltaTable
from deltalake import DeltaTable
from invented import article_set, invented_trials, write
from processes import BIN, WITHOUT_PRIVILEGES, cli, run

from msds_spark import Msds
from msds_spark.demo import SAMPLE
from msds_spark.errors import UserError
from msds_spark.lake import lease
from msds_spark.lake.spark_lake import SparkLake
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.spark.settings import TINY_TABLES
from msds_spark.tables import ARTICLES, CONCEPTS, EXAMPLES, RUNS, SENTENCES, TABLES, TOMBSTONES


def test_spark_and_deltalake_read_each_table_alike(trained):
    written = [table for table in TABLES if trained.lake.has(table)]
    assert len(written) >= 13
    for table in written:
        by_deltalake = DeltaTable(trained.root / table.name).to_pandas(engine="datafusion")
        by_spark = trained.spark.read.format("delta").load(str(trained.root / table.name))
        assert list(by_deltalake) == by_spark.columns == list(table.columns)
        assert len(by_deltalake) == len(by_spark.collect())
        assert all(field.metadata["comment"] for field in by_spark.schema)


def test_runs_and_commits_record_their_inputs(sample_lake):
    (stage,) = sample_lake.rows(RUNS, stage="extract paper treats")
    assert dict(stage["inputs"])["sentences"] == 1
    assert dict(stage["counts"]) == sample_lake.counts
    history = SparkDeltaTable.forPath(sample_lake.spark, str(sample_lake.root / "examples")).history()
    assert '"sentences": 1' in history.first()["userMetadata"]


def test_a_second_writer_is_turned_away(msds):
    with lease.lock(msds.root), pytest.raises(UserError, match="another run is writing"):
        msds.load(**SAMPLE_KNOWLEDGE)


def test_a_folder_with_other_things_in_it_is_left_alone(msds):
    write(msds.root / "articles" / "mine.txt", "mine")
    with pytest.raises(UserError, match="not a lake"):
        msds.load(**SAMPLE_KNOWLEDGE)


def test_a_newer_format_is_refused(msds):
    write(msds.root / "lake.json", '{"format": 99}')
    with pytest.raises(UserError, match="format 99"):
        msds.load(**SAMPLE_KNOWLEDGE)


def test_a_uri_that_spark_cannot_write_is_an_error_and_no_folder(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli("load", "mesh", SAMPLE_KNOWLEDGE["mesh"], "--lake", "dbfs:/x") == cli("status", "--lake", "dbfs:/x") == 1
    by_spark, without = capsys.readouterr().err.splitlines()
    assert by_spark == "msds: dbfs:/x: this Spark has no connector for such a URI"
    assert "runs without Spark" in without
    assert not list(tmp_path.iterdir())


def test_a_lake_at_a_uri_that_only_spark_can_reach(spark, sample_lake, msds):
    msds.root.mkdir()
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.site.link./data", msds.root.as_uri())
    spark.conf.set("spark.delta.logStore.viewfs.impl", "io.delta.storage.LocalLogStore")
    lake = Msds("viewfs://site/data/lake", spark, recipe="paper")
    lake.run(medline=SAMPLE / "citations.nbib", **SAMPLE_KNOWLEDGE)
    msds.root /= "lake"
    for table in ARTICLES, CONCEPTS, SENTENCES, EXAMPLES:
        assert msds.rows(table) == sample_lake.rows(table)


def test_many_small_commits_leave_few_files(msds, request):
    msds.spark.conf.unset(compacts := "spark.databricks.delta.autoCompact.enabled")  # This is as users have it.
    request.addfinalizer(lambda: msds.spark.conf.set(compacts, "false"))
    msds.load(semnet=SAMPLE_KNOWLEDGE["semnet"])
    tables = SparkTables(msds.spark, msds.lake)
    for number in range(2):
        rows = msds.spark.createDataFrame(TOMBSTONES.arrow([(f"{number}{at}", *[None] * 6) for at in range(40)]))
        tables.append(TOMBSTONES, rows.repartition(20))
    for _ in range(20):
        msds.load(semnet=SAMPLE_KNOWLEDGE["semnet"])
    assert (len(msds.rows(TOMBSTONES)), len(msds.rows(RUNS))) == (80, 21)
    assert all(len(msds.lake.delta(table).file_uris()) <= 16 for table in (TOMBSTONES, RUNS))


@pytest.mark.slow
def test_the_literature_is_of_use_to_one_who_may_not_read_the_clinical_tables(trained, msds, tmp_path):
    shutil.copytree(trained.root, msds.root)
    msds.load(notes=write(tmp_path / "note.txt", "Budesonide for asthma."))
    (msds.root / "clinical").chmod(0)
    update = write(tmp_path / "new.xml", article_set(*invented_trials([900])))
    config = write(tmp_path / "quick.yaml", json.dumps({"spark": {"conf": TINY_TABLES}}))
    for command in ["run", "--medline", update, "-c", config], ["report"], ["train", "--out", "model"], ["status"]:
        printed = run(*WITHOUT_PRIVILEGES, BIN / "msds", *command, "--lake", msds.root, cwd=tmp_path)
    assert "clinical/ is left out" in printed
    export = [BIN / "msds", "export", "--clinical", "--format=csv", "--out=x", "--lake", msds.root]
    assert "no permission" in subprocess.run([*WITHOUT_PRIVILEGES, *export], capture_output=True, text=True).stderr
    (msds.root / "clinical").chmod(0o700)
    assert msds.rows(EXAMPLES, doc_id="900")


def test_a_lease_through_spark_is_renewed_while_every_core_is_busy(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS_BETWEEN_HEARTBEATS", 0.1)
    started, ended = tmp_path / "started", tmp_path / "ended"

    def occupy(_):
        started.touch()
        while not ended.exists():
            time.sleep(0.05)

    with lease.RemoteLease(SparkLake(str(tmp_path), spark)).held(), ThreadPoolExecutor() as background:
        background.submit(spark.sparkContext.parallelize(range(4), 4).foreach, occupy)
        try:
            wait_for(started.exists)
            commits = len(list(tmp_path.glob("*/_delta_log/*.json")))
            wait_for(lambda: len(list(tmp_path.glob("*/_delta_log/*.json"))) > commits + 3, 30)
        finally:
            ended.touch()


def test_credentials_in_addresses_are_not_recorded(msds):
    msds.load(semnet=SAMPLE_KNOWLEDGE["semnet"], fetch__mirror="https://me:hunter2@mirror.invalid/;token=hunter2")
    assert json.loads(msds.rows(RUNS)[0]["config"])["fetch"]["mirror"] == "https://mirror.invalid/"
