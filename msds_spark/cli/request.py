"""A parsed command line. An option that would have no effect is refused."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msds_spark.cli.parser import EXAMPLE_FORMATS, SPARK, flag_of, settings_of
from msds_spark.config import INPUT_KINDS, Config, load_config
from msds_spark.errors import UserError


@dataclass(frozen=True)
class Request:
    command: str
    config: Config
    typed: dict[str, Any]
    """These are the options and arguments that were given, by their keys."""
    arguments: Sequence[str]
    main: Callable[[Sequence[str]], int]
    """Horovod's workers call this with `arguments`, to run the same command."""

    @staticmethod
    def of(typed: dict[str, Any], arguments: Sequence[str], main: Callable[[Sequence[str]], int]) -> Request:
        command = typed["command"]
        for argument in (argument for argument in arguments if argument != typed.get("text")):
            if (readable := argument.encode(errors="replace").decode()) != argument:
                raise UserError(f"{readable}: this argument is not UTF-8; check the terminal's encoding")
        settings = {key: typed[key] for key in settings_of(command) if key in typed}
        if command != "run":  # Only `run` loads the files that a config names.
            settings |= {
                kind: typed["paths"] if command == "load" and kind == typed["kind"] else [] for kind in INPUT_KINDS
            }
        defaults = {"lake": "demo-lake"} if command == "demo" else {}
        request = Request(command, load_config(typed.get("config", []), defaults | settings), typed, arguments, main)
        for keys, is_used, purpose in _conditions(request):
            if not is_used and (unused := [key for key in keys.split() if key in typed]):
                raise UserError(f"{flag_of(unused[0])} is for {purpose}, and would have no effect here")
        return request

    def __getitem__(self, key: str) -> Any:
        return self.typed.get(key)


def _conditions(request: Request) -> Iterator[tuple[str, object, str]]:
    """Yield the keys of some options, whether they have an effect, and what they are for."""
    config, command, kind = request.config, request.command, request["kind"]
    yield "spark.delta_jars", not config.spark.master.startswith("sc://"), "a Spark that this command starts"
    yield "metamap.binary", config.annotator in (None, "metamap"), "--annotator metamap"
    yield "wave_minutes", config.annotator not in ("builtin", "learned", "pubtator"), "a slow annotator"
    if command in ("load", "run"):
        yield "only_needed skip_damaged", config.medline, "loading PubMed files"
        yield "replace_notes", config.notes, "loading notes"
        yield "umls_filter.sources umls_filter.languages umls_filter.suppressed", config.umls, "loading UMLS"
    if command == "load":
        yield "name format clinical", kind == "labeled", "a labelled set"
        yield "recipe", config.medline and config.only_needed, "--only-needed"
        yield "relation", config.pairs or (config.medline and config.only_needed), "known pairs or --only-needed"
    elif command == "annotate":
        yield "recipe relation", config.scope != "all", "--scope recipe"
    elif command == "fetch":
        yield "fetch.part fetch.files", kind == "pubmed", "`fetch pubmed`"
        yield "fetch.year fetch.supplementary", kind == "mesh", "`fetch mesh`"
    elif command == "export":
        is_examples = request["format"] in EXAMPLE_FORMATS
        yield "model", not is_examples, "exporting a model's facts"
        yield "recipe split export.size export.ratio export.seed", is_examples, "exporting examples"
        yield "export.seed", config.export.size or config.export.ratio, "a sample by --size or --ratio"
    elif command == "query":
        yield SPARK, runs_query_on_spark(request), "a query with --master"
        yield "out", request["format"] != "text", "--format csv or json"
    elif command == "predict":
        is_text, is_file = request["text"] is not None, bool(request["input"])
        yield f"name scope {SPARK}", not is_text and not is_file, "scoring a whole lake"
        yield "json", is_text, "--text"
        yield "like lake", not is_file, "--text or a whole lake"
    elif command in ("train", "pretrain"):
        yield "recipe", not config.train.input, "a lake's examples, not --input"
        yield "share", config.train.labeled, "--labeled"
        yield "train.encoder", command == "pretrain" or config.train.model == "encoder", "--model encoder"
    elif command == "experiment":
        name = request["name"]
        yield "experiment.pool experiment.models", name.startswith("msds"), "the msds experiments"
        yield "experiment.seeds", not name.startswith("msds"), "the experiments that have no pool"
        yield "share clinical", name == "wan-table3", "wan-table3"
        yield "recipe", name != "wan-table3", "the experiments on a recipe's examples"
        yield "relation", name in ("ablation", "curve"), "ablation and curve"
        yield "train.encoder train.entities", name == "wan-table3" or config.train.model == "encoder", "an encoder"


def runs_query_on_spark(request: Request) -> bool:
    return "spark.master" in request.typed or request.config.spark.master != Config().spark.master
