"""The UMLS Metathesaurus's RRF files, whole or in NLM's parts."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv

from msds_spark.errors import UserError
from msds_spark.sources.files import check_paths, line_blocks, opening, plain_name

LAYOUTS = {
    "MRCONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "MRSTY": "CUI TUI STN STY ATUI CVF",
    "MRCUI": "CUI1 VER REL RELA MAPREASON CUI2 MAPIN",
}


def find_rrf(paths: Iterable[str]) -> dict[str, list[Path]]:
    """Find the file, or its parts in order, for each table in LAYOUTS. Only MRCUI may be missing."""
    given = list(paths)
    files = {file for path in check_paths(given) for file in ([path] if path.is_file() else _in_folder(path))}
    found = {}
    for name in LAYOUTS:
        named = {
            file: match[1]
            for file in sorted(files)
            if (match := re.fullmatch(rf"{name.lower()}(?:\.\w+)?\.rrf(?:\.(\w\w))?", plain_name(file)))
        }
        found[name] = [file for file, part in named.items() if not part][:1] or list(named)
        parts = [named[file] for file in found[name] if named[file]]
        if parts != [f"a{chr(ord('a') + at)}" for at in range(len(parts))]:
            raise UserError(
                f"{found[name][0].parent}: {name}.RRF has the parts {', '.join(parts)}; one is missing or repeated"
            )
        if not found[name] and name != "MRCUI":
            raise UserError(f"{', '.join(given)}: there is no {name}.RRF; name the release's META folder")
    return found


def _in_folder(folder: Path) -> Iterable[Path]:
    return (folder / "META" if (folder / "META").is_dir() else folder).iterdir()


def read_rrf(name: str, parts: Sequence[Path], columns: Sequence[str]) -> Iterator[pa.Table]:
    """Read a table in blocks. NLM splits files by size, so a line can start in one part and end in the next."""
    names = [*LAYOUTS[name].split(), "after the last bar"]
    options = {
        "read_options": csv.ReadOptions(column_names=names),
        "parse_options": csv.ParseOptions(delimiter="|", quote_char=False),
        "convert_options": csv.ConvertOptions(
            include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
        ),
    }
    for path in parts:
        opening(path)
    for path, block in line_blocks(parts):
        try:
            if block.strip():
                yield csv.read_csv(io.BytesIO(block), **options)
        except pa.ArrowInvalid as error:
            raise UserError(
                f"{path}: this is truncated, or is not {name}.RRF: {str(error).splitlines()[0][:200]}"
            ) from None
