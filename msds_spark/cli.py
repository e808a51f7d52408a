"""The `msds` command. It imports a stage only to run it, so that `--help` answers at once."""

import argparse
import re
import sys
from collections.abc import Sequence
from typing import Any

from msds_spark.errors import UserError

PATHS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PATH"}
NAMES: dict[str, Any] = {"type": lambda names: names.split(","), "metavar": "A,B"}
SWITCH: dict[str, Any] = {"action": "store_true"}
# An option's `dest` is its key in the config.
OPTIONS: dict[str, dict[str, Any]] = {
    "--lake": {"metavar": "DIR", "help": "the folder or URI that holds the tables (default: lake)"},
    "--medline": PATHS | {"help": "PubMed XML or MEDLINE text"},
    "--mesh": PATHS | {"help": "MeSH descriptors and supplementary concepts, XML or ASCII"},
    "--semnet": PATHS | {"metavar": "DIR", "help": "the Semantic Network's folder"},
    "--pairs": PATHS | {"metavar": "FILE", "help": "known pairs: CSV or TSV with subject, relation and object"},
    "--umls": PATHS | {"help": "MRCONSO, MRSTY and MRCUI, or their folder"},
    "--semmeddb": PATHS | {"help": "SemMedDB's PREDICATION table, as CSV or a MySQL dump"},
    "--notes": PATHS | {"help": "MIMIC's CSV files of notes, or text files"},
    "--sources": NAMES | {"dest": "umls_filter.sources", "help": "keep UMLS's names from these sources only"},
    "--languages": NAMES | {"dest": "umls_filter.languages", "help": "keep UMLS's names in these (default: ENG)"},
    "--suppressed": SWITCH | {"dest": "umls_filter.suppressed", "help": "keep UMLS's suppressed names too"},
    "--metamap": {
        "dest": "metamap.binary",
        "metavar": "PATH",
        "help": "MetaMap's launcher; its other settings go in -c FILE",
    },
    "--clinical": SWITCH | {"help": "use the clinical tables"},
    "--match": {"dest": "align.match", "choices": ["surface", "concept"], "help": "default: surface"},
    "--text": {"dest": "align.text", "choices": ["all", "medline", "notes"], "help": "what to align to (default: all)"},
    "--cap": {"dest": "align.cap", "metavar": "N", "help": "the most sentences for one triplet (default: 100)"},
    "--only-needed": SWITCH | {"help": "load only the articles that the recipe reads"},
    "--skip-damaged": SWITCH | {"help": "keep the start of a damaged PubMed file, and go on"},
    "--annotator": {"choices": ["builtin", "metamap", "metamaplite"], "help": "default: the one last used, or builtin"},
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
KINDS = ("medline", "notes", "mesh", "umls", "semnet", "semmeddb", "pairs")
SLICE = "--recipe --relation"
SPARK = "--master --partitions --delta-jars"
LOADING = "--only-needed --skip-damaged --sources --languages --suppressed"
ANNOTATING = "--annotator --metamap --scope"
COMMANDS = {
    "demo": ("run the bundled sample, from files to examples", SPARK),
    "run": (
        "load, annotate and extract in one Spark application",
        f"{' '.join(f'--{kind}' for kind in KINDS)} {SLICE} {ANNOTATING} {LOADING} {SPARK}",
    ),
    "load": ("add files to the lake", f"{LOADING} --clinical {SLICE} {SPARK}"),
    "annotate": ("split articles and notes into sentences, and find their concepts", f"{ANNOTATING} {SLICE} {SPARK}"),
    "extract": ("label pairs of concepts by a recipe", f"{SLICE} {SPARK}"),
    "align": ("find a labelled set's pairs in raw text", f"--match --text --cap {SPARK}"),
    "export": ("write examples to a file", f"{SLICE} --clinical --size --ratio --seed"),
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
    load, align, export = (commands.choices[name].add_argument for name in ("load", "align", "export"))
    load("kind", choices=[*KINDS, "labeled"])
    load("paths", nargs="+", metavar="PATH", help="a file, folder or glob, gzipped or not")
    load("--name", type=_plain_word, help="of a labelled set")
    load("--format", choices=["crowdtruth", "i2b2", "chemprot", "opennre"], help="of a labelled set")
    align("--labeled", metavar="NAME", type=_plain_word, required=True, help="the set whose training split to use")
    align("--seed", dest="align.seed", metavar="N", help="of the choice under the cap (default: 0)")
    export("--format", choices=["parquet", "opennre", "csv"], required=True)
    export("--out", metavar="PATH", required=True)
    return parser


def _plain_word(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise argparse.ArgumentTypeError("use only letters, digits and . _ -")
    return name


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
