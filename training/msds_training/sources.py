"""Where training pairs come from: a slice of `examples`, an exported file, or a labelled set."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from msds_spark.arrays import joined_batches, look_up, row_hashes, to_numpy
from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake, open_lake, stream
from msds_spark.lake.base import Lake
from msds_spark.lake.examples import choose_recipe, open_examples
from msds_spark.lake.labeled import held_out_pairs, held_out_sentences, read_labeled
from msds_spark.lake.sampling import Sample
from msds_spark.sources.files import check_paths
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.supervise.held_out import HeldOut
from msds_spark.tables import EXAMPLES, LABELED
from msds_training.dataset import BAG_COLUMNS, PAIR_COLUMNS

EVERY_RELATION = "all"
OPTIONAL_COLUMNS = ["relation", "subject_type", "object_type", "smoothing"]


class Source(NamedTuple):
    pairs: Iterable[pa.RecordBatch]
    """Each pair's `label` is an index into `classes`."""
    dev: list[pa.RecordBatch]
    classes: list[str]
    held_out: HeldOut
    origin: str
    provenance: dict[str, Any]

    @property
    def relation(self) -> str:
        return self.classes[1] if len(self.classes) == 2 else EVERY_RELATION


def read_source(config: Config, with_bags: bool = False) -> Source:
    """Open the training data that the config names. A labelled set is used alone unless examples are requested too."""
    train = config.train
    if (config.export.size or config.export.ratio) and train.labeled and not (config.recipe or train.input):
        raise UserError("--size and --ratio sample a recipe's examples, not a labelled set; add --recipe, or drop them")
    if train.labels != "human" and not train.labeled:
        raise UserError(f"--labels {train.labels} chooses among a set's labels; name the set with --labeled")
    needs_lake = train.labeled or not train.input or "lake" in config.model_fields_set
    lake = open_lake(config.lake) if needs_lake or ArrowLake(config.lake).is_stamped() else None
    versions = (
        lake.versions([EXAMPLES.clinical if config.clinical else EXAMPLES, LABELED, LABELED.clinical]) if lake else {}
    )

    parts: dict[str, ds.Dataset | Sample] = {}
    recipe, dev = None, pa.table({})
    if train.input:
        parts[train.input] = _sampled(_exported(Path(train.input), config, with_bags), config)
    elif lake and (config.recipe or not train.labeled):
        recipe = choose_recipe(lake, config.recipe, config.relation, config.clinical)
        parts[f"{lake.root}/examples"] = _sampled(open_examples(lake, recipe, config.relation, config.clinical), config)
    if lake and train.labeled:
        parts[f"the set {train.labeled}"] = ds.dataset(
            _labeled(lake, train.labeled, "train", train.labels, config.share)
        )
        if held_out_pairs(lake, name=train.labeled, split="dev"):
            dev = read_labeled(lake, train.labeled, "dev", config.share)

    classes = _classes({origin: _relations(rows) for origin, rows in parts.items()}, config)
    if train.labels == "graded" and len(classes) > 2:
        raise UserError("--labels graded is for one relation; name it with --relation")
    origin = " and ".join(parts)
    return Source(
        (pairs for rows in parts.values() for pairs in _numbered(rows, classes, with_bags)),
        [numbered(batch, classes) for batch in dev.to_batches()],
        classes,
        held_out_sentences(lake) if lake else HeldOut([]),
        origin,
        {"source": origin, "recipe": recipe, "lake": lake and lake.root, "table_versions": versions},
    )


def labeled_pairs(lake: Lake, name: str, split: str, classes: Sequence[str], labels: str = "human") -> pa.Table:
    rows = _labeled(lake, name, split, labels)
    _require_any(f"the set {name}", _relations(ds.dataset(rows)), classes[1:])
    return numbered(rows, classes)


def numbered(rows: pa.Table | pa.RecordBatch, classes: Sequence[str]) -> pa.Table | pa.RecordBatch:
    """Turn each label into an index into `classes`. A relation that is not among them counts as no relation."""
    labels = np.asarray(rows["label"])
    if not np.isin(labels, (0, 1)).all():
        raise UserError("a label is missing, or is neither 0 nor 1")
    if "relation" in rows.schema.names:
        relations = pa.chunked_array(rows["relation"]).combine_chunks().cast(pa.string())
        labels = labels * look_up(relations, {name: at for at, name in enumerate(classes)}, 0)
    return rows.drop_columns("label").append_column("label", pa.array(labels.astype(np.int32)))


