"""Writing a slice of `examples` to a file, whole or as the paper's seeded sample."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from msds_spark.config import Config
from msds_spark.lake.arrow_lake import open_lake, stream
from msds_spark.lake.examples import open_examples, sample
from msds_spark.sources.files import replacing
from msds_spark.tables import EXAMPLES

OFFSETS = ("subject_start", "subject_end", "object_start", "object_end")
FORMULA = r"^\s*[=+@-]"


def export(config: Config, file_format: str, out: Path) -> int:
    examples = open_examples(open_lake(config.lake), config.recipe, config.relation, config.clinical)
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


def _write_parquet(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with pq.ParquetWriter(path, EXAMPLES.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_csv(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    """Write CSV, escaping spreadsheet formulas with a leading apostrophe and shifting the offsets to match."""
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
