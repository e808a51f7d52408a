"""SemMedDB's PREDICATION table, as CSV or as a MySQL dump."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
from isal.isal_zlib import crc32

from msds_spark.arrays import Ints, to_numpy
from msds_spark.errors import UserError
from msds_spark.sources.files import line_blocks, opening

SUFFIXES = (".csv", ".sql")
COLUMNS = (
    *("predication_id", "sentence_id", "doc_id", "predicate"),
    *(f"{role}_{name}" for role in ("subject", "object") for name in ("ids", "name", "type", "novelty")),
)
EXTRA_COLUMNS = ("fact_value", "mod_scale", "mod_value")
# SemMedDB writes the second version of a citation as "12345678 [2]".
PMID_VERSION = r" *\[\d+\] *"
INSERT = re.compile(r"^INSERT INTO [^\n]*?VALUES ?(\(.*)", re.MULTILINE)
TUPLE = re.compile(r"\(((?:[^'()]++|'(?:[^'\\]++|\\.)*+')*+)\)(?:,|;\s*$)")


class Block(NamedTuple):
    rows: pa.Table
    corrupt: Ints
    """These are the positions in the file of the rows that were skipped."""
    checksum: int = 0


def read_predications(path: Path) -> Iterator[Block]:
    start = opening(path)
    is_dump = bool(re.match(r"--|/\*|INSERT |DROP |CREATE |LOCK ", start))
    has_header = start.lstrip('"').upper().startswith("PREDICATION_ID")
    position, usable = 1, 0
    for _, block in line_blocks([path]):
        # Only names go beyond ASCII, and the one parser known to work on NLM's files reads them as Latin-1.
        text = block.decode("latin-1")
        lines = pa.array(_tuples(path, text), pa.string()) if is_dump else _lines(text)
        parsed = _parse(lines, "'" if is_dump else '"', position)
        usable += len(parsed.rows)
        if len(lines) and not usable:
            break
        yield parsed._replace(corrupt=parsed.corrupt[parsed.corrupt > has_header], checksum=crc32(block))
        position += len(lines)
    if not usable:
        raise UserError(f"{path}: this is not SemMedDB's PREDICATION table: no row has its 12 or 15 columns")


def _lines(text: str) -> pa.Array:
    return pc.utf8_rtrim(pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").values, "\r")


def _tuples(path: Path, text: str) -> list[str]:
    rows = []
    for insert in INSERT.finditer(text):
        parts = TUPLE.split(insert[1])
        if any(parts[::2]) or not insert[1].rstrip().endswith(";"):
            raise UserError(f"{path}: an INSERT statement is truncated or malformed")
        rows += parts[1::2]
    return rows


def _parse(lines: pa.Array, quote: str, position: int) -> Block:
    """Parse the lines, validating each separately so that a stray quote in one cannot swallow the next."""
    tables, good = [], np.zeros(len(lines), bool)
    for columns in COLUMNS, COLUMNS + EXTRA_COLUMNS:
        fits = to_numpy(pc.match_substring_regex(lines, _row_pattern(quote, len(columns) - len(COLUMNS))))
        good |= fits
        if fits.any():
            joined = pc.binary_join(pa.ListArray.from_arrays([0, fits.sum()], lines.filter(fits)), "\n")[0]
            tables.append(_read_csv(joined.as_buffer(), quote, columns))
    blank = to_numpy(pc.equal(lines, ""))
    rows = pa.concat_tables(tables) if tables else pa.table({})
    return Block(rows, np.flatnonzero(~good & ~blank) + position)


def _row_pattern(quote: str, extra_columns: int) -> str:
    def holding(content: str) -> str:
        return f"(?:{content}|{quote}{content}{quote})"

    anything = rf"(?:{quote}(?:[^{quote}\\]|\\.|{quote}{quote})*{quote}|(?:[^,{quote}\\]|\\.)*)"
    # The ids are a CUI, NCBI Gene ids, or both, joined by '|'.
    number, ids = holding(r"\d{1,18}"), holding(r"(?:C\d{7}|\d+)(?:\|+(?:C\d{7}|\d+))*\|*")
    pmid = holding(rf"\d{{1,18}}(?:{PMID_VERSION})?")
    entity = [ids, anything, anything, anything]
    return (
        "^" + ",".join([number, number, pmid, holding(r"[\w()]+"), *entity, *entity, *[anything] * extra_columns]) + "$"
    )


def _read_csv(text: pa.Buffer, quote: str, columns: tuple[str, ...]) -> pa.Table:
    types = {name: pa.int64() if name in ("predication_id", "sentence_id") else pa.string() for name in COLUMNS}
    table = csv.read_csv(
        io.BytesIO(text.to_pybytes() + b"\n"),
        csv.ReadOptions(column_names=columns),
        csv.ParseOptions(quote_char=quote, escape_char="\\"),
        csv.ConvertOptions(include_columns=COLUMNS, column_types=types),
    )
    changed = {"doc_id": pc.replace_substring_regex(table["doc_id"], PMID_VERSION, "")}
    for role in "subject", "object":
        ids = pc.utf8_rtrim(table[f"{role}_ids"], "|")
        changed[f"{role}_ids"] = pc.split_pattern(pc.replace_substring_regex(ids, r"\|\|+", "|"), "|")
        changed[f"{role}_novelty"] = pc.equal(table[f"{role}_novelty"], "1")
    return pa.table({name: changed.get(name, table[name]) for name in COLUMNS})
