"""The `msds` command. It imports a stage only to run it, so that `--help` answers at once."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from msds_spark.errors import UserError

PATHS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PATH"}
SWITCH: dict[str, Any] = {"action": "store_true"}
# An option's `dest` is its key in the config.
OPTIONS: dict[str, dict[str, Any]] = {
    "--lake": {"metavar": "DIR", "help": "the folder or URI that holds the tables (default: lake)"},
    "--medline": PATHS | {"help": "PubMed XML or MEDLINE text"},
    "--mesh": PATHS | {"help": "MeSH descriptors and supplementary concepts, XML or ASCII"},
    "--semnet": PATHS | {"metavar": "DIR", "help": "the Semantic Network's folder"},
    "--pairs": PATHS | {"metavar": "FILE", "help": "known pairs: CSV or TSV with subject, relation and object"},
    "--only-needed": SWITCH | {"help": "load only the articles that the recipe reads"},
    "--skip-damaged": SWITCH | {"help": "keep the start of a damaged PubMed file, and go on"},
    "--annotator": {"choices": ["builtin"], "help": "what finds the concepts"},
    "--scope": {
        "choices": ["recipe", "all"],
        "help": "which articles to annotate (default: those the recipe reads)",
    },
    "--recipe": {"metavar": "NAME", "help": "paper (the default) or tds"},
    "--relation": {"choices": ["treats", "prevents", "causes", "diagnoses"], "help": "default: treats"},
    "--size": {"dest": "export.size", "metavar": "N", "help": "draw a seeded sample of N examples"},
    "--ratio": {"dest": "export.ratio", "metavar": "P:N", "help": "of positives to negatives, such as 1:2"},
    "--seed": {"dest": "export.seed", "metavar": "N", "help": "of the sample (default: 0)"},
    "--master": {"dest": "spark.master", "metavar": "URL", "help": "where Spark runs (default: local[*])"},
    "--partitions": {"dest": "spark.partitions", "metavar": "N", "help": "tasks per stage"},
    "--delta-jars": {
        "dest": "spark.delta_jars",
        "metavar": "DIR",
        "help": "Delta Lake's JARs, in place of a download",
    },
}
KINDS = ("medline", "mesh", "semnet", "pairs")
SLICE, SPARK, LOADING = (
    "--recipe --relation",
    "--master --partitions --delta-jars",
    "--only-needed --skip-damaged",
)
COMMANDS = {
    "demo": ("run the bundled sample, from files to examples", SPARK),
    "run": (
        "load, annotate and extract in one Spark application",
        f"{' '.join(f'--{kind}' for kind in KINDS)} {SLICE} --annotator --scope {LOADING} {SPARK}",
    ),
    "load": ("add files to the lake", f"{LOADING} {SLICE} {SPARK}"),
    "annotate": (
        "split articles into sentences and find their concepts",
        f"--annotator --scope {SLICE} {SPARK}",
    ),
    "extract": ("label pairs of concepts by a recipe", f"{SLICE} {SPARK}"),
    "export": ("write examples to a file", f"{SLICE} --size --ratio --seed"),
    "status": ("show what a lake holds", ""),
}


def build_parser() -> argparse.ArgumentParser:
    about = "Relation-extraction training data from the biomedical literature, with no human labelling."
    parser = argparse.ArgumentParser(prog="msds", description=about)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, options) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS)
        command.add_argument(
            "-c", "--config", action="append", metavar="FILE", help="YAML settings; flags override them"
        )
        for option in ("--lake", *options.split()):
            command.add_argument(option, **OPTIONS[option])
    commands.choices["load"].add_argument("kind", choices=KINDS)
    commands.choices["load"].add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, folder or glob, gzipped or not"
    )
    commands.choices["export"].add_argument("--format", choices=["parquet", "opennre", "csv"], required=True)
    commands.choices["export"].add_argument("--out", metavar="PATH", required=True)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    from msds_spark import commands

    try:
        getattr(commands, options.pop("command"))(options.pop("config", []), options)
    except UserError as error:
        print(f"msds: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("msds: interrupted; run the same command to carry on", file=sys.stderr)
        return 130
    return 0
