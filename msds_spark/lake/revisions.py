"""Which of a PMID's records stands, whatever the order in which they were loaded."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.tables import NLM_FILE

KEYS = ["doc_id", "version", "revised", "reason", "file", "position", "digest", "file_number"]
RECORD = ["file_number", "position"]
"""These identify a record of the files that are being loaded."""


def with_winners(records: DataFrame) -> DataFrame:
    """Add the column `wins`. An article has no `reason`, and a stored record has no `file_number`."""
    is_new, of_pmid = F.col("file_number").isNotNull(), Window.partitionBy("doc_id")
    # A record that --only-needed passed over may be the very article that is stored, unless that one is needed.
    is_another = F.max("is_needed").over(Window.partitionBy("doc_id", "file", "version")).eqNullSafe(True)
    records = records.repartition("doc_id")
    records = records.withColumn("is_read", is_new & (is_another | ~F.col("reason").eqNullSafe("not_needed")))
    records = records.withColumn("is_offered", F.max("is_read").over(Window.partitionBy("doc_id", "digest")))
    # Within one file, what it holds now beats what it held when it was last loaded. The same content stays put.
    ties: list[Column | str] = ["is_offered", "position", F.col("reason").isNull(), "digest", ~is_new, "file_number"]
    order = of_pmid.orderBy(*map(F.desc, recency()), *map(F.desc, ties))
    return records.select(*KEYS, (F.row_number().over(order) == 1).alias("wins"))


def recency() -> list[Column]:
    """NLM's files go by the year and number in their names, and other files by each record's date of revision."""
    year, number = (F.regexp_extract("file", NLM_FILE, group) for group in (1, 2))
    undated = F.when(F.col("reason") == "deleted", "9999").otherwise("")
    date = F.when(year != "", F.concat(F.lit("20"), year)).otherwise(F.coalesce("revised", undated))
    return [F.col("version"), date.substr(1, 4), number, date, F.col("file")]
