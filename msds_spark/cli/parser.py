"""The commands and their options. An option that is a setting takes its type, choices and help from the config."""

import argparse
import re
from typing import Any, Literal, get_args, get_origin

from msds_spark.config import INPUT_KINDS, Config
from msds_spark.lake.location import URI
from msds_spark.queries import QUERIES, purpose_of

RENAMED = {"metamap.binary": "--metamap"}
SLICE = "recipe relation"
SPARK = "spark.master spark.partitions spark.delta_jars"
LOADING = "only_needed skip_damaged replace_notes umls_filter.sources umls_filter.languages umls_filter.suppressed"
ANNOTATING = "annotator metamap.binary scope reannotate wave_minutes"
SAMPLE = "clinical export.size export.ratio"
HARDWARE = "train.device train.precision"
TRAINING = (
    "train.vectors train.encoder train.entities share train.epochs train.batch_size train.learning_rate "
    f"{HARDWARE} pool.workers"
)
PUBMED = "fetch.part fetch.files fetch.mirror"
TRAINING_COMMANDS = ("train", "pretrain", "evaluate", "predict", "experiment")
COMMANDS = {
    "demo": ("run the bundled sample, from files to facts, a query and a report", SPARK),
    "fetch": ("download NLM's public files", f"{PUBMED} fetch.year fetch.supplementary"),
    "run": (
        "load, annotate and extract in one Spark application",
        f"{' '.join(INPUT_KINDS)} {SLICE} model {ANNOTATING} {LOADING} {SPARK}",
    ),
    "update": (
        "download the PubMed files that a lake lacks, and run on them",
        f"{PUBMED} only_needed {SLICE} model {ANNOTATING} {SPARK}",
    ),
    "load": ("add files to the lake", f"{LOADING} clinical {SLICE} {SPARK}"),
    "annotate": ("split articles and notes into sentences, and find their concepts", f"{ANNOTATING} {SLICE} {SPARK}"),
    "extract": ("label pairs of concepts by a recipe", f"{SLICE} {SPARK}"),
    "align": ("find a labelled set's pairs in raw text", f"align.match align.text align.cap align.seed share {SPARK}"),
    "export": ("write examples, facts or a graph to a file", f"{SLICE} {SAMPLE} export.seed"),
    "train": (
        "train a model",
        "train.model train.input train.labeled train.labels train.noise_correction train.seed "
        f"{SLICE} {SAMPLE} {TRAINING}",
    ),
    "pretrain": (
        "pre-train an encoder on distant examples",
        "pretrain.objective pretrain.entities pretrain.reliability pretrain.epochs pretrain.batch_size "
        f"train.encoder train.input train.seed {SLICE} {SAMPLE} {HARDWARE} pool.workers",
    ),
    "evaluate": ("score a model on a labelled set's test split", HARDWARE),
    "predict": ("find relations with a model: in given pairs, a text, or a whole lake", f"scope {HARDWARE} {SPARK}"),
    "query": ("ask what treats a disease, what a drug does, and on what evidence", SPARK),
    "register": ("put the tables in Spark's catalogue, to be queried by name", SPARK),
    "report": ("write an HTML page about a lake", ""),
    "experiment": (
        "reproduce a table or figure of a paper",
        f"experiment.labeled experiment.pool experiment.models experiment.seeds clinical {SLICE} {TRAINING}",
    ),
    "migrate": ("bring a lake of an earlier release up to this one's format", SPARK),
    "status": ("show what a lake holds", ""),
}
EXAMPLE_FORMATS, FACT_FORMATS = ("parquet", "opennre", "csv"), ("facts", "kgx", "predication", "sentence")
EXPERIMENTS = ["msds-table2", "msds-table3", "msds-figure2", "msds-table4", "wan-table3", "ablation", "curve"]


def flag_of(key: str) -> str:
    return RENAMED.get(key, f"--{key.rpartition('.')[2].replace('_', '-')}")


def settings_of(command: str) -> list[str]:
    """List the keys of the settings that a command has options for."""
    return [*["lake"] * (command != "fetch"), *COMMANDS[command][1].split()]


def build_parser() -> argparse.ArgumentParser:
    about = "Relation-extraction training data from the biomedical literature, with no human labelling."
    parser = argparse.ArgumentParser(prog="msds", description=about)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, _) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS)
        command.add_argument(
            "-c", "--config", action="append", metavar="FILE", help="YAML settings; flags override them"
        )
        for key in settings_of(name):
            command.add_argument(flag_of(key), dest=key, **_option_for(key))
    for add_arguments in _add_data_arguments, _add_reading_arguments, _add_model_arguments:
        add_arguments({name: command.add_argument for name, command in commands.choices.items()})
    return parser


def _option_for(key: str) -> dict[str, Any]:
    section, _, name = key.rpartition(".")
    field = (Config.model_fields[section].default if section else Config()).__class__.model_fields[name]
    default = "" if field.default in (None, [], False) else f" Default: {field.default}".replace("'", "")
    option: dict[str, Any] = {"help": f"{field.description}{default}".replace("`", "").replace("%", "%%")}
    kinds = [field.annotation, *get_args(field.annotation)]
    if field.annotation is bool:
        return option | {"action": "store_true"}
    if key in INPUT_KINDS or key == "spark.delta_jars":
        return option | {"action": "extend", "metavar": "PATH", "nargs": "+" if key in INPUT_KINDS else 1}
    if get_origin(field.annotation) is list:
        return option | {"type": lambda names: names.split(","), "metavar": "A,B"}
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    return option | ({"choices": choices} if choices else {"metavar": name.rpartition("_")[2].upper()})


