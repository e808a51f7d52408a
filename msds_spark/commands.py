"""What each command does. Each takes the config files and the other options that were typed."""

import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msds_spark.cli import KINDS
from msds_spark.config import Config, load_config
from msds_spark.errors import UserError
from msds_spark.sources.files import check_paths
from msds_spark.summary import summary_lines

if TYPE_CHECKING:
    from msds_spark.stages.job import Job

Options = dict[str, Any]
SAMPLE = Path(__file__).with_name("sample")
NO_FILES: Options = {kind: [] for kind in KINDS}


def run(files: list[str], options: Options) -> None:
    config = load_config(files, options)
    if not any(getattr(config, kind) for kind in KINDS):
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    with _job(config) as job:
        from msds_spark.stages.pipeline import run

        run(job)


def load(files: list[str], options: Options) -> None:
    kind, paths, name, file_format = (options.pop(key, None) for key in ("kind", "paths", "name", "format"))
    if (kind == "labeled") != bool(name and file_format):
        raise UserError("`msds load labeled` needs --name and --format, and no other kind takes them")
    config = load_config(files, options | NO_FILES | ({} if kind == "labeled" else {kind: paths}))
    with _job(config, needs_spark=kind in ("medline", "notes", "semmeddb")) as job:
        from msds_spark.stages.load_labeled import load_labeled
        from msds_spark.stages.pipeline import load

        if kind == "labeled":
            load_labeled(job, paths, name, file_format)
        load(job)


def annotate(files: list[str], options: Options) -> None:
    with _job(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.pipeline import annotate_and_sweep

        annotate_and_sweep(job)


def extract(files: list[str], options: Options) -> None:
    with _job(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.pipeline import catch_up_and_extract

        catch_up_and_extract(job)


def align(files: list[str], options: Options) -> None:
    name = options.pop("labeled")
    with _job(_for_existing_lake(files, options)) as job:
        from msds_spark.stages.align import align

        align(job, name)


def demo(files: list[str], options: Options) -> None:
    from msds_spark.lake.folder import STAMP_FILE, Folder
    from msds_spark.lake.reader import LakeReader
    from msds_spark.lake.tables import ARTICLES, CONCEPTS
    from msds_spark.stages.export import sample

    names = {"medline": "citations.nbib", "mesh": "mesh.bin", "semnet": "semnet", "pairs": "pairs.csv"}
    inputs = {kind: str(SAMPLE / name) for kind, name in names.items()}
    options = {"lake": "demo-lake", "export.size": 6, "export.ratio": "1:1"} | options | NO_FILES | inputs
    config = load_config([], options)
    # Invented articles must never get into a lake of real ones.
    if Folder.at(config.lake).holds(STAMP_FILE):
        lake = LakeReader(config.lake)
        held = {
            file
            for table in (ARTICLES, CONCEPTS)
            for file in lake.dataset(table).to_table(["file"])["file"].unique().to_pylist()
        }
        if held - set(names.values()):
            raise UserError(f"{config.lake}: this lake is not the demo's; name a new folder with --lake")
    run(files, options)
    print("\nSome of the examples (the sample's articles are invented):")
    for row in sample(LakeReader(config.lake).examples(None, "treats"), config.export).to_pylist():
        text = row["sentence"]
        for role, marks in sorted({"subject": "[]", "object": "{}"}.items(), key=lambda item: -row[f"{item[0]}_start"]):
            start, end = row[f"{role}_start"], row[f"{role}_end"]
            text = f"{text[:start]}{marks[0]}{text[start:end]}{marks[1]}{text[end:]}"
        print(f"  {row['label']}  {text}")
    print(f"\nNext: msds status --lake {shlex.quote(config.lake)}")


def export(files: list[str], options: Options) -> None:
    from msds_spark.stages.export import export

    file_format, out = options.pop("format"), Path(options.pop("out"))
    print(f"{export(load_config(files, options), file_format, out):,} examples written to {out}")


def status(files: list[str], options: Options) -> None:
    from msds_spark.status import status_lines

    print("\n".join(status_lines(load_config(files, options).lake)))


def _for_existing_lake(files: list[str], options: Options) -> Config:
    from msds_spark.lake.folder import Folder

    config = load_config(files, options | NO_FILES)
    Folder.at(config.lake).check_stamp()
    return config


@contextmanager
def _job(config: Config, needs_spark: bool = True) -> Iterator["Job"]:
    """Java starts in the background, while the stages are imported and the small files are loaded."""
    check_paths(path for kind in KINDS for path in getattr(config, kind))
    from msds_spark.spark.session import start_spark

    with ThreadPoolExecutor(1) as background:
        session = (
            background.submit(start_spark, config.spark).result if needs_spark else partial(start_spark, config.spark)
        )
        from msds_spark.stages.job import open_job

        with open_job(config, session) as job:
            yield job
    print("\n".join(summary_lines(job.runs)))
