"""The report's summary of each slice of examples. Its size does not grow with the lake."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.arrays import to_numpy
from msds_spark.corpora import CORPORA, Corpus
from msds_spark.lake.arrow_lake import ArrowLake, stream
from msds_spark.lake.examples import example_slices
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import ARTICLES, CONCEPTS, RUNS

SAMPLED_EXAMPLES, LONGEST_SENTENCE, TOP_PAIRS = 2000, 1000, 25
ROWS_AT_ONCE = 1 << 20
YEARS = 10_000
PAIR = ["subject_id", "object_id"]


def slices(lake: ArrowLake, with_clinical_text: bool) -> Iterator[dict[str, Any]]:
    stored = [(corpus, *names) for corpus in CORPORA for names in example_slices(lake, corpus.examples)]
    years = _years(lake)
    runs = lake.read(RUNS, error=None).sort_by("started").select(["stage", "counts"]).to_pydict()
    funnels = dict(zip(runs["stage"], map(dict, runs["counts"]), strict=True))
    for corpus, recipe, relation in sorted(stored, key=lambda names: (names[1] != "default", names[2] != "treats")):
        rows = lake.dataset(corpus.examples, recipe=recipe, relation=relation)
        rules, by_year, pairs = _counts(rows, None if corpus.is_clinical else years)
        may_quote = with_clinical_text or not corpus.is_clinical
        yield {
            "name": f"{recipe} · {relation}{' · notes' * corpus.is_clinical}",
            "relation": relation,
            "funnel": funnels.get(corpus.extract_stage(recipe, relation), {}),
            "rules": [[*key, count] for key, count in rules.most_common()],
            "years": sorted([*key, count] for key, count in by_year.items()),
            "pairs": _top_pairs(lake, pairs) if may_quote else None,
            "sample": _sample(rows, corpus, rules, SAMPLED_EXAMPLES // len(stored)) if may_quote else None,
        }


def _pmids(doc_ids: pa.Array) -> np.ndarray:
    return to_numpy(doc_ids.cast(pa.int64()))


def _years(lake: ArrowLake) -> np.ndarray:
    """Pack each article's PMID and year into one number, and sort them."""
    batches = stream(lake.dataset(ARTICLES), ["doc_id", "year"], ROWS_AT_ONCE)
    packed = [_pmids(batch["doc_id"]) * YEARS + to_numpy(batch["year"].fill_null(0)) for batch in batches]
    return np.sort(np.concatenate([*packed, [np.iinfo(np.int64).max]]))


def _counts(rows: ds.Dataset, years: np.ndarray | None) -> tuple[Counter, Counter, pa.Table]:
    rules, by_year = Counter[tuple[str, int]](), Counter[tuple[int, int]]()
    pairs = [pa.table({**{name: pa.array([], pa.string()) for name in PAIR}, "count_all": pa.array([], pa.int64())})]
    for batch in map(pa.table, stream(rows, ["rule", "label", "doc_id", *PAIR], ROWS_AT_ONCE)):
        rules.update(_tally(batch, "rule"))
        if years is not None:
            first = _pmids(batch["doc_id"].combine_chunks()) * YEARS
            year = years[np.searchsorted(years, first)] - first
            by_year.update(
                _tally(batch.append_column("year", pa.array(year)).filter((year > 0) & (year < YEARS)), "year")
            )
        pairs.append(batch.filter(pc.field("label") == 1).group_by(PAIR).aggregate([([], "count_all")]))
    return rules, by_year, pa.concat_tables(pairs).group_by(PAIR).aggregate([("count_all", "sum")])


def _tally(rows: pa.Table, column: str) -> dict:
    counted = rows.group_by([column, "label"]).aggregate([([], "count_all")]).to_pylist()
    return {(row[column], row["label"]): row["count_all"] for row in counted}


def _top_pairs(lake: ArrowLake, pairs: pa.Table) -> list[list]:
    top = pairs.sort_by([("count_all_sum", "descending"), *((name, "ascending") for name in PAIR)])[
        :TOP_PAIRS
    ].to_pylist()
    wanted = ds.field("concept_id").isin(pa.array([row[name] for row in top for name in PAIR], pa.string()))
    names = dict(
        zip(*lake.dataset(CONCEPTS).to_table(["concept_id", "name"], wanted).to_pydict().values(), strict=True)
    )
    return [[*(names.get(row[name], row[name]) for name in PAIR), row["count_all_sum"]] for row in top]


def _sample(rows: ds.Dataset, corpus: Corpus, rules: Counter, size: int) -> list[list]:
    """Sample about equally from each rule. Ids are hashes, so the lowest ids are a random sample."""
    each, wanted = max(1, size // max(1, len(rules))), ds.scalar(False)
    for (rule, _), count in rules.items():
        highest = f"{min(2**64 * each // count, 2**64 - 1):016X}"
        wanted |= (ds.field("rule") == rule) & (ds.field("example_id") <= highest)
    wanted &= pc.utf8_length(ds.field("sentence")) <= LONGEST_SENTENCE
    columns = [
        "example_id",
        "label",
        "rule",
        "doc_id",
        "sentence",
        *(f"{role}_{edge}" for role in ROLES for edge in ("start", "end")),
    ]
    found = sorted(tuple(row.values()) for batch in stream(rows.filter(wanted), columns) for row in batch.to_pylist())
    return [[*row[1:], not corpus.is_clinical] for row in found[: 2 * size]]
