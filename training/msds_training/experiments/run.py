"""`msds experiment`: train what is missing, then write a table and a plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from msds_spark.config import Config
from msds_training.backends import Backend
from msds_training.experiments.labels import Label, ablation, curve
from msds_training.experiments.msds import EXPERIMENTS
from msds_training.experiments.pools import Pools
from msds_training.runs import claimed
from msds_training.storage import write_whole

NAMING_COLUMNS = ("labels", "examples", "crowd:msds", "added", "subject", "object", "method", "variant")


def run_experiment(name: str, config: Config, out: Path, backend: Backend, label: Label) -> str:
    """Run an experiment and return its table as text. Experiments that share a folder share their trained models."""
    if name in EXPERIMENTS:
        experiment, papers_models = EXPERIMENTS[name]
        pools, title = Pools(config, out, backend), experiment.__doc__
        with claimed(out, pools.identity(), backend):
            table = pd.DataFrame(experiment(pools, config.experiment.models or papers_models))
    elif name == "ablation":
        table, title = ablation(config, backend, label), ablation.__doc__
    elif name == "curve":
        table, title = curve(config, backend), curve.__doc__
    else:
        from msds_training.experiments.wan import table_3  # This imports transformers, which takes seconds.

        table, title = table_3(config, out / f"_{name}", backend), table_3.__doc__
    if backend.rank:
        return ""
    if "paper" in table:
        table["paper"] = table["paper"].astype(float)
    write_whole(out / f"{name}.csv", table.round(4).to_csv(index=False).encode())
    _plot(table, title or name).savefig(out / f"{name}.png", dpi=130)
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
        if "low" in rows:
            axes.hlines(at, rows["low"], rows["high"], alpha=0.4, label="range over seeds")
        axes.plot(rows["ours"], at, "o", label="ours")
        if "paper" in rows and rows["paper"].notna().any():
            axes.plot(rows["paper"], at, "x", label="paper")
        axes.set_yticks(at, rows.filter(NAMING_COLUMNS).astype(str).agg(", ".join, axis=1))
        axes.set(title=model, xlabel="%", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
