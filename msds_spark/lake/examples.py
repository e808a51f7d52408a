"""Choosing a slice of `examples`, and drawing the paper's seeded sample from it."""

import re
import sys
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.config import ExportConfig
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.lake.base import Lake
from msds_spark.supervise.recipe import EVERY_RELATION, recipe_name
from msds_spark.tables import ALIGNED, EXAMPLES, LABELED, Table

ORDER = ("place", "doc_id", "sentence_index", "subject_start", "object_start", "example_id")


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
    """Shuffle the articles by the seed, and take their examples in order until each class has its share."""
    keys = examples.to_table(columns=[*ORDER[1:], "label"])
    documents = pc.unique(keys["doc_id"])
    hashes = (blake2b(f"{wanted.seed} {doc_id}".encode(), digest_size=8).digest() for doc_id in documents.to_pylist())
    places = pa.array(np.frombuffer(b"".join(hashes), "<u8"))
    keys = keys.append_column("place", places.take(pc.index_in(keys["doc_id"], documents)))
    keys = keys.sort_by([(name, "ascending") for name in ORDER])
    chosen = keys["example_id"].take(_first_of_each_class(keys["label"].to_numpy(), wanted, at_most)).combine_chunks()
    rows = examples.to_table(filter=ds.field("example_id").isin(chosen))
    return rows.take(pc.index_in(chosen, rows["example_id"].combine_chunks()))


def _first_of_each_class(labels: np.ndarray, wanted: ExportConfig, at_most: int) -> np.ndarray:
    if not wanted.ratio:
        assert wanted.size
        classes = [("examples", np.arange(len(labels)), wanted.size)]
    else:
        positives, negatives = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
        left, right = map(int, wanted.ratio.split(":"))
        size = wanted.size or min(
            at_most, max(1, min(len(positives) // left, len(negatives) // right)) * (left + right)
        )
        share = round(size * left / (left + right))
        classes = [("positives", positives, share), ("negatives", negatives, size - share)]
    for name, rows, needed in classes:
        if needed > len(rows):
            raise UserError(f"this sample needs {needed:,} {name}, and the lake has {len(rows):,}")
    return np.sort(np.concatenate([rows[:needed] for _, rows, needed in classes]))
