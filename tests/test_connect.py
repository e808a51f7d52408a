"""`Msds` on a real Spark Connect server, on loopback."""

import sys

import pytest
from processes import run

from msds_spark.tables import ARTICLES, EXAMPLES, FACTS, NOTES, SENTENCES

CLIENT = """
import sys
from pyspark.sql import SparkSession
from msds_spark import Msds
from msds_spark.demo import FILES, SAMPLE

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
lake = Msds(sys.argv[2], spark, recipe="paper")
counts = lake.run(**{kind: SAMPLE / name for kind, name in FILES.items()})
print(counts["annotate medline"]["documents_annotated"], lake.table("examples").count())
for text in "Old.", "Budesonide for asthma.":
    lake.load_notes(notes := spark.createDataFrame([(1, text)], ["doc_id", "text"]), replace_notes=True)
print(len(lake.sentences(notes).first()["mentions"]), lake.query("labelled-treatments", "asthma").first()["treatment"])
lake.predict(sys.argv[3], scope="recipe")
"""


@pytest.fixture
def address(spark):
    """Spark's own Connect service runs in the tests' Java, where it need not warm up again."""
    service = getattr(getattr(spark._jvm.org.apache.spark.sql.connect.service, "SparkConnectService$"), "MODULE$")
    service.start(spark._jsc.sc())
    yield f"sc://127.0.0.1:{service.localPort()}"
    service.stop(*[spark._jvm.scala.Option.empty()] * 2)


def test_the_same_tables_come_out(sample_lake, trained, msds, address):
    printed = run(sys.executable, "-c", CLIENT, address, msds.root, trained.model)
    assert printed.split() == ["8", str(len(sample_lake.rows(EXAMPLES))), "2", "Budesonide"]
    for table in ARTICLES, SENTENCES, EXAMPLES:
        assert msds.rows(table) == sample_lake.rows(table)
    assert [row["text"] for row in msds.rows(NOTES)] == ["Budesonide for asthma."]
    assert msds.rows(FACTS, subject_name="Budesonide", object_name="Asthma")[0]["is_novel"] is False
    assert [row["object_name"] for row in msds.rows(FACTS.clinical)] == ["Asthma"]
