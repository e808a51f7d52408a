"""Labelling recipes: tables in, tables out, no I/O."""

from msds_spark.errors import UserError
from msds_spark.supervise.paper import Paper
from msds_spark.supervise.recipe import Recipe
from msds_spark.supervise.tds import Tds

RELATIONS = ("treats", "prevents", "causes", "diagnoses")
RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (Paper(), Tds())}


def recipe_for(name: str | None, relation: str) -> Recipe:
    if not (recipe := RECIPES.get(name or "paper")):
        raise UserError(f"there is no recipe {name!r}; choose one of {', '.join(RECIPES)}")
    if relation not in RELATIONS:
        raise UserError(f"no recipe labels {relation}; choose one of {', '.join(RELATIONS)}")
    if recipe is RECIPES["paper"] and relation != "treats":
        raise UserError(f"the paper recipe labels only treats; for {relation}, use --recipe tds")
    return recipe
