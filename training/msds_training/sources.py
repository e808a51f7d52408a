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
    if train.vectors and train.model != "bilstm":
        raise UserError("--vectors is for --model bilstm")
    if (config.export.size or config.export.ratio) and train.labeled and not (config.recipe or train.input):
        raise UserError("--size and --ratio sample a recipe's examples, not a labelled set; add --recipe, or drop them")
    needs_lake = train.labeled or not train.input or "lake" in config.model_fields_set
    lake = LakeReader(config.lake) if needs_lake or Folder.at(config.lake).holds(STAMP_FILE) else None
    held_out = HeldOut(lake.held_out()["sentence"].to_pylist() if lake else [])
    parts: dict[str, Iterable[pa.RecordBatch]] = {}
    dev = None
    if train.input:
        parts[train.input] = _batches(_exported(Path(train.input), config), config)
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
    rows = lake.labeled(name, split)
    _require_relation(f"the set {name}", set(rows["relation"].unique().to_pylist()), relation)
    label = rows["distant_label" if labels == "distant" else "label"]
    if label.null_count:
        raise UserError(f"the set {name} has no distant labels")
    return _for_relation(rows.drop_columns("label").append_column("label", label), relation)


def _require_relation(origin: str, relations: set[str], relation: str) -> None:
    if relations and relation not in relations:
        others = ", ".join(sorted(relations - {NO_RELATION}))
        raise UserError(f"{origin} labels {others}, not {relation}; see --relation")


def _for_relation(rows: pa.Table | pa.RecordBatch, relation: str) -> pa.Table | pa.RecordBatch:
    """Where there are several relations, the others count as negatives."""
    if "relation" in rows.schema.names:
        label = pc.if_else(pc.equal(rows["relation"], relation), rows["label"].cast(pa.int32()), 0)
        rows = rows.drop_columns("label").append_column("label", label.cast(pa.int32()))
    return rows.select(PAIR_COLUMNS)


def _exported(path: Path, config: Config) -> ds.Dataset:
    check_paths([path])
    try:
        rows = ds.dataset(path, format="parquet")
    except pa.ArrowInvalid:
        raise UserError(
            f"{path}: this is not a whole Parquet file; make one with `msds export --format parquet`"
        ) from None
    needed = PAIR_COLUMNS + ["sentence_index", "example_id"] * bool(config.export.size or config.export.ratio)
    if missing := [name for name in needed if name not in rows.schema.names]:
        raise UserError(f"{path}: it lacks the columns {', '.join(missing)}")
    return rows


def _batches(rows: ds.Dataset, config: Config) -> Iterable[pa.RecordBatch]:
    has_relation = "relation" in rows.schema.names
    if has_relation:
        relations = {name for batch in stream(rows, ["relation"]) for name in batch[0].unique().to_pylist()}
        _require_relation(config.train.input or f"the recipe {config.recipe}", relations, config.relation)
    if config.export.size or config.export.ratio:
        batches = sample(rows, config.export).to_batches()
    else:
        batches = stream(rows, PAIR_COLUMNS + ["relation"] * has_relation)
    return (_for_relation(batch, config.relation) for batch in batches)
