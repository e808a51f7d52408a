"""Finding and opening the files that a user names."""

import glob
import io
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from isal import igzip
from isal.igzip_lib import IsalError

from msds_spark.errors import UserError

GZIP_MAGIC = b"\x1f\x8b"


def find_files(paths: Iterable[str | Path], suffixes: Collection[str]) -> list[Path]:
    """Expand files, folders and globs. A folder gives its files with these suffixes, at any depth."""
    found: set[Path] = set()
    for match in check_paths(paths):
        found.update(_files_in(match, suffixes) if match.is_dir() else [match])
    return sorted({path.absolute() for path in found})


def check_paths(paths: Iterable[str | Path]) -> list[Path]:
    """The files and folders that paths and globs name. Each must name at least one."""
    found = []
    for given in paths:
        path = Path(given).expanduser()
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not matches:
            raise UserError(f"{given}: no such file or folder")
        found += matches
    return found


def _files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and Path(plain_name(path)).suffix in suffixes
        and not any(part.lower().startswith((".", "readme")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise UserError(f"{folder}: this folder has no {', '.join(filter(None, suffixes))} files")
    return files


def plain_name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, gzipped or not. A failure to read it, at any point, is an error that names it."""
    try:
        with path.open("rb") as raw:
            yield cast(BinaryIO, igzip.open(raw)) if raw.peek(2).startswith(GZIP_MAGIC) else raw
    except EOFError:
        raise UserError(f"{path}: the file is truncated; download it again") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except (OSError, IsalError) as error:  # type: ignore[misc]  # isal's stubs declare an instance
        raise UserError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors)


def opening(path: Path) -> str:
    """The first few thousand characters, less leading white space: enough to tell formats apart."""
    with open_text(path, errors="replace") as text:
        start = text.read(8192).lstrip()
    if not start:
        raise UserError(f"{path}: the file is empty")
    if "\0" in start:
        raise UserError(f"{path}: this is not UTF-8 text; unpack it, or save it as UTF-8")
    return start
