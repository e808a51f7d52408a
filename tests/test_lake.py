import pytest
from conftest import SAMPLE_KNOWLEDGE
from delta import DeltaTable as SparkDeltaTable
from deltalake import DeltaTable
from invented import write

from msds_spark.errors import UserError
from msds_spark.lake.lease import lease
from msds_spark.tables import RUNS, TABLES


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
    (run,) = sample_lake.rows(RUNS, stage="extract paper treats")
    assert dict(run["inputs"])["sentences"] == 0
    assert dict(run["counts"]) == sample_lake.counts
    history = SparkDeltaTable.forPath(sample_lake.spark, str(sample_lake.root / "examples")).history()
    assert '"sentences": 0' in history.first()["userMetadata"]


def test_a_second_writer_is_turned_away(msds):
    with lease(str(msds.root)), pytest.raises(UserError, match="another run is writing"):
        msds.load(**SAMPLE_KNOWLEDGE)


def test_a_folder_with_other_things_in_it_is_left_alone(msds):
    write(msds.root / "articles" / "mine.txt", "mine")
    with pytest.raises(UserError, match="not a lake"):
        msds.load(**SAMPLE_KNOWLEDGE)


def test_a_newer_format_is_refused(msds):
    write(msds.root / "lake.json", '{"format": 99}')
    with pytest.raises(UserError, match="format 99"):
        msds.load(**SAMPLE_KNOWLEDGE)
