"""Writing rows to a file. Each writer returns how many it wrote, and none writes a cell that a spreadsheet runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from msds_spark.sources.files import replacing

FORMULA = r"^\s*[=+@-]"
Writer = Callable[[pa.RecordBatchReader, BinaryIO], int]


def save(rows: pa.RecordBatchReader, writer: Writer, out: Path) -> int:
    """Replace the file once the new one is whole."""
    with replacing(out) as partial, partial.open("wb") as file:
        return writer(rows, file)


def write_parquet(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    with pq.ParquetWriter(file, rows.schema) as writer:
        return _write_each(rows, writer.write_batch)


def write_csv(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    with csv.CSVWriter(file, _as_cells(pa.RecordBatch.from_pylist([], rows.schema)).schema) as writer:
        return _write_each(rows, lambda batch: writer.write(_as_cells(batch)))


def write_csv_for_excel(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    file.write("\ufeff".encode())  # Without this, Excel garbles Greek letters.
    return write_csv(rows, file)


def write_tsv(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    """Nothing is quoted, so a tab or a line break in a cell becomes a space, and a double quote a single one."""

    def write(batch: pa.RecordBatch) -> None:
        texts = (column.cast(pa.string()).fill_null("") for column in _as_cells(batch).columns)
        cells = (pc.replace_substring(pc.replace_substring_regex(text, r"[\t\r\n]", " "), '"', "'") for text in texts)
        file.writelines(f"{line}\n".encode() for line in pc.binary_join_element_wise(*cells, "\t").to_pylist())

    file.write("\t".join(rows.schema.names).encode() + b"\n")
    return _write_each(rows, write)


def write_json(rows: pa.RecordBatchReader, file: BinaryIO) -> int:
    """Write one array, with an object on each line."""
    count = 0
    file.write(b"[")
    for count, row in enumerate((row for batch in rows for row in batch.to_pylist()), 1):
        file.write(b"," * (count > 1) + b"\n" + json.dumps(row, ensure_ascii=False).encode())
    file.write(b"\n]\n")
    return count


def _write_each(rows: pa.RecordBatchReader, write: Callable[[pa.RecordBatch], object]) -> int:
    count = 0
    for batch in rows:
        write(batch)
        count += len(batch)
    return count


def _as_cells(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Join each list with bars, and put an apostrophe before any text that starts like a formula."""
    joined = (pc.binary_join(one, "|") if pa.types.is_list(one.type) else one for one in batch.columns)
    cells = [pc.replace_substring_regex(one, FORMULA, r"'\0") if one.type == pa.string() else one for one in joined]
    return pa.record_batch(cells, batch.schema.names)
