"""Writing a slice of `examples` to a file, whole or as the paper's seeded sample."""

import json
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.arrays import hashes
from msds_spark.config import Config
from msds_spark.export.writers import FORMULA, Writer, save, write_csv_for_excel, write_parquet
from msds_spark.lake.arrow_lake import open_lake, stream
from msds_spark.lake.examples import open_examples, sample
from msds_spark.tables import EXAMPLES

OFFSETS = ("subject_start", "subject_end", "object_start", "object_end")
SCHEMA = EXAMPLES.schema.append(pa.field("split", pa.string()))
SPLITS = pa.array(["train"] * 8 + ["dev", "test"])


def export_examples(config: Config, file_format: str, out: Path, split: str | None = None) -> int:
    examples = open_examples(open_lake(config.lake), config.recipe, config.relation, config.clinical)
    if split:
        doc_ids = pc.unique(examples.to_table(["doc_id"])["doc_id"])
        examples = examples.filter(ds.field("doc_id").isin(doc_ids.filter(pc.equal(_splits(doc_ids), split))))
    whole = not (config.export.size or config.export.ratio)
    batches = stream(examples, EXAMPLES.schema.names) if whole else sample(examples, config.export).to_batches()
    rows = (batch.append_column("split", _splits(batch["doc_id"])).cast(SCHEMA) for batch in batches)
    return save(pa.RecordBatchReader.from_batches(SCHEMA, rows), WRITERS[file_format], out)


def _splits(doc_ids: pa.Array) -> pa.Array:
    """A document's id alone decides its split, so it stays there in every export, however the lake grows."""
    return SPLITS.take(hashes(doc_ids) % len(SPLITS))


def _write_csv(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    """The offsets allow for the apostrophe that goes before a sentence which starts like a formula."""

    def shifted(batch: pa.RecordBatch) -> pa.RecordBatch:
        shift = pc.match_substring_regex(batch["sentence"], FORMULA).cast(pa.int32())
        columns = [pc.add(batch[name], shift) if name in OFFSETS else batch[name] for name in SCHEMA.names]
        return pa.record_batch(columns, SCHEMA)

    return write_csv_for_excel(pa.RecordBatchReader.from_batches(SCHEMA, map(shifted, rows)), file)


def _write_opennre(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    def entity(row: dict, role: str) -> dict:
        start, end = row[f"{role}_start"], row[f"{role}_end"]
        return {
            "id": row[f"{role}_id"],
            "name": row["sentence"][start:end],
            "type": row[f"{role}_type"],
            "pos": [start, end],
        }

    count = 0
    for row in (row for batch in rows for row in batch.to_pylist()):
        pair = {"text": row["sentence"], "h": entity(row, "subject"), "t": entity(row, "object")}
        relation = {"relation": row["relation"] if row["label"] else "NA", "labelled_for": row["relation"]}
        origin = {name: row[name] for name in ("label", "doc_id", "example_id", "rule", "split")}
        file.write(json.dumps(pair | relation | origin).encode() + b"\n")
        count += 1
    return count


WRITERS: dict[str, Writer] = {"parquet": write_parquet, "csv": _write_csv, "opennre": _write_opennre}
