"""Finding and opening the files that a user names."""

import glob
import io
import os
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from isal import igzip
from isal.igzip_lib import IsalError

from msds_spark.errors import UserError

BLOCK_BYTES = 16 << 20
LARGEST_RECORD = 64 << 20
S3_OPTIONS = {
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
    "endpoint_url": "AWS_ENDPOINT_URL",
}
GZIP_MAGIC = b"\x1f\x8b"


def find_files(paths: Iterable[str | Path], suffixes: Collection[str]) -> list[Path]:
    """Expand files, folders and globs. A folder gives its files with these suffixes, at any depth."""
    return list(find_named_files(paths, suffixes))


def find_named_files(paths: Iterable[str | Path], suffixes: Collection[str]) -> dict[Path, str]:
    """Each file with its path from the folder that was named, or from its own: `notes/2020/a.txt`."""
    found: dict[Path, str] = {}
    for match in check_paths(paths):
        if isinstance(match, Path):
            match = Path(os.path.abspath(match))  # noqa: PTH100  # unlike resolve, this keeps a link's own name
        folder, files = (match, _files_in(match, suffixes)) if match.is_dir() else (match.parent, [match])
        found |= {path: path.relative_to(folder.parent).as_posix() for path in files}
    return dict(sorted(found.items()))


def check_paths(paths: Iterable[str | Path]) -> list[Path]:
    """The files and folders that paths and globs name. Each must name at least one."""
    found = []
    for given in paths:
        given = str(given).removeprefix("file://")
        if not (matches := _remote_matches(given) if "://" in given else _local_matches(Path(given).expanduser())):
            raise UserError(f"{given}: no such file or folder")
        found += matches
    return found


def _local_matches(path: Path) -> list[Path]:
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _remote_matches(uri: str) -> list[Path]:
    from upath import UPath

    # The driver's keys travel with each path to the executors, so they are in no setting and on no command line.
    keys = {
        option: os.environ[name] for option, name in S3_OPTIONS.items() if name in os.environ and uri.startswith("s3")
    }
    try:
        if (path := UPath(uri.rstrip("/"), **keys)).exists() or not glob.has_magic(uri):
            return [cast(Path, path)] * path.exists()
        folder = re.split(r"[*?[]", uri)[0].rpartition("/")[0]
        return cast(list[Path], sorted(UPath(folder, **keys).glob(uri[len(folder) + 1 :])))
    except Exception as error:  # Each kind of storage has errors of its own.
        raise UserError(f"{uri}: this cannot be opened: {error}") from None


def _files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if Path(plain_name(path)).suffix in suffixes
        and path.is_file()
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


def too_large(path: Path, what: str) -> UserError:
    return UserError(f"{path}: it has a {what} of over {LARGEST_RECORD >> 20} MB, which is the limit")


class _ShortLines(io.RawIOBase):
    """Python reads a line whole, however long it is."""

    def __init__(self, stream: BinaryIO, path: Path) -> None:
        self._stream, self._path, self._unbroken = stream, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        self._unbroken = 0 if b"\n" in block or b"\r" in block else self._unbroken + len(block)
        if self._unbroken > LARGEST_RECORD:
            raise too_large(self._path, "line")
        buffer[: len(block)] = block
        return len(block)


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(
            io.BufferedReader(_ShortLines(stream, path), 1 << 16), encoding="utf-8-sig", errors=errors
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` once it is whole. A kill or a full disk leaves the old file."""
    if path.is_dir() or path.suffix == ".gz":
        raise UserError(f"{path}: name a file to write, not a folder or a .gz")
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror or error}") from None


def line_blocks(parts: Iterable[Path]) -> Iterator[tuple[Path, bytes]]:
    """Large runs of whole lines, from one file that may have been cut into parts anywhere."""
    rest = b""
    for path in parts:
        with open_bytes(path) as stream:
            while block := stream.read(BLOCK_BYTES):
                lines, end, tail = block.rpartition(b"\n")
                if end:
                    yield path, (rest + lines + end).removeprefix(BOM_UTF8)
                rest = tail if end else rest + tail
                if len(rest) > LARGEST_RECORD:
                    raise too_large(path, "line")
    if rest:
        yield path, rest.removeprefix(BOM_UTF8)


def opening(path: Path) -> str:
    """The first few thousand characters, less leading white space: enough to tell formats apart."""
    with open_text(path, errors="replace") as text:
        start = text.read(8192).lstrip()
    if not start:
        raise UserError(f"{path}: the file is empty")
    if "\0" in start:
        raise UserError(f"{path}: this is not UTF-8 text; unpack it, or save it as UTF-8")
    return start
