"""Which PubMed files a lake has loaded, and whether `--only-needed` left out articles that a recipe reads."""

import re
from collections import defaultdict

from msds_spark.lake.base import Lake
from msds_spark.supervise.recipe import Recipe
from msds_spark.tables import FILES, NLM_FILE


def loaded_files(lake: Lake, recipe: Recipe) -> dict[str, bool]:
    """Tell for each file whether the lake has all of it that the recipe reads. A new baseline replaces older years."""
    kept = defaultdict(set)
    for row in lake.read(FILES).to_pylist():
        kept[row["file"]].add(row["only_for"])
    years = {file: found[1] for file in kept if (found := re.match(NLM_FILE, file))}
    latest = max(years.values(), default="")
    return {
        file: None in readings
        or years.get(file, latest) < latest
        or bool(recipe.reads and recipe.readings() <= readings)
        for file, readings in sorted(kept.items())
    }
