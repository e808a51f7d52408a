"""Writing a slice of `examples` to a file, whole or as the paper's seeded sample."""

import json
import sys
from collections.abc import Callable, Iterable
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from msds_spark.config import Config, ExportConfig
from msds_spark.errors import UserError
from msds_spark.lake.reader import LakeReader, stream
from msds_spark.lake.tables import EXAMPLES
from msds_spark.sources.files import replacing

OFFSETS = ("subject_start", "subject_end", "object_start", "object_end")
FORMULA = r"^\s*[=+@-]"
ORDER = ("place", "doc_id", "sentence_index", "subject_start", "object_start", "example_id")


def export(config: Config, file_format: str, out: Path) -> int:
    examples = LakeReader(config.lake).examples(config.recipe, config.relation, config.clinical)
    whole = not (config.export.size or config.export.ratio)
    batches = stream(examples, EXAMPLES.schema.names) if whole else sample(examples, config.export).to_batches()
    count = 0

    def counted() -> Iterable[pa.RecordBatch]:
        nonlocal count
        for batch in batches:
            count += len(batch)
            yield batch.cast(EXAMPLES.schema)

    with replacing(out) as partial:
        WRITERS[file_format](counted(), partial)
    return count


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


def _write_parquet(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with pq.ParquetWriter(path, EXAMPLES.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_csv(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe. Offsets allow for it."""
    with path.open("wb") as file:
        file.write("\ufeff".encode())  # without this, Excel garbles Greek letters
        with csv.CSVWriter(file, EXAMPLES.schema) as writer:
            for batch in batches:
                formula = pc.match_substring_regex(batch["sentence"], FORMULA)
                changed = {name: pc.add(batch[name], formula.cast(pa.int32())) for name in OFFSETS}
                for name in "sentence", "doc_id", "subject_id", "object_id", "subject_type", "object_type", "relation":
                    changed[name] = pc.replace_substring_regex(batch[name], FORMULA, r"'\0")
                writer.write(
                    pa.record_batch([changed.get(name, batch[name]) for name in EXAMPLES.columns], EXAMPLES.schema)
                )


def _write_opennre(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    def entity(row: dict, role: str) -> dict:
        start, end = row[f"{role}_start"], row[f"{role}_end"]
        return {
            "id": row[f"{role}_id"],
            "name": row["sentence"][start:end],
            "type": row[f"{role}_type"],
            "pos": [start, end],
        }

    with path.open("w") as file:
        for batch in batches:
            for row in batch.to_pylist():
                pair = {"text": row["sentence"], "h": entity(row, "subject"), "t": entity(row, "object")}
                relation = row["relation"] if row["label"] else "NA"
                origin = {name: row[name] for name in ("label", "doc_id", "example_id")}
                file.write(json.dumps(pair | {"relation": relation} | origin) + "\n")


WRITERS: dict[str, Callable[[Iterable[pa.RecordBatch], Path], None]] = {
    "parquet": _write_parquet,
    "csv": _write_csv,
    "opennre": _write_opennre,
}