def _labeled(lake: Lake, name: str, split: str, labels: str, share: float = 1.0) -> pa.Table:
    rows = read_labeled(lake, name, split, share)
    if labels == "human":
        return rows
    if (given := rows[f"{labels}_label"]).null_count:
        lacking = f"{given.null_count:,} of the {len(rows):,} rows of the set {name} have no {labels} label"
        raise UserError(f"{lacking}; drop --labels, or load the set again from CrowdTruth's file")
    if labels == "graded":
        return rows.append_column("smoothing", pa.array(abs(given.to_numpy() - rows["label"].to_numpy()), pa.float32()))
    return rows.drop_columns("label").append_column("label", given)


def _relations(rows: ds.Dataset | Sample) -> set[str]:
    batches = _stream(rows, ["relation"]) if "relation" in rows.schema.names else ()
    return {name for batch in batches for name in to_numpy(batch[0].unique())} - {NO_RELATION, None}


def _classes(relations: dict[str, set[str]], config: Config) -> list[str]:
    """Choose the classes. If no relation is named and the data has several, but not `treats`, each gets a class."""
    every = sorted(set().union(*relations.values()))
    is_unnamed = "relation" not in config.model_fields_set and len(every) > 1 and config.relation not in every
    if every and (config.relation == EVERY_RELATION or is_unnamed):
        return [NO_RELATION, *every]
    for origin, found in relations.items():
        _require_any(origin, found, [config.relation])
    return [NO_RELATION, config.relation]


def _require_any(origin: str, found: set[str], wanted: Sequence[str]) -> None:
    if found and found.isdisjoint(wanted):
        raise UserError(f"{origin} labels {', '.join(sorted(found))}, not {', '.join(wanted)}; see --relation")


def _exported(path: Path, config: Config, with_bags: bool) -> ds.Dataset:
    check_paths([path])
    try:
        rows = ds.dataset(path, format="parquet")
    except pa.ArrowInvalid:
        raise UserError(
            f"{path}: this is not a whole Parquet file; make one with `msds export --format parquet`"
        ) from None
    is_sampled = bool(config.export.size or config.export.ratio)
    needed = PAIR_COLUMNS + ["sentence_index", "example_id"] * is_sampled + BAG_COLUMNS * with_bags
    if missing := [name for name in needed if name not in rows.schema.names]:
        raise UserError(f"{path}: it lacks the columns {', '.join(missing)}")
    return rows


def _sampled(rows: ds.Dataset, config: Config) -> ds.Dataset | Sample:
    return Sample(rows, config.export) if config.export.size or config.export.ratio else rows


def _stream(rows: ds.Dataset | Sample, columns: list[str]) -> Iterator[pa.RecordBatch]:
    return joined_batches(rows.stream(columns), 8192) if isinstance(rows, Sample) else stream(rows, columns)


def _numbered(rows: ds.Dataset | Sample, classes: list[str], with_bags: bool) -> Iterator[pa.RecordBatch]:
    optional = [name for name in OPTIONAL_COLUMNS if name in rows.schema.names]
    batches = _stream(rows, PAIR_COLUMNS + optional + BAG_COLUMNS * with_bags)
    if len(classes) > 2 and "relation" in optional:
        batches = _without_overruled_negatives(rows, batches)
    return (numbered(batch, classes) for batch in batches)


def _without_overruled_negatives(
    rows: ds.Dataset | Sample, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A negative of one relation would teach "no relation", which is wrong for a pair that is a positive of another."""
    identity = [name for name in PAIR_COLUMNS if name != "label"]
    positives = (row_hashes(one.select(identity))[to_numpy(one["label"]) == 1] for one in _stream(rows, PAIR_COLUMNS))
    related = pd.Index(np.concatenate([np.empty(0, np.uint64), *positives])).unique()
    for batch in batches:
        is_related = related.get_indexer(row_hashes(batch.select(identity))) >= 0
        overruled = is_related & (to_numpy(batch["label"]) == 0) & (to_numpy(batch["relation"]) != NO_RELATION)
        if not overruled.all():
            yield batch.filter(~overruled)
