"""CSV and TSV files with a header, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from msds_spark.errors import UserError
from msds_spark.sources.files import open_text, opening

DELIMITERS = "\t,;|"
MOST_LINES_ABOVE_HEADER = 20
LONGEST_CELL = 10_000_000

Columns = Mapping[str, Sequence[str]]
"""This maps each column to the headers that it may have, in lower case and with the preferred one first."""


def read_rows(
    path: Path,
    required: Columns,
    optional: Columns,
    errors: str = "strict",
    one_line_rows: bool = False,
    keep_spaces: bool = False,
) -> Iterator[tuple[int, dict[str, str] | None]]:
    """Yield each row's line number and cells, or None if the cells do not fit the header. Errors never quote a cell."""
    opening(path)
    csv.field_size_limit(LONGEST_CELL)
    with open_text(path, errors) as text:
        above, delimiter, header_width, columns = _find_header(path, text, required, optional)
        # Tab-separated files often hold bare quotes, which must not swallow the lines after them.
        unquoted = one_line_rows and delimiter == "\t"
        quoting: Literal[0, 3] = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
        rows = csv.reader(text, delimiter=delimiter, quoting=quoting, skipinitialspace=not keep_spaces, strict=True)
        line, width = above + 1, max(columns.values()) + 1
        try:
            for row in rows:
                cells = row if keep_spaces else [cell.strip('" ' if unquoted else None) for cell in row]
                if any(map(str.strip, cells)):
                    # Text that was written without quotes spills into more cells.
                    fits = len(row) >= width and (one_line_rows or not any(row[header_width:]))
                    yield line, {name: cells[at] for name, at in columns.items()} if fits else None
                line = above + rows.line_num + 1
        except csv.Error as error:
            raise UserError(f"{path}: the row at line {line} is truncated or malformed: {error}") from None


def has_header(path: Path, required: Columns) -> bool:
    """Tell whether the file's first line is a header with the required columns."""
    with open_text(path) as text:
        try:
            return bool(_find_header(path, islice(text, 1), required, {}))
        except UserError:
            return False


def _find_header(
    path: Path, lines: Iterator[str], required: Columns, optional: Columns
) -> tuple[int, str, int, dict[str, int]]:
    for number, line in enumerate(islice(lines, MOST_LINES_ABOVE_HEADER + 1), start=1):
        for delimiter in DELIMITERS:
            cells = ["_".join(cell.replace('"', "").lower().split()) for cell in line.split(delimiter)]
            columns = {
                column: cells.index(header)
                for column, headers in {**required, **optional}.items()
                for header in reversed(headers)
                if header in cells
            }
            if columns.keys() >= required.keys():
                return number, delimiter, len(cells), columns
    wanted = ", ".join(" or ".join(headers) for headers in required.values())
    raise UserError(f"{path}: this is not the expected table: it needs a header with the columns {wanted}")
