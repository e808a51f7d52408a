"""The `msds` command. It imports a stage only to run it, so that `--help` answers at once."""

import argparse
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from msds_spark.errors import UserError

PATHS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "PATH"}
NAMES: dict[str, Any] = {"type": lambda names: names.split(","), "metavar": "A,B"}
SWITCH: dict[str, Any] = {"action": "store_true"}
ENTITIES = ["masked", "tags", "markers"]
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
    "--replace-notes": SWITCH | {"help": "let a note replace a stored one that has its id"},
    "--skip-damaged": SWITCH | {"help": "keep the start of a damaged PubMed file, and go on"},
    "--annotator": {"choices": ["builtin", "metamap", "metamaplite"], "help": "default: the one last used, or builtin"},
    "--scope": {
        "choices": ["recipe", "all"],
        "help": "which articles to annotate (default: those the recipe reads)",
    },
    "--recipe": {"metavar": "NAME", "help": "default, paper, tds, or a YAML file of rules"},
    "--relation": {"metavar": "NAME", "help": "treats (the default), prevents, causes, diagnoses or combination"},
    "--size": {"dest": "export.size", "metavar": "N", "help": "draw a seeded sample of N examples"},
    "--ratio": {"dest": "export.ratio", "metavar": "P:N", "help": "of positives to negatives, such as 1:2"},
    "--seed": {"dest": "export.seed", "metavar": "N", "help": "of the sample (default: 0)"},
    "--model": {"dest": "train.model", "choices": ["logistic", "bilstm", "encoder"], "help": "default: logistic"},
    "--encoder": {"dest": "train.encoder", "metavar": "NAME", "help": "a Hugging Face encoder, or a folder"},
    "--entities": {"dest": "train.entities", "choices": ENTITIES, "help": "how an encoder sees them (default: masked)"},
    "--share": {"metavar": "X", "help": "use this much of the labelled set's training documents, such as 0.1"},
    "--seeds": {"dest": "experiment.seeds", "metavar": "N", "help": "runs for each row (default: 3)"},
    "--learning-rate": {"dest": "train.learning_rate", "metavar": "X", "help": "default: the model's own"},
    "--labels": {
        "dest": "train.labels",
        "choices": ["human", "graded", "distant"],
        "help": "of --labeled (default: human)",
    },
    "--noise-correction": SWITCH | {"dest": "train.noise_correction", "help": "correct the loss for noisy labels"},
    "--vectors": {"dest": "train.vectors", "metavar": "FILE", "help": "word2vec vectors for the BiLSTM"},
    "--epochs": {"dest": "train.epochs", "metavar": "N", "help": "at most (default: the model's own)"},
    "--batch-size": {"dest": "train.batch_size", "metavar": "N", "help": "over all workers"},
    "--device": {"dest": "train.device", "choices": ["auto", "cpu", "cuda"], "help": "default: a GPU if there is one"},
    "--precision": {"dest": "train.precision", "choices": ["auto", "fp32", "bf16"], "help": "default: auto"},
    "--workers": {"dest": "pool.workers", "metavar": "N", "help": "start N Horovod workers"},
    "--pool": {"dest": "experiment.pool", "metavar": "N", "help": "models for each row (default: 20)"},
    "--models": NAMES | {"dest": "experiment.models", "help": "of logistic, bilstm and bilstm-nll"},
    "--json": SWITCH | {"help": "print one JSON object"},
    "--master": {"dest": "spark.master", "metavar": "URL", "help": "where Spark runs (default: local[*])"},
    "--partitions": {"dest": "spark.partitions", "metavar": "N", "help": "tasks per stage"},
    "--delta-jars": {
        "dest": "spark.delta_jars",
        "metavar": "DIR",
        "help": "Delta Lake's JARs, in place of a download",
    },
}
QUERIES = {path.stem: path for path in sorted(Path(__file__).with_name("queries").glob("*.sql"))}
KINDS = ("medline", "notes", "mesh", "umls", "semnet", "semmeddb", "pairs")
SLICE = "--recipe --relation"
SPARK = "--master --partitions --delta-jars"
LOADING = "--only-needed --skip-damaged --replace-notes --sources --languages --suppressed"
ANNOTATING = "--annotator --metamap --scope"
TRAINING = "--vectors --encoder --entities --share --epochs --batch-size --learning-rate --device --precision --workers"
TRAINING_COMMANDS = ("train", "pretrain", "evaluate", "predict", "experiment")
COMMANDS = {
    "demo": ("run the bundled sample, from files to a model and a report", SPARK),
    "fetch": ("download NLM's public files", ""),
    "run": (
        "load, annotate and extract in one Spark application",
        f"{' '.join(f'--{kind}' for kind in KINDS)} {SLICE} {ANNOTATING} {LOADING} {SPARK}",
    ),
    "load": ("add files to the lake", f"{LOADING} --clinical {SLICE} {SPARK}"),
    "annotate": ("split articles and notes into sentences, and find their concepts", f"{ANNOTATING} {SLICE} {SPARK}"),
    "extract": ("label pairs of concepts by a recipe", f"{SLICE} {SPARK}"),
    "align": ("find a labelled set's pairs in raw text", f"--match --text --cap --share {SPARK}"),
    "export": ("write examples or predictions to a file", f"{SLICE} --clinical --size --ratio --seed"),
    "train": (
        "train a model",
        f"--model {SLICE} --clinical --size --ratio --labels --noise-correction {TRAINING}",
    ),
    "pretrain": (
        "pre-train an encoder on distant examples",
        f"--encoder {SLICE} --clinical --size --ratio --device --precision --workers",
    ),
    "evaluate": ("score a model on a labelled set's test split", "--json --device --precision"),
    "predict": (
        "find relations with a model: in given pairs, a text, or a whole lake",
        f"--json --device --precision {SPARK}",
    ),
    "query": ("run a ready query, on Spark if you name a master", SPARK),
    "report": ("write an HTML page about a lake", ""),
    "experiment": ("reproduce a table or figure of a paper", f"--pool --models --seeds --clinical {SLICE} {TRAINING}"),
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
    export("--format", choices=["parquet", "opennre", "csv", "predication"], required=True)
    export("--model", metavar="NAME", help="whose predictions to write as SemMedDB's PREDICATION table")
    fetch, query, report = (commands.choices[name].add_argument for name in ("fetch", "query", "report"))
    fetch("kind", choices=["mesh", "semnet", "pubmed"])
    fetch("--to", type=_local_path, metavar="DIR", required=True)
    fetch("--part", dest="fetch.part", choices=["all", "baseline", "updates"], help="of PubMed (default: all)")
    fetch("--files", dest="fetch.files", metavar="A-B", help="only PubMed's files with these numbers")
    fetch("--year", dest="fetch.year", metavar="YYYY", help="of MeSH (default: the current one)")
    fetch("--supplementary", dest="fetch.supplementary", action="store_true", help="MeSH's supplementary concepts too")
    fetch("--mirror", dest="fetch.mirror", metavar="URL", help="a server with NLM's paths, in place of NLM's")
    query("query", choices=list(QUERIES))
    query("name", nargs="?", metavar="NAME", help="any name of a disease or a drug")
    query("--limit", type=_count, default=10, metavar="N", help="default: 10")
    report("--out", type=_local_path, metavar="FILE", default="report.html", help="default: report.html")
    report("--models", **PATHS, help="by default, this lake's models that are in it, beside it or in this folder")
    report("--clinical", dest="quote_clinical", action="store_true", help="quote clinical text too")
    export("--out", type=_local_path, metavar="PATH", required=True)
    train, pretrain, evaluate, predict, experiment = (commands.choices[name].add_argument for name in TRAINING_COMMANDS)
    for add in train, pretrain:
        add(
            "--out",
            type=_local_path,
            metavar="DIR",
            required=True,
            help="the model's folder; the same command again resumes",
        )
        add("--input", dest="train.input", metavar="FILE", help="exported Parquet, in place of the lake's examples")
        add("--seed", dest="train.seed", metavar="N", help="default: 0")
    pretrain("--objective", dest="pretrain.objective", choices=["cp", "cil"], help="default: cp")
    pretrain("--entities", dest="pretrain.entities", choices=ENTITIES, help="default: markers")
    pretrain("--reliability", dest="pretrain.reliability", metavar="MODEL", help="weight each label by its belief")
    pretrain("--epochs", dest="pretrain.epochs", metavar="N", help="default: 3")
    pretrain("--batch-size", dest="pretrain.batch_size", metavar="N", help="pairs or bags, over all workers")
    train("--labeled", dest="train.labeled", metavar="NAME", help="train on this set; with --recipe, on both")
    evaluate("model", metavar="MODEL")
    evaluate("--labeled", metavar="NAME", required=True)
    evaluate("--split", choices=["train", "dev", "test"], help="default: test")
    predict("model", metavar="MODEL")
    predict("--input", metavar="FILE", help="OpenNRE's JSON lines")
    predict("--out", type=_local_path, metavar="FILE", help="the same lines, each with a score")
    predict("--text", help="a sentence or an abstract; the vocabulary is --lake's, or else that of the model's lake")
    predict("--name", type=_plain_word, help="of its rows in `predictions` (default: that of the model's folder)")
    predict("--like", metavar="RELATION", help="score the pairs whose types suit this relation, not the model's")
    experiment(
        "name", choices=["msds-table2", "msds-table3", "msds-figure2", "msds-table4", "wan-table3", "ablation", "curve"]
    )
    experiment("--out", type=_local_path, metavar="DIR", default="experiments", help="default: experiments")
    experiment(
        "--labeled",
        dest="experiment.labeled",
        metavar="NAME",
        help="default: crowdtruth; `ablation` and `curve` take A,B",
    )
    return parser


def _plain_word(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise argparse.ArgumentTypeError("use only letters, digits and . _ -")
    return name


def _count(number: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise argparse.ArgumentTypeError("give a whole number from 0 to 999999999")
    return int(number)


def _local_path(path: str) -> str:
    if "://" in path:
        raise argparse.ArgumentTypeError("this must be on this machine; only the lake and the inputs can be URIs")
    return path


def can_train() -> bool:
    return all(map(find_spec, ("torch", "safetensors", "tensorboardX", "matplotlib", "transformers")))


def _training_commands() -> ModuleType:
    if not can_train():
        raise UserError(
            "this command needs the training extra: pip install 'msds-spark[train]', or '.[train]' in a checkout"
        )
    return import_module("msds_training.commands")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = vars(build_parser().parse_args(arguments))
    name, files = options.pop("command"), options.pop("config", [])
    try:
        if name in TRAINING_COMMANDS:
            _training_commands().dispatch(name, files, options, arguments)
        else:
            getattr(import_module("msds_spark.commands"), name)(files, options)
    except UserError as error:
        print(f"msds: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("msds: interrupted; run the same command to carry on", file=sys.stderr)
        return 130
    return 0
