"""What a lake holds, and what in it is behind."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping

from msds_spark.corpora import CORPORA, Corpus
from msds_spark.lake.arrow_lake import ArrowLake, open_lake
from msds_spark.lake.base import FORMAT_VERSION
from msds_spark.lake.examples import example_slices
from msds_spark.tables import KNOWLEDGE, RUNS, TABLES, Table

RECENT_RUNS = 8
Runs = Mapping[str, dict]
"""This is the last successful run of each stage."""


def status_lines(location: str) -> Iterator[str]:
    lake = open_lake(location)
    runs = lake.read(RUNS).sort_by("started").to_pylist(maps_as_pydicts="strict")
    written = {name: version for run in runs for name, version in run["outputs"].items()}
    yield f"Lake {lake.root}"
    if (stored := lake.format()) < FORMAT_VERSION:
        yield f"  It has format {stored}. For evidence and the facts' queries, run `msds migrate` once."
    for table in TABLES:
        if (version := lake.version(table)) is not None:
            line = f"  {table.name:<30}{lake.count(table):>14,} rows   version {version}"
            is_edited = table.name in written and lake.has_changed_since(table, written[table.name])
            yield line + "   changed since a run last finished with it" * is_edited
    if not lake.may_read_clinical:
        yield "  clinical/ is left out, since you may not read it"

    last = {run["stage"]: run for run in runs if not run["error"]}
    for corpus in CORPORA:
        yield from _section(corpus.examples, _example_lines(lake, corpus, last))
        yield from _section(corpus.predictions, _prediction_lines(lake, corpus, last))
    if runs:
        yield "\nLatest runs (UTC)"
    for run in runs[-RECENT_RUNS:]:
        outcome = f"failed: {run['error']}" if run["error"] else f"{run['seconds']:.1f} s"
        yield f"  {run['started']:%Y-%m-%d %H:%M}  {run['stage']:<32}{outcome}"


def _section(table: Table, lines: Iterable[str]) -> list[str]:
    return [f"\n{table.name}", *found] if (found := list(lines)) else []


def _example_lines(lake: ArrowLake, corpus: Corpus, last: Runs) -> Iterator[str]:
    for recipe, relation in example_slices(lake, corpus.examples):
        labels = lake.read(corpus.examples, ["label"], recipe=recipe, relation=relation)["label"].to_numpy()
        line = f"  {f'{recipe} {relation}':<28}{labels.sum():>12,} positive{len(labels) - labels.sum():>12,} negative"
        if run := last.get(corpus.extract_stage(recipe, relation)):
            given = shlex.quote(json.loads(run["config"])["recipe"] or recipe)
            # Sentences are not compared, since they also grow when another recipe is run.
            line += _behind(
                lake, run, [corpus.documents, *KNOWLEDGE], f"extract --recipe {given} --relation {relation}"
            )
        yield line


def _prediction_lines(lake: ArrowLake, corpus: Corpus, last: Runs) -> Iterator[str]:
    unfinished = {part["model"] for part in lake.partitions(corpus.staged)}
    for model in sorted(unfinished | {part["model"] for part in lake.partitions(corpus.predictions)}):
        pairs, facts = (lake.dataset(table, model=model).count_rows() for table in (corpus.predictions, corpus.facts))
        line = f"  {model:<28}{pairs:>12,} pairs{facts:>12,} facts"
        if model in unfinished or not (run := last.get(f"predict {model} on {corpus.source}")):
            yield f"{line}   a run of `msds predict` has not finished"
        else:
            yield line + _behind(lake, run, [corpus.documents, corpus.sentences, *KNOWLEDGE], "predict")


def _behind(lake: ArrowLake, run: dict, inputs: list[Table], command: str) -> str:
    newer = [table.name for table in inputs if lake.has_changed_since(table, run["inputs"].get(table.name, -1))]
    return f"   behind {', '.join(newer)}: run `msds {command}`" if newer else ""