def _add_data_arguments(add: dict[str, Any]) -> None:
    add["fetch"]("kind", choices=["mesh", "semnet", "pubmed"])
    for command in "fetch", "update":
        add[command]("--to", type=_local_path, metavar="DIR", required=True, help="the folder for the downloads")
    add["load"]("kind", choices=[*INPUT_KINDS, "labeled"])
    add["load"]("paths", nargs="+", metavar="PATH", help="a file, folder or glob, gzipped or not")
    add["load"]("--name", type=_plain_word, help="the name to give a labelled set")
    formats = ["crowdtruth", "i2b2", "chemprot", "opennre", "pubtator"]
    add["load"]("--format", choices=formats, help="a labelled set's format")
    add["align"](
        "--labeled", metavar="NAME", type=_plain_word, required=True, help="the set whose training split to use"
    )


def _add_reading_arguments(add: dict[str, Any]) -> None:
    formats = "the first three are for examples; predication and sentence are SemMedDB's tables"
    add["export"]("--format", choices=[*EXAMPLE_FORMATS, *FACT_FORMATS], required=True, help=formats)
    add["export"]("--split", choices=["train", "dev", "test"], help="only the examples of this split's documents")
    add["export"]("--out", type=_local_path, metavar="PATH", required=True, help="a file; for kgx, a folder")
    for command in "export", "query":
        add[command]("--model", metavar="NAME", help="only this model's facts")
    purposes = " ".join(f"{name}: {purpose_of(name)}" for name in QUERIES)
    add["query"]("query", choices=list(QUERIES), metavar="QUERY", help=purposes)
    add["query"]("names", nargs="*", metavar="NAME", help="any name of a disease or a drug, or its id")
    add["query"]("--exact", action="store_true", help="leave out narrower diseases, and the drugs of a class")
    add["query"]("--since", type=_count, metavar="YEAR", help="only documents of this year or later")
    add["query"]("--until", type=_count, metavar="YEAR", help="only documents of this year or earlier")
    kinds = "only these kinds of study, such as randomized-trial,meta-analysis"
    add["query"]("--study", type=lambda names: names.split(","), action="extend", metavar="A,B", help=kinds)
    add["query"]("--humans", action="store_true", help="only studies of people")
    add["query"]("--drugs-only", action="store_true", help="for what-causes: only the drugs that have this side effect")
    add["query"]("--clinical", action="store_true", help="ask of the clinical notes, not the literature")
    add["query"]("--limit", type=_count, metavar="N", help="default: 10 rows of text, and every row of CSV or JSON")
    add["query"]("--format", choices=["text", "csv", "json"], default="text", help="default: text")
    add["query"]("--out", type=_local_path, metavar="FILE", help="write the CSV or JSON here")
    add["register"]("--database", type=_plain_word, default="msds", metavar="NAME", help="default: msds")
    add["register"]("--clinical", dest="with_clinical", action="store_true", help="also fill NAME_clinical")
    add["report"]("--out", type=_local_path, metavar="FILE", default="report.html", help="default: report.html")
    nearby = "by default, this lake's models that are in it, beside it or in this folder"
    add["report"]("--models", nargs="+", action="extend", metavar="PATH", help=nearby)
    add["report"]("--clinical", dest="with_clinical", action="store_true", help="quote clinical text too")


def _add_model_arguments(add: dict[str, Any]) -> None:
    for command in "train", "pretrain":
        resumes = "the model's folder; the same command again resumes"
        add[command]("--out", type=_local_path, metavar="DIR", required=True, help=resumes)
    for command in "evaluate", "predict":
        add[command]("model", metavar="MODEL")
        add[command]("--json", action="store_true", help="print JSON")
    add["evaluate"]("--labeled", metavar="NAME", required=True)
    add["evaluate"]("--split", choices=["train", "dev", "test"], default="test", help="default: test")
    add["predict"]("--input", metavar="FILE", help="OpenNRE's JSON lines")
    add["predict"]("--out", type=_local_path, metavar="FILE", help="the same lines, each with a score")
    add["predict"]("--text", help="a sentence or an abstract; the vocabulary is --lake's, or else the model's lake's")
    add["predict"]("--name", type=_plain_word, help="the name of its rows in predictions (default: its folder's)")
    add["predict"]("--like", metavar="RELATION", help="score the pairs whose types suit this relation, not the model's")
    add["experiment"]("name", choices=EXPERIMENTS)
    add["experiment"]("--out", type=_local_path, metavar="DIR", default="experiments", help="default: experiments")


def _plain_word(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise argparse.ArgumentTypeError("use only letters, digits and . _ -")
    return name


def _count(number: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise argparse.ArgumentTypeError("give a whole number from 0 to 999999999")
    return int(number)


def _local_path(path: str) -> str:
    if URI.match(path):
        raise argparse.ArgumentTypeError("this must be on this machine; only the lake and the inputs can be URIs")
    return path
