"""The report's summary of each slice of examples. Its size does not grow with the lake."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.arrays import to_numpy
from msds_spark.corpora import CORPORA
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake, stream
from msds_spark.lake.examples import example_slices
from msds_spark.supervise.knowledge import ROLES
from msds_spark.supervise.recipe import load_recipe
from msds_spark.tables import ARTICLES, CONCEPTS, RUNS

SAMPLED_EXAMPLES, LONGEST_SENTENCE, TOP_PAIRS = 2000, 1000, 25
ROWS_AT_ONCE = 1 << 20
YEARS = 10_000
PAIR = ["subject_id", "object_id"]
SAMPLED = [
    *("label", "rule", "doc_id", *PAIR, "sentence"),
    *(f"{role}_{edge}" for role in ROLES for edge in ("start", "end")),
]
ALIGNED_RULES = {
    "aligned_by_surface": "The sentence has the words of a pair that a labelled set gives this label.",
    "aligned_by_concept": "The sentence mentions the concepts of a pair that a labelled set gives this label.",
}


def slices(lake: ArrowLake, with_clinical_text: bool) -> Iterator[dict[str, Any]]:
    stored = [(corpus, *names) for corpus in CORPORA for names in example_slices(lake, corpus.examples)]
    years = _years(lake)
    runs = lake.read(RUNS, ["started", "stage", "counts", "config"], error=None).sort_by("started")
    last_runs = {run["stage"]: run for run in runs.to_pylist(maps_as_pydicts="strict")}
    for corpus, recipe, relation in sorted(stored, key=lambda names: (names[1] != "default", names[2] != "treats")):
        rows = lake.dataset(corpus.examples, recipe=recipe, relation=relation)
        rules, by_year, pairs = _counts(rows, None if corpus.is_clinical else years)
        may_quote = with_clinical_text or not corpus.is_clinical
        run, top = last_runs.get(corpus.extract_stage(recipe, relation), {}), _top_pairs(pairs) if may_quote else []
        size = SAMPLED_EXAMPLES // len(stored)
        sample = _sample(rows, rules, size, [pair["example_id"] for pair in top]) if may_quote else []
        names = _names(lake, (row[name] for row in top + sample for name in PAIR))
        yield {
            "name": f"{recipe} · {relation}{' · notes' * corpus.is_clinical}",
            "recipe": recipe,
            "relation": relation,
            "isClinical": corpus.is_clinical,
            "funnel": run.get("counts", {}),
            "descriptions": _descriptions(run, recipe, relation),
            "rules": [[*key, count] for key, count in rules.most_common()],
            "years": sorted([*key, count] for key, count in by_year.items()),
            "pairs": [[*(names[pair[name]] for name in PAIR), pair["count"]] for pair in top] if may_quote else None,
            "sample": [[names[row[name]] if name in PAIR else row[name] for name in SAMPLED] for row in sample]
            if may_quote
            else None,
        }


def _descriptions(run: dict[str, Any], recipe: str, relation: str) -> dict[str, str]:
    """Read the rules' descriptions from the recipe's file, if that is still where it was."""
    with suppress(UserError):
        given = json.loads(run["config"]).get("recipe") if run else None
        return {rule.name: rule.description for rule in load_recipe(given or recipe, relation).rules}
    return ALIGNED_RULES


def _pmids(doc_ids: pa.Array) -> np.ndarray:
    return to_numpy(doc_ids.cast(pa.int64()))


def _years(lake: ArrowLake) -> np.ndarray:
    """Pack each article's PMID and year into one number, and sort them."""
    batches = stream(lake.dataset(ARTICLES), ["doc_id", "year"], ROWS_AT_ONCE)
    packed = [_pmids(batch["doc_id"]) * YEARS + to_numpy(batch["year"].fill_null(0)) for batch in batches]
    return np.sort(np.concatenate([*packed, [np.iinfo(np.int64).max]]))


def _counts(rows: ds.Dataset, years: np.ndarray | None) -> tuple[Counter, Counter, pa.Table]:
    rules, by_year = Counter[tuple[str, int]](), Counter[tuple[int, int]]()
    pairs = [_positives_by_pair(rows.schema.empty_table())]
    for batch in map(pa.table, stream(rows, ["rule", "label", "doc_id", "example_id", *PAIR], ROWS_AT_ONCE)):
        rules.update(_tally(batch, "rule"))
        if years is not None:
            first = _pmids(batch["doc_id"].combine_chunks()) * YEARS
            year = years[np.searchsorted(years, first)] - first
            by_year.update(
                _tally(batch.append_column("year", pa.array(year)).filter((year > 0) & (year < YEARS)), "year")
            )
        pairs.append(_positives_by_pair(batch))
    totals = pa.concat_tables(pairs).group_by(PAIR).aggregate([("count_all", "sum"), ("example_id_min", "min")])
    return rules, by_year, totals.rename_columns({"count_all_sum": "count", "example_id_min_min": "example_id"})


def _positives_by_pair(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.field("label") == 1).group_by(PAIR).aggregate([([], "count_all"), ("example_id", "min")])


def _tally(rows: pa.Table, column: str) -> dict:
    counted = rows.group_by([column, "label"]).aggregate([([], "count_all")]).to_pylist()
    return {(row[column], row["label"]): row["count_all"] for row in counted}


def _top_pairs(pairs: pa.Table) -> list[dict[str, Any]]:
    return pairs.sort_by([("count", "descending"), *((name, "ascending") for name in PAIR)])[:TOP_PAIRS].to_pylist()


def _names(lake: ArrowLake, ids: Iterable[str]) -> dict[str, str]:
    """An id that no concept has is its own name."""
    names = {one: one for one in ids}
    found = lake.dataset(CONCEPTS).to_table(["concept_id", "name"], _is_among("concept_id", names))
    return names | dict(zip(*found.to_pydict().values(), strict=True))


def _is_among(column: str, values: Iterable[str]) -> ds.Expression:
    return ds.field(column).isin(pa.array(values, pa.string()))


def _sample(rows: ds.Dataset, rules: Counter, size: int, with_ids: list[str]) -> list[dict[str, Any]]:
    """Sample about equally from each rule. Ids are hashes, so the lowest ids are a random sample."""
    each, wanted = max(1, size // max(1, len(rules))), _is_among("example_id", with_ids)
    for (rule, _), count in rules.items():
        highest = f"{min(2**64 * each // count, 2**64 - 1):016X}"
        wanted |= (ds.field("rule") == rule) & (ds.field("example_id") <= highest)
    wanted &= pc.utf8_length(ds.field("sentence")) <= LONGEST_SENTENCE
    found = (row for batch in stream(rows.filter(wanted), ["example_id", *SAMPLED]) for row in batch.to_pylist())
    return sorted(found, key=lambda row: row["example_id"])[: 2 * size + len(with_ids)]
