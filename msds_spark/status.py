"""What a lake holds, and what in it is behind."""

import json
import shlex
from collections.abc import Iterator

from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import KNOWLEDGE, RUNS, TABLES

RECENT_RUNS = 8


def status_lines(location: str) -> Iterator[str]:
    lake = LakeReader(location)
    versions = lake.versions(TABLES)
    yield f"Lake {lake.root}"
    for table in TABLES:
        if table.name in versions:
            yield f"  {table.name:<22}{lake.dataset(table).count_rows():>14,} rows   version {versions[table.name]}"

    runs = lake.read(RUNS).sort_by("started").to_pylist(maps_as_pydicts="strict")
    last = {run["stage"]: run for run in runs if not run["error"]}
    for corpus in CORPORA:
        if slices := lake.slices(corpus.examples):
            yield f"\n{corpus.examples.name}"
        for recipe, relation in slices:
            rows = lake.dataset(corpus.examples, recipe=recipe, relation=relation)
            labels = rows.to_table(["label"])["label"].to_numpy()
            line = (
                f"  {f'{recipe} {relation}':<28}{labels.sum():>12,} positive{len(labels) - labels.sum():>12,} negative"
            )
            made_by = last.get(corpus.extract_stage(recipe, relation), {"inputs": {}, "config": '{"recipe": null}'})
            inputs, given = made_by["inputs"], json.loads(made_by["config"])["recipe"] or recipe
            # Sentences are not compared, since they also grow when another recipe is run.
            newer = [t.name for t in (corpus.documents, *KNOWLEDGE) if inputs.get(t.name) != versions.get(t.name)]
            remedy = f"run `msds extract --recipe {shlex.quote(given)} --relation {relation}`"
            yield f"{line}   behind {', '.join(newer)}: {remedy}" if inputs and newer else line

    if runs:
        yield "\nLatest runs (UTC)"
    for run in runs[-RECENT_RUNS:]:
        outcome = f"failed: {run['error']}" if run["error"] else f"{run['seconds']:.1f} s"
        yield f"  {run['started']:%Y-%m-%d %H:%M}  {run['stage']:<32}{outcome}"
