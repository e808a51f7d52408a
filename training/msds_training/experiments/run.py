"""`msds experiment`: train what is missing, then write a table and a plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from msds_spark.config import Config
from msds_training.backends import Backend
from msds_training.experiments.msds import EXPERIMENTS
from msds_training.experiments.pools import Pools
from msds_training.train import claimed

NAMING_COLUMNS = ("labels", "examples", "crowd:msds", "added", "subject", "object")


def run_experiment(name: str, config: Config, out: Path, backend: Backend) -> str:
    """Experiments that share a folder share their trained models."""
    experiment, papers_models = EXPERIMENTS[name]
    pools = Pools(config, out, backend)
    with claimed(out, pools.identity(), backend):
        table = pd.DataFrame(experiment(pools, config.experiment.models or papers_models))
        if backend.rank:
            return ""
        table["paper"] = table["paper"].astype(float)
        table.round(4).to_csv(out / f"{name}.csv", index=False)
        _plot(table, experiment.__doc__ or name).savefig(out / f"{name}.png", dpi=130)
    return f"{table.round(2).to_string(index=False, na_rep='')}\n\nWritten to {out / name}.csv and .png"


def _plot(table: pd.DataFrame, title: str) -> Figure:
    models = table.groupby("model", sort=False)
    figure = Figure((3 + 4 * len(models), 1.8 + 0.35 * models.size().max()), layout="constrained")
    figure.suptitle(title, fontsize=10, wrap=True)
    for axes, (model, rows) in zip(
        figure.subplots(1, len(models), sharex=True, sharey=True, squeeze=False)[0], models, strict=True
    ):
        at = np.arange(len(rows))
        if "test_low" in rows:
            axes.hlines(at, rows["test_low"], rows["test_high"], alpha=0.4, label="95% over test rows")
        axes.plot(rows["ours"], at, "o", label="ours")
        axes.plot(rows["paper"], at, "x", label="paper")
        axes.set_yticks(at, rows.filter(NAMING_COLUMNS).astype(str).agg(", ".join, axis=1))
        axes.set(title=model, xlabel="%", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
