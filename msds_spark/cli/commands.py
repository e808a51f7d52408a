"""What each command that needs no torch does. Each imports only what it needs, so that it starts quickly."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msds_spark.cli.request import Request, runs_query_on_spark
from msds_spark.config import Config
from msds_spark.errors import UserError

if TYPE_CHECKING:
    from msds_spark.stages.job import Job


def run(request: Request) -> None:
    from msds_spark.cli.updating import run

    run(request.config)


def update(request: Request) -> None:
    from msds_spark.cli.updating import update

    update(request.config, Path(request["to"]))


def migrate(request: Request) -> None:
    from msds_spark.cli.updating import migrate

    migrate(request.config)


def load(request: Request) -> None:
    kind = request["kind"]
    if kind == "labeled" and not (request["name"] and request["format"]):
        raise UserError("`msds load labeled` needs --name and --format")
    with _running(
        request.config, needs_spark=kind in ("medline", "notes", "semmeddb", "mentions"), may_create=True
    ) as job:
        from msds_spark.stages.load_labeled import load_labeled
        from msds_spark.stages.pipeline import load

        if kind == "labeled":
            load_labeled(job, request["paths"], request["name"], request["format"])
        load(job)


def annotate(request: Request) -> None:
    with _running(request.config) as job:
        from msds_spark.stages.pipeline import annotate_and_sweep

        annotate_and_sweep(job)


def extract(request: Request) -> None:
    with _running(request.config) as job:
        from msds_spark.stages.pipeline import catch_up_and_extract

        catch_up_and_extract(job)


def align(request: Request) -> None:
    with _running(request.config) as job:
        from msds_spark.stages.align import align

        align(job, request["labeled"])


def demo(request: Request) -> None:
    from msds_spark.cli.updating import run
    from msds_spark.demo import demo

    demo(request.config, run)


def fetch(request: Request) -> None:
    from msds_spark.fetch import fetch

    print(f"{fetch(request['kind'], Path(request['to']), request.config.fetch):,} files downloaded to {request['to']}")


def export(request: Request) -> None:
    from msds_spark.export import export
    from msds_spark.export_predications import export_predications

    out = Path(request["out"])
    if request["format"] == "predication":
        print(f"{export_predications(request.config, request['model'], out):,} predications written to {out}")
    else:
        print(f"{export(request.config, request['format'], out):,} examples written to {out}")


def query(request: Request) -> None:
    config, asked = request.config, (request["query"], request["name"])
    if runs_query_on_spark(request):
        from msds_spark.api import Msds
        from msds_spark.spark.session import start_spark

        answer = Msds(config.lake, start_spark(config.spark, config.lake)).query(*asked)
        rows = [row.asDict() for row in answer.take(request["limit"])]
    else:
        from msds_spark.lake.arrow_lake import open_lake
        from msds_spark.query import Query

        rows = Query(*asked).first_rows(open_lake(config.lake), request["limit"])
    blocks = ("".join(f"{column:>12}  {value}\n" for column, value in row.items()) for row in rows)
    print("\n".join(blocks) or "No rows.\n", end="")


def register(request: Request) -> None:
    from msds_spark.api import Msds
    from msds_spark.spark.session import start_spark

    config = request.config
    lake = Msds(config.lake, start_spark(config.spark, config.lake))
    is_temporary = lake.spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
    if is_temporary and "." not in request["database"] and not config.spark.master.startswith("sc://"):
        raise UserError(
            "this Spark's catalogue ends with the command; set spark.sql.catalogImplementation to hive in spark.conf, "
            "or name a catalogue that lasts, as in --database CATALOGUE.msds"
        )
    print("\n".join(lake.register(request["database"], bool(request["with_clinical"]))))


def report(request: Request) -> None:
    from msds_spark.report.page import write_report

    write_report(request.config.lake, Path(request["out"]), request["models"] or [], bool(request["with_clinical"]))
    print(f"The report is {request['out']}")


def status(request: Request) -> None:
    from msds_spark.status import status_lines

    print("\n".join(status_lines(request.config.lake)))


def _running(config: Config, **how: Any) -> AbstractContextManager["Job"]:
    from msds_spark.cli.running import running

    return running(config, **how)
