"""Choosing whose facts to export, and of which relations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.database import DuckDatabase, open_database

CHOSEN = "SEMI JOIN {chosen} USING (model, relation)"


@dataclass(frozen=True)
class Selection:
    database: DuckDatabase
    chosen: pa.Table
    """It has a row for each model and relation. SQL keeps their rows with `CHOSEN`."""

    def batches(self, sql: str, **given: pa.Table) -> pa.RecordBatchReader:
        return self.database.batches(sql, chosen=self.chosen, **given)


@contextmanager
def select(config: Config, model: str | None, may_overlap: bool = False) -> Iterator[Selection]:
    """Take every model and relation, unless one is named. Two models of a relation would count a document twice."""
    with open_database(open_lake(config.lake), config.clinical) as database:
        database.require_facts()
        root, models = database.lake.root, database.models(model)
        stored = "SELECT model, relation FROM {predictions} UNION SELECT model, relation FROM {evidence} ORDER BY ALL"
        chosen = [row for row in database.rows(stored) if row["model"] in models]
        relations = [row["relation"] for row in chosen]
        if "relation" in config.model_fields_set and config.relation != "all":
            if config.relation not in relations:
                present = ", ".join(sorted(set(relations))) or "none"
                raise UserError(f"{root}: no model has found the relation {config.relation}; they have {present}")
            chosen = [row for row in chosen if row["relation"] == config.relation]
        if not may_overlap and len({row["relation"] for row in chosen}) < len(chosen):
            raise UserError(f"{root}: choose the predictions with --model; it has {', '.join(models)}")
        yield Selection(database, pa.Table.from_pylist(chosen, pa.schema({"model": "string", "relation": "string"})))
