"""What each command does. Each takes the config files and the other options that were typed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msds_spark.cli import KINDS
from msds_spark.config import Config, SparkConfig, load_config
from msds_spark.errors import UserError
from msds_spark.sources.files import check_paths
from msds_spark.summary import summary_lines

if TYPE_CHECKING:
    from msds_spark.stages.job import Job

Options = dict[str, Any]
NO_FILES: Options = {kind: [] for kind in KINDS}


def run(files: list[str], options: Options) -> None:
    config = load_config(files, options)
    if not any(getattr(config, kind) for kind in KINDS):
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    _run(config)


def _run(config: Config) -> None:
    with running(config) as job:
        from msds_spark.stages.pipeline import run

        run(job)


def load(files: list[str], options: Options) -> None:
    kind, paths, name, file_format = (options.pop(key, None) for key in ("kind", "paths", "name", "format"))
    if (kind == "labeled") != bool(name and file_format):
        raise UserError("`msds load labeled` needs --name and --format, and no other kind takes them")
    config = load_config(files, options | NO_FILES | ({} if kind == "labeled" else {kind: paths}))
    with running(config, needs_spark=kind in ("medline", "notes", "semmeddb")) as job:
        from msds_spark.stages.load_labeled import load_labeled
        from msds_spark.stages.pipeline import load

        if kind == "labeled":
            load_labeled(job, paths, name, file_format)
        load(job)


def annotate(files: list[str], options: Options) -> None:
    with running(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.pipeline import annotate_and_sweep

        annotate_and_sweep(job)


def extract(files: list[str], options: Options) -> None:
    with running(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.pipeline import catch_up_and_extract

        catch_up_and_extract(job)


def align(files: list[str], options: Options) -> None:
    name = options.pop("labeled")
    with running(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.align import align

        align(job, name)


def demo(files: list[str], options: Options) -> None:
    from msds_spark.demo import demo

    demo(load_config(files, {"lake": "demo-lake"} | options | NO_FILES), _run)


def fetch(files: list[str], options: Options) -> None:
    from msds_spark.fetch import fetch

    kind, folder = options.pop("kind"), options.pop("to")
    print(f"{fetch(kind, Path(folder), load_config(files, options).fetch):,} files downloaded to {folder}")


def export(files: list[str], options: Options) -> None:
    from msds_spark.stages.export import export
    from msds_spark.stages.export_predications import export_predications

    file_format, model, out = options.pop("format"), options.pop("model", None), Path(options.pop("out"))
    config = load_config(files, options)
    if file_format == "predication":
        print(f"{export_predications(config, model, out):,} predications written to {out}")
    else:
        print(f"{export(config, file_format, out):,} examples written to {out}")


def query(files: list[str], options: Options) -> None:
    name, concept, limit = options.pop("query"), options.pop("name", None), options.pop("limit")
    config = _for_existing_lake(files, options)
    if config.spark.master == SparkConfig().master:
        from msds_spark.lake.reader import LakeReader
        from msds_spark.query import Query

        rows = Query(name, concept).first_rows(LakeReader(config.lake), limit)
    else:
        from msds_spark.api import Msds
        from msds_spark.spark.session import start_spark

        rows = [row.asDict() for row in Msds(config.lake, start_spark(config.spark)).query(name, concept).take(limit)]
    blocks = ("".join(f"{column:>12}  {value}\n" for column, value in row.items()) for row in rows)
    print("\n".join(blocks) or "No rows.\n", end="")


def report(files: list[str], options: Options) -> None:
    from msds_spark.report.page import write_report

    models, out = options.pop("models", []), Path(options.pop("out"))
    with_clinical_text = options.pop("quote_clinical", False)
    write_report(load_config(files, options).lake, out, models, with_clinical_text)
    print(f"The report is {out}")


def status(files: list[str], options: Options) -> None:
    from msds_spark.status import status_lines

    print("\n".join(status_lines(load_config(files, options).lake)))


def _for_existing_lake(files: list[str], options: Options) -> Config:
    from msds_spark.lake.folder import Folder

    config = load_config(files, options | NO_FILES)
    Folder.at(config.lake).check_stamp()
    return config


@contextmanager
def running(config: Config, needs_spark: bool = True, extras: Sequence[str] = ()) -> Iterator["Job"]:
    """Java starts in the background, while the stages are imported and the small files are loaded."""
    check_paths(path for kind in KINDS for path in getattr(config, kind))
    from msds_spark.spark.session import start_spark

    start = partial(start_spark, config.spark, with_delta=False, extras=extras)
    with ThreadPoolExecutor(1) as background:
        session = background.submit(start).result if needs_spark else start
        from msds_spark.stages.job import open_job

        with open_job(config, session) as job:
            yield job
    print("\n".join(summary_lines(job.runs)))
