"""The Python interface, for notebooks and for programs that have their own SparkSession."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from msds_spark import predicting
from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.arrays import slices_of
from msds_spark.config import Config, load_config
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.lake.spark_database import SparkDatabase
from msds_spark.lake.vocabulary import read_terms
from msds_spark.query import Query
from msds_spark.spark.dataframes import apply_kernel
from msds_spark.spark.failures import explaining_failures
from msds_spark.spark.session import start_spark
from msds_spark.spark.shipping import ship
from msds_spark.stages import pipeline
from msds_spark.stages.align import align
from msds_spark.stages.job import Job, lake_for, open_job
from msds_spark.stages.load_notes import load_note_rows
from msds_spark.stages.register import register
from msds_spark.tables import SENTENCES

Counts = dict[str, dict[str, int]]


class Msds:
    """This is one lake. Keywords are settings, and each method returns its summary: counts, by stage."""

    def __init__(self, lake: str | Path, spark: SparkSession | None = None, **settings: Any) -> None:
        """A session that you give is used as it is. Without one, a local one is started."""
        self._settings = {"lake": lake, **settings}
        self.spark = spark or start_spark(self._config().spark, str(lake))

    def run(self, **settings: Any) -> Counts:
        """With `model`, that model's facts are brought up to date too."""
        return self._stages(predicting.run, settings)

    def load(self, **settings: Any) -> Counts:
        return self._stages(pipeline.load, settings)

    def annotate(self, **settings: Any) -> Counts:
        return self._stages(pipeline.annotate_and_sweep, settings)

    def extract(self, **settings: Any) -> Counts:
        return self._stages(pipeline.catch_up_and_extract, settings)

    def align(self, labeled: str, **settings: Any) -> Counts:
        return self._stages(partial(align, name=labeled), settings)

    def predict(self, model: str | Path, name: str | None = None, like: str | None = None, **settings: Any) -> Counts:
        """Bring the predictions, evidence and facts of the model in this folder up to date."""
        return self._stages(partial(predicting.predict_lake, folder=Path(model), name=name, like=like), settings)

    def load_notes(self, notes: DataFrame, **settings: Any) -> Counts:
        """Load notes from the columns `doc_id` and `text`."""
        return self._stages(partial(load_note_rows, rows=_texts(notes)), settings)

    def load_pairs(self, pairs: DataFrame, **settings: Any) -> Counts:
        """Load known pairs from the columns that a file of them has."""
        with tempfile.TemporaryDirectory() as folder:
            pairs.toArrow().to_pandas().to_csv(path := Path(folder, "DataFrame.csv"), index=False)
            return self.load(pairs=path, **settings)

    def sentences(self, documents: DataFrame) -> DataFrame:
        """Split and annotate rows of `doc_id` and `text` with the lake's vocabulary. Nothing is stored."""
        with self._lake() as lake:
            annotator = ship(self.spark, BuiltinAnnotator(read_terms(lake)))

        def kernel(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            return (annotate_documents(part, annotator())[0] for part in slices_of(batch, 500))

        schema = SENTENCES.subset("doc_id", "sentence_index", "text", "mentions")
        return apply_kernel(_texts(documents), kernel, schema, is_clinical=True)

    def table(self, name: str) -> DataFrame:
        """Read a table, such as `examples` or `clinical/notes`."""
        with self._lake() as lake:
            return self.spark.read.format("delta").load(lake.location.uri(lake.stored_table(name).name))

    def register(self, database: str = "msds", clinical: bool = False) -> list[str]:
        """Put the tables in the session's catalogue, and return their names there."""
        with self._lake() as lake:
            return register(self.spark, lake, database, clinical)

    def query(self, query: str, name: str | None = None, disease: str | None = None, **filters: Any) -> DataFrame:
        """Run a ready query. A name is a concept's id or any of its names, and `filters` are the command's options."""
        asked = Query(query, name, disease, **{key: _plain(value) for key, value in filters.items()})
        with self._lake() as lake:
            statement = asked.statement(database := SparkDatabase(lake, asked.filters.clinical, self.spark))
            return database.frame(statement.sql, **statement.given)

    def _config(self, **settings: Any) -> Config:
        return load_config(overrides={key: _plain(value) for key, value in (self._settings | settings).items()})

    def _lake(self) -> AbstractContextManager[Lake]:
        return open_on_spark(self._config(), self.spark)

    def _stages(self, stages: Callable[[Job], None], settings: dict[str, Any]) -> Counts:
        with open_job(self._config(**settings), lambda: self.spark) as job:
            stages(job)
        return {run.stage: run.counts for run in job.runs}


@contextmanager
def open_on_spark(config: Config, spark: SparkSession) -> Iterator[Lake]:
    """Open a lake that exists, for reading."""
    with explaining_failures(config.lake):
        lake = lake_for(config, lambda: spark)
        lake.format()
        yield lake


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


def _texts(rows: DataFrame) -> DataFrame:
    if missing := {"doc_id", "text"}.difference(map(str.lower, rows.columns)):
        raise UserError(f"the DataFrame has no column {min(missing)}")
    return rows.select(F.col("doc_id").cast("string").alias("doc_id"), F.coalesce("text", F.lit("")).alias("text"))
