"""What each command that needs no torch does. Each imports only what it needs, so that it starts quickly."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msds_spark.cli.request import Request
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
    from msds_spark.demo import demo

    demo(request.config, _running, request.main)


def fetch(request: Request) -> None:
    from msds_spark.fetch import fetch

    print(f"{fetch(request['kind'], Path(request['to']), request.config.fetch):,} files downloaded to {request['to']}")


def export(request: Request) -> None:
    from msds_spark.export import examples, facts, kgx, semmeddb

    config, model, out = request.config, request["model"], Path(request["out"])
    match request["format"]:
        case "facts":
            written = f"{facts.export_facts(config, model, out):,} facts"
        case "kgx":
            written = "{:,} nodes and {:,} edges".format(*kgx.export_kgx(config, model, out))
        case "predication":
            written = f"{semmeddb.export_predications(config, model, out):,} predications"
        case "sentence":
            written = f"{semmeddb.export_sentences(config, model, out):,} sentences"
        case file_format:
            written = f"{examples.export_examples(config, file_format, out, request['split']):,} examples"
    print(f"{written} written to {out}")


def query(request: Request) -> None:
    from msds_spark.cli.querying import query

    query(request)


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

    out = Path(request["out"])
    remarks = write_report(request.config.lake, out, request["models"] or [], bool(request["with_clinical"]))
    print(*remarks, f"The report is {out}", sep="\n")


def status(request: Request) -> None:
    from msds_spark.status import status_lines

    print("\n".join(status_lines(request.config.lake)))


def _running(config: Config, **how: Any) -> AbstractContextManager[Job]:
    from msds_spark.cli.running import running

    return running(config, **how)
