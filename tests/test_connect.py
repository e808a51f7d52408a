"""`Msds` on a real Spark Connect server, on loopback."""

import os
import sys

from conftest import QUICK, wait_for
from processes import free_ports, run, server

from msds_spark.config import SparkConfig
from msds_spark.spark.runtime import spark_submit
from msds_spark.spark.settings import properties_file, spark_settings
from msds_spark.tables import ARTICLES, EXAMPLES, FACTS, NOTES, SENTENCES

SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"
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


def test_the_same_tables_come_out(sample_lake, trained, msds, tmp_path):
    (port,) = free_ports(1)
    binding = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": str(port)}
    with properties_file(spark_settings(SparkConfig(conf=QUICK | binding), {}, "", ())) as settings:
        command = [spark_submit(), "--properties-file", settings, "--class", SERVER, "spark-internal"]
        with server(command, tmp_path / "log", **os.environ | {"PYSPARK_PYTHON": sys.executable}) as process:
            wait_for(lambda: any(one.laddr.port == port for one in process.net_connections()))
            printed = run(sys.executable, "-c", CLIENT, f"sc://127.0.0.1:{port}", msds.root, trained.model)
    assert printed.split() == ["8", str(len(sample_lake.rows(EXAMPLES))), "2", "Budesonide"]
    for table in ARTICLES, SENTENCES, EXAMPLES:
        assert msds.rows(table) == sample_lake.rows(table)
    assert [row["text"] for row in msds.rows(NOTES)] == ["Budesonide for asthma."]
    assert msds.rows(FACTS, subject_name="Budesonide", object_name="Asthma")[0]["is_novel"] is False
    assert [row["object_name"] for row in msds.rows(FACTS.clinical)] == ["Asthma"]
