"""Experiments that measure the effect of a recipe's rules and of the number of examples."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import yaml

from msds_spark.config import Config, ExportConfig, read_yaml
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import open_examples, sample
from msds_spark.lake.labeled import held_out_pairs, held_out_sentences
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.supervise.recipe import recipe_file
from msds_training.backends import Backend
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import Dataset, Split
from msds_training.encoding import Rows
from msds_training.hardware import Hardware
from msds_training.metrics import pr_auc
from msds_training.models import encoding_for
from msds_training.sources import labeled_pairs

Label = Callable[[Config], AbstractContextManager[ds.Dataset]]
"""This function labels the lake with a config's recipe, and provides the examples while its context is open."""
VARIANT = "_ablation"
MOST_EXAMPLES = 200_000
FEWEST_POSITIVES = 300


def ablation(config: Config, backend: Backend, label: Label) -> pd.DataFrame:
    """PR-AUC on development rows with each rule, and each kind of article, left out in turn."""
    if backend.size > 1:
        raise UserError("this experiment runs on one worker")
    rows: list[dict] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{VARIANT}.yaml")
        for name, recipe in _variants(read_yaml(recipe_file(config.recipe)), config.relation):
            path.write_text(yaml.safe_dump(recipe, sort_keys=False))
            with label(config.changed(recipe=str(path))) as examples:
                drawn = sample(examples, ExportConfig(size=min(MOST_EXAMPLES, examples.count_rows())))
            rows += _scores(config, name, drawn, backend)
    return pd.DataFrame(rows)


def curve(config: Config, backend: Backend) -> pd.DataFrame:
    """PR-AUC on development rows, as the positives double."""
    examples = open_examples(open_lake(config.lake), config.recipe, config.relation)
    labels = examples.to_table(["label"])["label"].to_numpy()
    rows: list[dict] = []
    positives = [FEWEST_POSITIVES << at for at in range(30) if FEWEST_POSITIVES << at < labels.sum()]
    for count in (*positives, labels.sum()):
        drawn = sample(examples, ExportConfig(size=int(count / labels.sum() * len(labels))))
        rows += _scores(config, f"{count:,} positives", drawn, backend)
    return pd.DataFrame(rows)


def _variants(recipe: dict, relation: str) -> Iterator[tuple[str, dict]]:
    yield "all rules", recipe
    own = recipe["relations"][relation]
    for field in "rules", "reads":
        for part in own.get(field, [])[field == "reads" :]:
            name = part["name"] if field == "rules" else f"reading {np.ravel(part['article'])[0]}"
            rest = [other for other in own[field] if other is not part]
            yield f"without {name}", recipe | {"relations": {relation: own | {field: rest}}}


def _scores(config: Config, name: str, examples: pa.Table, backend: Backend) -> Iterator[dict]:
    """Train on the examples and score each labelled set's development split, or else its unseen training split."""
    lake, hardware = open_lake(config.lake), Hardware.choose(config.train, backend.gpu)
    positives, sets = int(np.sum(examples["label"])), {}
    for labeled in config.experiment.labeled.split(","):
        split = "dev" if held_out_pairs(lake, name=labeled, split="dev") else "train"
        sets[labeled] = labeled_pairs(lake, labeled, split, [NO_RELATION, config.relation]).combine_chunks()
    scores = np.full((config.experiment.seeds, len(sets)), np.nan)
    if 0 < positives < len(examples):
        encoding = encoding_for(config.train)
        data = Dataset(examples.to_batches(), held_out_sentences(lake), name, encoding)
        for seed, row in enumerate(scores, config.train.seed):
            model = Trainer(config.train.changed(seed=seed), Split(data, seed), backend, hardware).fit(None).model
            for at, pairs in enumerate(sets.values()):
                found = probabilities(model, Rows.of(encoding(pairs.to_batches()[0])), hardware)
                row[at] = 100 * pr_auc(pairs["label"].to_numpy(), found[:, 1])
    counts = {"positives": positives, "negatives": len(examples) - positives}
    for labeled, own in zip(sets, scores.T, strict=True):
        yield {"model": labeled, "variant": name, **counts, "ours": own.mean(), "low": own.min(), "high": own.max()}
