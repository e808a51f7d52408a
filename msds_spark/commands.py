"""What each command does. Each takes the config files and the other options that were typed."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msds_spark.cli import KINDS
from msds_spark.config import Config, load_config
from msds_spark.errors import UserError
from msds_spark.sources.files import check_paths

Options = dict[str, Any]
SAMPLE = Path(__file__).with_name("sample")
NO_FILES: Options = {kind: [] for kind in KINDS}


def run(files: list[str], options: Options) -> None:
    config = load_config(files, options)
    if not any(getattr(config, kind) for kind in KINDS):
        raise UserError("name the files to load: --medline, --mesh, --semnet and, if you have them, --pairs")
    _run_stages(config, until="extract")


def load(files: list[str], options: Options) -> None:
    paths = {options.pop("kind"): options.pop("paths")}
    _run_stages(load_config(files, options | NO_FILES | paths), until="load")


def annotate(files: list[str], options: Options) -> None:
    _run_stages(load_config(files, options | NO_FILES), until="annotate")


def extract(files: list[str], options: Options) -> None:
    _run_stages(load_config(files, options | NO_FILES), until="extract")


def demo(files: list[str], options: Options) -> None:
    from msds_spark.lake.reader import LakeReader
    from msds_spark.stages.export import sample

    names = {"medline": "citations.nbib", "mesh": "mesh.bin", "semnet": "semnet", "pairs": "pairs.csv"}
    inputs = {kind: str(SAMPLE / name) for kind, name in names.items()}
    config = load_config(files, {"lake": "demo-lake", "export.size": 6, "export.ratio": "1:1"} | options | inputs)
    _run_stages(config, until="extract")
    print("\nSome of the examples (the sample's articles are invented):")
    for row in sample(LakeReader(config.lake).examples("paper", "treats"), config.export).to_pylist():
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


def _run_stages(config: Config, until: str) -> None:
    check_paths(path for kind in KINDS for path in getattr(config, kind))

    from msds_spark.spark.session import start_spark

    with ThreadPoolExecutor(1) as background:
        # Java starts while the other imports and the small loads are done.
        session = background.submit(start_spark, config.spark) if until != "load" or config.medline else None
        from msds_spark.stages.pipeline import run_stages

        runs = run_stages(config, lambda: session.result() if session else start_spark(config.spark), until)
    for stage in runs:
        print(f"{stage.stage} ({stage.seconds:.1f} s)")
        for name, count in stage.counts.items():
            print(f"  {count:>13,}  {name.replace('_', ' ')}")
