"""Where training pairs come from: a slice of `examples`, an exported file, or a labelled set."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.folder import STAMP_FILE, Folder
from msds_spark.lake.reader import LakeReader, stream
from msds_spark.lake.tables import EXAMPLES, LABELED
from msds_spark.sources.files import check_paths
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.stages.export import sample
from msds_spark.supervise.held_out import HeldOut
from msds_training.dataset import PAIR_COLUMNS, Dataset


class TrainingData(NamedTuple):
    train: Dataset
    dev: Dataset | None
    versions: dict[str, int]
    """Of the lake's tables that were read."""


def training_data(config: Config) -> TrainingData:
    """A labelled set is used alone, unless examples are asked for too."""
    train = config.train
    needs_lake = train.labeled or not train.input
    lake = LakeReader(config.lake) if needs_lake or Folder.at(config.lake).holds(STAMP_FILE) else None
    held_out = HeldOut(lake.held_out()["sentence"].to_pylist() if lake else [])
    parts: dict[str, Iterable[pa.RecordBatch]] = {}
    dev = None
    if train.input:
        parts[train.input] = _batches(_exported(Path(train.input)), config)
    if lake and not train.input and (config.recipe or not train.labeled):
        parts[f"{lake.root}/examples"] = _batches(
            lake.examples(config.recipe, config.relation, config.clinical), config
        )
    if lake and train.labeled:
        parts[train.labeled] = labeled_pairs(lake, train.labeled, "train", config.relation, train.labels).to_batches()
        if lake.held_out(name=train.labeled, split="dev"):
            dev = Dataset(
                labeled_pairs(lake, train.labeled, "dev", config.relation).to_batches(), HeldOut([]), train.labeled
            )
    tables = [EXAMPLES.clinical if config.clinical else EXAMPLES, LABELED, LABELED.clinical]
    return TrainingData(
        Dataset(chain(*parts.values()), held_out, " and ".join(parts)), dev, lake.versions(tables) if lake else {}
    )


def labeled_pairs(lake: LakeReader, name: str, split: str, relation: str, labels: str = "human") -> pa.Table:
    """In a set of several relations, the others count as negatives."""
    rows = lake.labeled(name, split)
    relations = set(rows["relation"].unique().to_pylist()) - {NO_RELATION}
    if relation not in relations:
        raise UserError(f"the set {name} labels {', '.join(sorted(relations))}, not {relation}; see --relation")
    label = rows["distant_label" if labels == "distant" else "label"]
    if label.null_count:
        raise UserError(f"the set {name} has no distant labels")
    label = pc.if_else(pc.equal(rows["relation"], relation), label, 0).cast(pa.int32())
    return rows.drop_columns("label").append_column("label", label).select(PAIR_COLUMNS)


def _exported(path: Path) -> ds.Dataset:
    check_paths([path])
    try:
        rows = ds.dataset(path, format="parquet")
    except pa.ArrowInvalid:
        raise UserError(
            f"{path}: this is not a whole Parquet file; make one with `msds export --format parquet`"
        ) from None
    if missing := [name for name in PAIR_COLUMNS if name not in rows.schema.names]:
        raise UserError(f"{path}: it lacks the columns {', '.join(missing)}")
    return rows


def _batches(rows: ds.Dataset, config: Config) -> Iterable[pa.RecordBatch]:
    if config.export.size or config.export.ratio:
        return sample(rows, config.export).select(PAIR_COLUMNS).to_batches()
    return stream(rows, PAIR_COLUMNS)
