"""`msds query`: running a ready query, and printing its rows."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from msds_spark.cli.request import Request, runs_query_on_spark
from msds_spark.export.writers import save, write_csv, write_csv_for_excel, write_json
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.database import Row, open_database
from msds_spark.query import Filters, Query

ROWS_ON_A_SCREEN = 10
SUPPORT = {"randomized_trials": "in randomized trials", "human_studies": "in humans"}
AGAINST = ("negated", "contraindicated", "uncertain")
FOLDED = {*SUPPORT, *AGAINST, "first_year", "last_year", "evidence_score", "is_conflicting"}
UNSHOWN = {"subject_id", "object_id", "matched"}


def query(request: Request) -> None:
    filters = {name: request[name] for name in Filters.model_fields if name in request.typed}
    asked = Query(request["query"], *request["names"] or [], **filters)
    is_text = request["format"] == "text"
    limit = request.typed.get("limit", ROWS_ON_A_SCREEN if is_text else None)
    # One more row shows whether there are others.
    rows, matched = _answer(request, asked, None if limit is None else limit + 1)
    rows, has_more = rows[:limit], limit is not None and len(rows) > limit
    if matched:
        print(f"Matched {matched}.", end="\n\n" if is_text else "\n", file=sys.stdout if is_text else sys.stderr)
    if is_text:
        print("\n\n".join("\n".join(lines_of(row)) for row in rows.to_pylist()) or "No rows.")
        print("\nThere are more; raise --limit, or use --format csv.\n" * has_more, end="")
    elif out := request["out"]:
        count = save(rows.to_reader(), write_csv_for_excel if request["format"] == "csv" else write_json, Path(out))
        print(f"{count:,} rows written to {out}")
    else:
        sys.stdout.flush()
        (write_csv if request["format"] == "csv" else write_json)(rows.to_reader(), sys.stdout.buffer)


def _answer(request: Request, asked: Query, limit: int | None) -> tuple[pa.Table, str]:
    config = request.config
    if not runs_query_on_spark(request):
        with open_database(open_lake(config.lake), asked.filters.clinical) as database:
            statement = asked.statement(database, limit)
            return database.batches(statement.sql, **statement.given).read_all(), statement.matched

    from msds_spark.api import open_on_spark
    from msds_spark.lake.spark_database import SparkDatabase
    from msds_spark.spark.session import start_spark

    with open_on_spark(config, spark := start_spark(config.spark, config.lake)) as lake:
        statement = asked.statement(on_spark := SparkDatabase(lake, asked.filters.clinical, spark), limit)
        return on_spark.frame(statement.sql, **statement.given).toArrow(), statement.matched


def lines_of(row: Row) -> Iterator[str]:
    """Give a line to each column, except that the counts for and against a fact are folded into a few."""
    shown = {name: value for name, value in row.items() if name not in FOLDED | UNSHOWN and value is not None}
    for name, value in shown.items():
        yield f"{name:>14}  {', '.join(value) if isinstance(value, list) else value}"
        if name == "documents" and "negated" in row:
            yield from (f"{label:>14}  {text}" for label, text in _weighed(row).items() if text)


def _weighed(fact: Row) -> dict[str, str]:
    years = " to ".join(map(str, sorted({fact["first_year"], fact["last_year"]} - {None})))
    support = [f"{fact[name]:,} {words}" for name, words in SUPPORT.items() if fact[name]]
    return {
        "of which": ", ".join(support),
        "years": years,
        "against": ", ".join(f"{fact[name]:,} {name}" for name in AGAINST[:2] if fact[name]) or "none",
        "uncertain": f"{fact['uncertain']:,}" * bool(fact["uncertain"]),
        "conflict": "it is said both to treat or prevent this and to cause it" * fact["is_conflicting"],
    }
