"""What a lake holds, and what in it is behind."""

from collections.abc import Iterator

from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import RECIPE_INPUTS, RUNS, SENTENCES, TABLES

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
    if slices := lake.slices():
        yield "\nExamples"
    for recipe, relation in slices:
        labels = lake.examples(recipe, relation).to_table(columns=["label"])["label"].to_numpy()
        line = f"  {f'{recipe} {relation}':<22}{labels.sum():>14,} positive{len(labels) - labels.sum():>14,} negative"
        inputs = last.get(f"extract {recipe} {relation}", {}).get("inputs", {})
        # Sentences also grow when another recipe is run; what changes this slice's own changes another table too.
        watched = [table.name for table in RECIPE_INPUTS if table is not SENTENCES]
        if inputs and (newer := [name for name in watched if inputs.get(name) != versions.get(name)]):
            line += f"   behind {', '.join(newer)}: run `msds extract --recipe {recipe} --relation {relation}`"
        yield line

    if runs:
        yield "\nLatest runs (UTC)"
    for run in runs[-RECENT_RUNS:]:
        outcome = f"failed: {run['error']}" if run["error"] else f"{run['seconds']:.1f} s"
        yield f"  {run['started']:%Y-%m-%d %H:%M}  {run['stage']:<24}{outcome}"
