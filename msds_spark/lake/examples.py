"""Choosing a slice of `examples`, and drawing the paper's seeded sample from it."""

import re
import sys

import pyarrow as pa
import pyarrow.dataset as ds

from msds_spark.config import ExportConfig
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.lake.base import Lake
from msds_spark.lake.sampling import Sample
from msds_spark.supervise.recipe import EVERY_RELATION, recipe_name
from msds_spark.tables import ALIGNED, EXAMPLES, LABELED, Table


def aligned_recipe(name: str, share: float) -> str:
    return f"{ALIGNED}{name}" if share == 1 else f"{ALIGNED}{name}-{share:g}"


def example_slices(lake: Lake, table: Table = EXAMPLES) -> list[tuple[str, str]]:
    """List the (recipe, relation) of each slice. Rows that a migration has yet to move to `clinical/` are left out."""
    hidden = set() if table.is_clinical else misplaced_recipes(lake)
    return [(part["recipe"], part["relation"]) for part in lake.partitions(table) if part["recipe"] not in hidden]


def misplaced_recipes(lake: Lake) -> set[str]:
    """Find the recipes in the open `examples` that were aligned from a clinical set, as format 3 allowed."""
    aligned = {part["recipe"] for part in lake.partitions(EXAMPLES) if part["recipe"].startswith(ALIGNED)}
    if not aligned or lake.format() > 3:
        return set()

    def made_from(table: Table) -> set[str]:
        patterns = [rf"{ALIGNED}{re.escape(part['name'])}(-[\d.e-]+)?" for part in lake.partitions(table)]
        return {recipe for recipe in aligned if any(re.fullmatch(pattern, recipe) for pattern in patterns)}

    return aligned - made_from(LABELED) | made_from(LABELED.clinical)


def choose_recipe(lake: Lake, recipe: str | None, relation: str, clinical: bool = False) -> str:
    """With none named, choose `default`, or else the only recipe that has labelled the relation."""
    if clinical:
        lake.require_clinical_access()
    table = EXAMPLES.clinical if clinical else EXAMPLES
    slices, recipe = example_slices(lake, table), recipe and recipe_name(recipe)
    if recipe and recipe.startswith(ALIGNED) and recipe in dict(slices):
        return recipe
    recipes = [
        *{name for name, about in slices if relation in (about, EVERY_RELATION) and not name.startswith(ALIGNED)}
    ]
    if (wanted := recipe or "default") in recipes:
        return wanted
    if len(recipes) == 1 and not recipe:
        return recipes[0]
    if not slices:
        raise UserError(f"{lake.root}: this lake has no {table.name}; run `msds extract` first, or see --clinical")
    present = ", ".join(" ".join(names) for names in slices)
    raise UserError(f"{lake.root}: choose the examples with --recipe, --relation and --clinical; it has {present}")


def open_examples(lake: ArrowLake, recipe: str | None, relation: str, clinical: bool = False) -> ds.Dataset:
    """Open one slice. An aligned recipe, or the relation `all`, gives all the recipe's relations."""
    recipe = choose_recipe(lake, recipe, relation, clinical)
    only = {} if recipe.startswith(ALIGNED) or relation == EVERY_RELATION else {"relation": relation}
    return lake.dataset(EXAMPLES.clinical if clinical else EXAMPLES, recipe=recipe, **only)


def sample(examples: ds.Dataset, wanted: ExportConfig, at_most: int = sys.maxsize) -> pa.Table:
    return Sample(examples, wanted, at_most).table()
