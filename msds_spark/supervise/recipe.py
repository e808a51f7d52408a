"""A recipe: named rules, as data. docs/recipes.md explains each field."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from msds_spark.config import Section, Strings, Word, read_yaml, require_known, validated
from msds_spark.errors import UserError
from msds_spark.supervise.conditions import names_in, parse
from msds_spark.supervise.qualifiers import QUALIFIERS

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("recipes/*.yaml"))}
MOST_QUALIFIER_SETS = 31
EVERY_RELATION = "all"
Rate = Annotated[float, Field(gt=0, le=1)]
Label = Annotated[Literal[0, 1, "drop"], BeforeValidator(lambda value: {"0": 0, "1": 1}.get(str(value), value))]


class Reading(Section):
    article: Strings = []
    rate: Rate = 1.0


class Rule(Section):
    name: Word
    label: Label
    description: str = ""
    article: Strings = []
    subject: Strings = []
    object: Strings = []
    pair: Strings = []
    text: Strings = []
    together: str | None = None
    rate: Rate = 1.0


class Relation(Section):
    like: Word | None = None
    reads: list[Reading] = []
    rules: list[Rule] = Field(min_length=1)


class Definitions(Section):
    qualifiers: dict[Word, Annotated[Strings, AfterValidator(lambda names: [name.lower() for name in names])]] = Field(
        default={}, max_length=MOST_QUALIFIER_SETS
    )
    types: dict[Word, list[Annotated[str, Field(pattern=r"^(T\d{3}|D\d{6,9})$")]]] = {}
    patterns: dict[Word, Annotated[Strings, Field(min_length=1)]] = {}


class RecipeFile(Definitions):
    relations: dict[Word, Relation] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_are_defined(self) -> Self:
        for qualifier in (name for names in self.qualifiers.values() for name in names):
            require_known("qualifier", qualifier, QUALIFIERS)
        for name, pattern in ((name, one) for name, some in self.patterns.items() for one in some):
            try:
                pc.match_substring_regex(pa.array([""]), pattern)
            except pa.ArrowInvalid as error:
                raise ValueError(f"the pattern {name}: {error}") from None
        for relation in self.relations.values():
            indexed = [*self.qualifiers] if relation.reads else []
            of_mention = [*indexed, *(f"near {name}" for name in indexed), *self.types, "suits", "preferred"]
            if len({rule.name for rule in relation.rules}) < len(relation.rules):
                raise ValueError("two rules of one relation have the same name")
            for reading in relation.reads:
                _check("a reading", reading.article, indexed)
            for rule in relation.rules:
                _check(rule.name, rule.article, indexed)
                _check(rule.name, rule.subject + rule.object, of_mention + ["major"] * bool(indexed))
                _check(rule.name, rule.pair, ["type_valid", "known", "nearest", "same_concept"])
                _check(rule.name, rule.text + [rule.together or ""] * bool(rule.together), self.patterns)
        return self


class Recipe(Definitions, Relation):
    """A recipe holds the definitions and rules that one file gives for one relation."""

    name: Word
    relation: Word

    @property
    def known_as(self) -> str:
        """Return the relation whose semantic types and known pairs this recipe uses."""
        return self.like or self.relation

    def readings(self) -> set[str]:
        """Describe each entry of `reads` in a form that can be compared with another recipe's."""

        def spelt_out(condition: str) -> tuple[bool, list[str]]:
            is_negated, names = parse(condition)
            return is_negated, sorted({qualifier for name in names for qualifier in self.qualifiers[name]})

        return {json.dumps([sorted(map(spelt_out, reading.article)), reading.rate]) for reading in self.reads}

    @property
    def needs_known_pairs(self) -> bool:
        return all("known" in rule.pair for rule in self.rules if rule.label == 1)


def recipe_name(recipe: str) -> str:
    """Name a recipe after its file. An edited copy of a built-in recipe gets the prefix `my-`."""
    if not _is_file(recipe):
        return recipe
    path = Path(recipe).expanduser()
    if path.stem not in BUILT_IN or (path.is_file() and path.read_bytes() == BUILT_IN[path.stem].read_bytes()):
        return path.stem
    return f"my-{path.stem}"


def recipe_file(recipe: str | None) -> Path:
    """Return the path of a recipe, given the name of a built-in recipe or a YAML file."""
    recipe = recipe or "default"
    if not _is_file(recipe) and recipe not in BUILT_IN:
        raise UserError(f"there is no recipe {recipe!r}; choose one of {', '.join(BUILT_IN)}, or name a YAML file")
    return BUILT_IN.get(recipe, Path(recipe).expanduser())


def _is_file(recipe: str) -> bool:
    return recipe.lower().endswith((".yaml", ".yml"))


def load_recipes(recipe: str | None, relation: str) -> list[Recipe]:
    """Return the recipe of one relation, or with `all`, of each that the file has."""
    path = recipe_file(recipe)
    file, name = validated(RecipeFile, read_yaml(path), f"{path}: "), recipe_name(str(path))
    if relation not in (*file.relations, EVERY_RELATION):
        raise UserError(f"{recipe or name}: this recipe labels only {', '.join(file.relations)}, not {relation}")
    shared = file.model_dump(exclude={"relations"}) | {"name": name}
    return [
        validated(Recipe, shared | own.model_dump() | {"relation": one}, f"{path}: ")
        for one, own in file.relations.items()
        if relation in (one, EVERY_RELATION)
    ]


def load_recipe(recipe: str | None, relation: str) -> Recipe:
    """With `all`, the result serves only to say which articles are read: those that any relation reads."""
    recipes = load_recipes(recipe, relation)
    reads = [reading for one in recipes for reading in one.reads] if all(one.reads for one in recipes) else []
    return recipes[0].model_copy(update={"relation": relation, "reads": reads})


def _check(owner: str, conditions: list[str], known: Collection[str]) -> None:
    for name in names_in(conditions):
        require_known(f"condition in {owner}", name, known)
