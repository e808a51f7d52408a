"""Section 4 of Tran and Kavuluru (2019). Each function gives a table's rows, with `ours` and `paper` in %."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.lake.vocabulary import read_terms, vocabulary_name
from msds_spark.tables import CONCEPTS, SEMNET
from msds_training.ensembles import estimate
from msds_training.experiments import published
from msds_training.experiments.pools import Pools, Variant
from msds_training.metrics import Metric, all_metrics, confusion, f1, pr_auc

Row = dict[str, object]
LEAST_PAIRS_OF_A_TYPE = 10


def table_2(pools: Pools, models: Sequence[str]) -> Iterator[Row]:
    """Label quality: PR-AUC on the gold rows."""
    cases = {
        Variant(model, **{labels.lower(): None}): ({"labels": labels}, paper)
        for model in models
        for labels, paper in published.TABLE_2[model].items()
    }
    return _rows(pools, pr_auc, cases)


def table_3(pools: Pools, models: Sequence[str]) -> Iterator[Row]:
    """Mixing MSDS examples with the crowd's: F1 on the gold rows."""
    cases = {
        Variant(model, crowd=size // (1 + parts), msds=size - size // (1 + parts)): (
            {"examples": size, "crowd:msds": f"1:{parts}"},
            paper[published.MODELS.index(model)],
        )
        for model in models
        for (size, parts), paper in published.TABLE_3.items()
    }
    return _rows(pools, f1, cases)


def figure_2(pools: Pools, models: Sequence[str]) -> Iterator[Row]:
    """Adding MSDS examples to 3,000 of the crowd's: F1 on the gold rows."""
    cases = {
        Variant(model, crowd=3000, msds=added): ({"added": added}, paper if model == "bilstm-nll" else None)
        for model in models
        for added, paper in published.FIGURE_2.items()
    }
    return _rows(pools, f1, cases)


def table_4(pools: Pools, models: Sequence[str]) -> Iterator[Row]:
    """Errors by semantic type after training on 3,000 MSDS examples: accuracy of the whole pool on the gold rows."""
    types = _types(pools)
    for variant, pool in pools.scores(Variant(model, msds=3000) for model in models).items():
        groups = sorted(types.groupby(["subject", "object"]).indices.items(), key=lambda group: -len(group[1]))
        for pair, at in groups:
            if len(at) >= LEAST_PAIRS_OF_A_TYPE:
                labels, scores = pools.labels[at], pool.mean(axis=0)[at]
                shares = {
                    name: 100 * value for name, value in all_metrics(labels, np.stack([1 - scores, scores], 1)).items()
                }
                yield {
                    **{"model": variant.model, "subject": pair[0], "object": pair[1]},
                    **{name: int(count) for name, count in confusion(labels, scores).items()},
                    **{name: shares[name] for name in ("precision", "recall", "f1")},
                    "ours": shares["accuracy"],
                    "paper": published.TABLE_4.get(pair) if variant.model == "bilstm-nll" else None,
                }


def _rows(pools: Pools, metric: Metric, cases: Mapping[Variant, tuple[dict, float | None]]) -> Iterator[Row]:
    for variant, pool in pools.scores(cases).items():
        mean, margin, spread, low, high = (100 * value for value in estimate(metric, pools.labels, pool))
        names, paper = cases[variant]
        intervals = {"ensemble_margin": margin, "ensemble_sd": spread, "test_low": low, "test_high": high}
        yield {"model": variant.model, **names, "ours": mean, "paper": paper, **intervals, "pool": len(pool)}


def _types(pools: Pools) -> pd.DataFrame:
    """Give each test entity the first semantic type of the last concept found in it, since CrowdTruth has no types."""
    lake = pools.lake
    annotator = BuiltinAnnotator(read_terms(lake))
    concepts = (
        lake.read(CONCEPTS, vocabulary=vocabulary_name(lake)).select(["concept_id", "semantic_types"]).to_pandas()
    )
    first_type = concepts.set_index("concept_id")["semantic_types"].str[0]
    names = dict(zip(*lake.read(SEMNET).select(["subject_type", "subject_name"]).to_pydict().values(), strict=True))
    columns = {}
    for role in "subject", "object":
        texts = [row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]] for row in pools.test.to_pylist()]
        found = annotator.annotate(texts, np.arange(len(texts)))
        concept = dict(
            zip(
                found.sentence[found.preferred].tolist(),
                found.concept_id.filter(found.preferred).to_pylist(),
                strict=True,
            )
        )
        columns[role] = (
            pd.Series([concept.get(at) for at in range(len(texts))]).map(first_type).map(names).fillna("Unknown")
        )
    return pd.DataFrame(columns)


# Each experiment is listed with the models that the paper used for it.
EXPERIMENTS: dict[str, tuple[Callable[[Pools, Sequence[str]], Iterator[Row]], Sequence[str]]] = {
    "msds-table2": (table_2, published.MODELS),
    "msds-table3": (table_3, published.MODELS),
    "msds-figure2": (figure_2, ["bilstm-nll"]),
    "msds-table4": (table_4, ["bilstm-nll"]),
}
