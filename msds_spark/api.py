"""The Python interface, for notebooks and for programs that have their own SparkSession."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.config import Config, load_config
from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import CONCEPTS, SENTENCES, TERMS
from msds_spark.query import Query
from msds_spark.spark.session import start_spark
from msds_spark.stages import pipeline
from msds_spark.stages.align import align
from msds_spark.stages.job import Job, open_job
from msds_spark.stages.load_notes import load_note_rows

Counts = dict[str, dict[str, int]]


class Msds:
    """One lake. Keywords are settings, and each method returns its summary: counts, by stage."""

    def __init__(self, lake: str | Path, spark: SparkSession | None = None, **settings: Any) -> None:
        """A session that you give is used as it is. Without one, a local one is started."""
        self._settings = {"lake": lake, **settings}
        self.spark = spark or start_spark(self._config().spark)

    def run(self, **settings: Any) -> Counts:
        return self._stages(pipeline.run, settings)

    def load(self, **settings: Any) -> Counts:
        return self._stages(pipeline.load, settings)

    def annotate(self, **settings: Any) -> Counts:
        return self._stages(pipeline.annotate_and_sweep, settings)

    def extract(self, **settings: Any) -> Counts:
        return self._stages(pipeline.catch_up_and_extract, settings)

    def align(self, labeled: str, **settings: Any) -> Counts:
        return self._stages(partial(align, name=labeled), settings)

    def load_notes(self, notes: DataFrame, **settings: Any) -> Counts:
        """From the columns `doc_id` and `text`."""
        return self._stages(partial(load_note_rows, rows=_texts(notes)), settings)

    def load_pairs(self, pairs: DataFrame, **settings: Any) -> Counts:
        """From the columns that a file of known pairs has."""
        with tempfile.TemporaryDirectory() as folder:
            pairs.toArrow().to_pandas().to_csv(path := Path(folder, "DataFrame.csv"), index=False)
            return self.load(pairs=path, **settings)

    def sentences(self, documents: DataFrame) -> DataFrame:
        """Split and annotate rows of `doc_id` and `text` with the lake's vocabulary. Nothing is stored."""
        lake = LakeReader(self._config().lake)
        lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
        annotator = self.spark.sparkContext.broadcast(BuiltinAnnotator(lake.read(TERMS, vocabulary=lake.vocabulary())))
        schema = pa.schema(
            {name: SENTENCES.columns[name][0] for name in ("doc_id", "sentence_index", "text", "mentions")}
        )

        def annotate(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with withholding_text(True):
                for batch in batches:
                    for start in range(0, len(batch), 500):
                        yield annotate_documents(batch.slice(start, 500), annotator.value)[0].cast(schema)

        return _texts(documents).mapInArrow(annotate, from_arrow_schema(schema))

    def table(self, name: str) -> DataFrame:
        """Such as `examples` or `clinical/notes`. This needs a session with Delta Lake."""
        lake = LakeReader(self._config().lake)
        table = lake.stored_table(name)
        try:
            return self.spark.read.format("delta").load((lake.folder / table.name).uri)
        except Py4JJavaError as error:
            cause = str(error).splitlines()[1].lstrip(": ")
            raise UserError(
                f"{lake.root}/{name}: this session needs Delta Lake, and hadoop-aws for S3: {cause}"
            ) from None

    def query(self, query: str, name: str | None = None) -> DataFrame:
        """One of the ready queries. `name` is any of a concept's names."""
        ready = Query(query, name)
        asked = self.spark.range(1).select(F.lit(ready.name).alias("asked_name"))
        return self.spark.sql(ready.sql, None, asked=asked, **{table: self.table(table) for table in ready.tables})

    def _config(self, **settings: Any) -> Config:
        return load_config(overrides={key: _plain(value) for key, value in (self._settings | settings).items()})

    def _stages(self, stages: Callable[[Job], None], settings: dict[str, Any]) -> Counts:
        with open_job(self._config(**settings), lambda: self.spark) as job:
            stages(job)
        return {run.stage: run.counts for run in job.runs}


def _plain(value: Any) -> Any:
    return (
        list(map(_plain, value))
        if isinstance(value, list | tuple)
        else str(value)
        if isinstance(value, Path)
        else value
    )


def _texts(rows: DataFrame) -> DataFrame:
    if missing := {"doc_id", "text"}.difference(map(str.lower, rows.columns)):
        raise UserError(f"the DataFrame has no column {min(missing)}")
    return rows.select(F.col("doc_id").cast("string").alias("doc_id"), F.coalesce("text", F.lit("")).alias("text"))
