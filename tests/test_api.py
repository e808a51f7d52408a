import shutil

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented_facts import write_facts
from processes import BIN, cli, run

from msds_spark import Msds
from msds_spark.demo import SAMPLE
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.queries import QUERIES
from msds_spark.query import Query
from msds_spark.tables import ARTICLES, EXAMPLES, FACTS

LAST_COMMIT = "spark.databricks.delta.lastCommitVersionInSession"


def test_a_users_session_and_dataframes(spark, msds):
    spark.sql("SELECT 1").collect()  # Delta Lake sets options of its own at the first query
    settings = spark.conf.getAll, spark.sparkContext.getConf().getAll(), spark.catalog.listTables()
    lake = Msds(msds.root, spark, recipe="tds")
    lake.load(mesh=SAMPLE_KNOWLEDGE["mesh"], semnet=[SAMPLE_KNOWLEDGE["semnet"]])
    notes = spark.createDataFrame([(1, "No fever. Budesonide for asthma."), (2, None)], "doc_id int, text string")
    assert lake.load_notes(notes)["load notes"]["notes_loaded"] == 1
    assert (
        lake.load_pairs(spark.createDataFrame([("D900002", "D900001")], ["subject", "object"]))["load pairs"][
            "known_pairs"
        ]
        == 1
    )
    assert lake.extract()["extract tds treats from notes"]["positives"] == 1
    assert lake.table("clinical/examples").first()["sentence"] == msds.rows(EXAMPLES.clinical)[0]["sentence"]
    assert [[mention["concept_id"] for mention in row["mentions"]] for row in lake.sentences(notes).collect()] == [
        [],
        ["D900002", "D900001"],
    ]
    settings[0][LAST_COMMIT] = spark.conf.get(LAST_COMMIT)  # Delta Lake keeps this up itself.
    assert settings == (spark.conf.getAll, spark.sparkContext.getConf().getAll(), spark.catalog.listTables())
    with pytest.raises(UserError, match="has no facts"):
        lake.table("facts")


def test_a_command_uses_the_session_that_is_running(msds):
    assert cli("load", "medline", SAMPLE / "citations.nbib", "--lake", msds.root, "--master", "local[1]") == 0
    assert len(msds.rows(ARTICLES)) == 10


def test_the_ready_queries(trained, capsys):
    lake, drugs = Msds(trained.root, trained.spark), {"Budesonide", "Albuterol", "Metformin"}
    for query in "what-treats", "labelled-treatments":
        rows = lake.query(query, "ASTHMA").collect()
        assert {row["treatment"] for row in rows} == drugs
        assert all(row["treatment"] in row["evidence"] and "Asthma" in row["evidence"] for row in rows)
    assert {row["disease"] for row in lake.query("what-it-does", "salbutamol").collect()} == {
        "Asthma",
        "Obesity",
        "Pneumonia",
    }
    with pytest.raises(UserError, match="did you mean 'Metformin'"):
        lake.query("what-it-does", "metfromin")


def test_a_model_is_run_from_python(trained, msds):
    shutil.copytree(trained.root, msds.root)
    counts = Msds(msds.root, trained.spark).predict(trained.model, name="again")
    assert counts["predict again on medline"]["facts"] == len(msds.rows(FACTS, model="again")) > 0


def test_a_query_gives_the_same_rows_with_and_without_spark(spark, tmp_path):
    asked = {
        "what-treats": (["dementia"], {}),
        "what-causes": (["D800001"], {"drugs_only": True, "model": "model"}),
        "what-it-does": (["anti cholinesterases"], {"study": ["randomized trial", "laboratory"], "since": 2000}),
        "side-effects": (["aricept"], {"humans": True, "exact": True}),
        "facts-about": (["dementia"], {}),
        "evidence": (["donepezil", "dementia"], {"until": 2015}),
        "novel-facts": ([], {}),
    }
    assert {*asked, "labelled-treatments"} == set(QUERIES)
    lake = write_facts(tmp_path / "lake")
    for query, (names, filters) in asked.items():
        on_spark = [row.asDict() for row in Msds(lake, spark).query(query, *names, **filters).collect()]
        assert Query(query, *names, **filters).first_rows(open_lake(str(lake))) == on_spark != []


def test_the_query_command_needs_java_only_with_a_master(trained, capsys, tmp_path):
    command = "query", "labelled-treatments", "asthma", "--limit", 2, "--lake", trained.root
    printed = run(BIN / "msds", *command, JAVA_HOME=str(tmp_path))
    assert cli(*command, "--master", "local[1]") == 0
    assert printed == capsys.readouterr().out
    assert printed.count("evidence") == 2


def test_registered_tables_are_queried_by_name(trained, sample_lake):
    names = Msds(sample_lake.root, trained.spark).register("mine")
    assert {"mine.examples", "mine.articles"} <= set(names)
    assert "mine.ledger" not in names
    assert trained.spark.sql("SELECT * FROM mine.examples").count() == len(sample_lake.rows(EXAMPLES))
    with pytest.raises(UserError, match=r"mine\.articles: the catalogue has another table"):
        Msds(trained.root, trained.spark).register("mine")
    trained.spark.sql("DROP DATABASE mine CASCADE")
    assert sample_lake.rows(EXAMPLES)
