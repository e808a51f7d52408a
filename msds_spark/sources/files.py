"""Finding and opening the files that a user names."""

import glob
import gzip
import io
import os
import re
import shutil
import stat
import tempfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, BinaryIO, TextIO, cast

from isal import igzip
from isal.igzip_lib import IsalError

from msds_spark.errors import UserError

BLOCK_BYTES = 16 << 20
SMALL_BLOCK_BYTES = 1 << 17
BINARY_HEADER_BYTES = 128
LARGEST_RECORD = 64 << 20
S3_OPTIONS = {
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
    "endpoint_url": "AWS_ENDPOINT_URL",
}
GZIP_MAGIC = b"\x1f\x8b"
# These are streams even when the shell has redirected them to a regular file.
OPEN_DESCRIPTOR = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/self)/fd/\d+")
UNDECODED = re.compile("[\udc80-\udcff]")


def find_files(paths: Iterable[str | Path], suffixes: Collection[str]) -> list[Path]:
    """Expand files, folders and globs. A folder gives its files with these suffixes, at any depth."""
    return list(find_named_files(paths, suffixes))


def find_named_files(paths: Iterable[str | Path], suffixes: Collection[str]) -> dict[Path, str]:
    """Map each file to a name that starts with the folder given, or else its parent folder: `notes/2020/a.txt`."""
    found: dict[Path, str] = {}
    for match in check_paths(paths):
        if isinstance(match, Path):
            match = Path(os.path.abspath(match))  # noqa: PTH100  # unlike resolve, this keeps a link's own name
        folder, files = (match, _files_in(match, suffixes)) if match.is_dir() else (match.parent, [match])
        found |= {path: path.relative_to(folder.parent).as_posix() for path in files}
    return dict(sorted(found.items()))


def check_paths(paths: Iterable[str | Path]) -> list[Path]:
    """Expand paths and globs into files and folders, and fail if any of them matches nothing."""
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

    # The credentials travel to the executors inside each path, so they appear in no setting or command line.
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
    files = [path for path in folder.rglob("*") if is_input(path.relative_to(folder), suffixes) and path.is_file()]
    if not files:
        raise UserError(f"{folder}: this folder has no {', '.join(filter(None, suffixes))} files")
    return files


def is_input(relative: PurePath, suffixes: Collection[str]) -> bool:
    """Tell whether to read this file of a folder or an archive. Hidden files and READMEs are skipped."""
    is_passed_over = any(part.lower().startswith((".", "readme")) for part in relative.parts)
    return PurePath(plain_name(relative)).suffix in suffixes and not is_passed_over


def plain_name(path: PurePath) -> str:
    return path.name.lower().removesuffix(".gz")


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, gzipped or not, and turn any failure to read it into an error that names it."""
    try:
        with path.open("rb") as file:
            raw = file if hasattr(file, "peek") else io.BufferedReader(file)  # a remote file cannot peek
            yield cast(BinaryIO, igzip.open(raw)) if raw.peek(2).startswith(GZIP_MAGIC) else raw
    except EOFError:
        raise UserError(f"{path}: the file is truncated; download it again") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except (OSError, IsalError) as error:  # type: ignore[misc]  # isal's stubs declare an instance
        raise UserError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def too_large(path: Path, what: str) -> UserError:
    return UserError(f"{path}: it has a {what} of over {LARGEST_RECORD >> 20} MB, which is the limit")


def read_blocks(path: Path) -> Generator[bytes]:
    """Yield the content of a file, gzipped or not. All bytes before any damage come before the error is raised."""
    delivered = 0
    with open_bytes(path) as stream:
        try:
            while block := stream.read(SMALL_BLOCK_BYTES):
                delivered += len(block)
                yield block
        except EOFError, gzip.BadGzipFile, IsalError:  # type: ignore[misc]
            yield _up_to_damage(path, delivered)
            raise


def _up_to_damage(path: Path, start: int) -> bytes:
    """Recover the bytes before the damage one at a time, because a failed read loses what it had decompressed."""
    saved = bytearray()
    with suppress(EOFError, OSError, zlib.error), path.open("rb") as raw, gzip.open(raw) as stream:
        stream.seek(start)
        while len(saved) < BLOCK_BYTES and (byte := stream.read1(1)):
            saved += byte
    return bytes(saved)


class _ShortLines(io.RawIOBase):
    """This stream rejects an enormous line, which Python would otherwise read entirely into memory."""

    def __init__(self, blocks: Iterator[bytes], path: Path) -> None:
        self._blocks, self._path, self._unbroken = filter(None, blocks), path, 0
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._block.readinto(buffer):
            return size
        block = next(self._blocks, b"")
        self._unbroken = 0 if b"\n" in block or b"\r" in block else self._unbroken + len(block)
        if self._unbroken > LARGEST_RECORD:
            raise too_large(self._path, "line")
        self._block = io.BytesIO(block)
        return self._block.readinto(buffer)


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    with closing(read_blocks(path)) as blocks:
        try:
            yield io.TextIOWrapper(io.BufferedReader(_ShortLines(blocks, path)), encoding="utf-8-sig", errors=errors)
        except UnicodeDecodeError:
            raise UserError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. A line that is not UTF-8 raises an error only when it is reached."""
    with open_text(path, errors="surrogateescape") as lines:
        for number, line in enumerate(lines, start=1):
            if not line.isascii() and UNDECODED.search(line):
                raise UserError(f"{path}: line {number} is not UTF-8 text; save the file as UTF-8")
            if "\0" in line:
                raise UserError(f"{path}: the file is damaged: line {number} has a NUL character")
            yield number, line.lstrip("\ufeff")  # files joined with `cat` keep their byte-order marks


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` once the writing has finished.

    A kill or a full disk leaves the old file. A symbolic link stays, and its target is replaced.
    """
    if path.is_dir() or path.suffix == ".gz":
        raise UserError(f"{path}: name a file to write, not a folder or a .gz")
    try:
        is_stream = bool(OPEN_DESCRIPTOR.fullmatch(str(path))) or (path.exists() and not path.is_file())
        with _copied_to(path) if is_stream else _renamed_to(path.resolve()) as partial:
            yield partial
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextmanager
def _renamed_to(path: Path) -> Iterator[Path]:
    """Write in a private folder and then rename, so nobody can open the file before it has the old permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = path.with_name(f".{path.name}.partial")
    _remove(folder)  # a killed run leaves one behind
    folder.mkdir(mode=0o700)
    try:
        yield (partial := folder / path.name)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        if path.exists():
            _copy_permissions(path, partial)
        partial.replace(path)
    finally:
        _remove(folder)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    with suppress(OSError):  # only root may give a file away
        os.chown(new, status.st_uid, -1)
    try:
        os.chown(new, -1, status.st_gid)
    except OSError:  # the old group's permissions must not pass to another group
        mode &= ~stat.S_IRWXG
    new.chmod(mode)


@contextmanager
def _copied_to(stream: Path) -> Iterator[Path]:
    """Write to a temporary file and then copy it, since a device or pipe cannot be replaced and some writers seek."""
    with tempfile.TemporaryDirectory(prefix="msds-") as folder:
        yield (partial := Path(folder, stream.name))
        with partial.open("rb") as source, stream.open("ab") as target:
            shutil.copyfileobj(source, target)


def line_blocks(parts: Iterable[Path]) -> Iterator[tuple[Path, bytes]]:
    """Yield large blocks of whole lines from a file that may have been split into parts, even inside a line."""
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


def first_block(path: Path) -> bytes:
    with closing(read_blocks(path)) as blocks:
        return next(filter(None, blocks), b"")


def opening(path: Path, block: bytes | None = None) -> str:
    """Return the first few thousand characters, without leading white space, for detecting the file's format.

    A caller that has the file's first block already can pass it, since opening a remote file is slow.
    """
    start = (block or first_block(path))[:8192].decode("utf-8-sig", errors="replace").lstrip()
    if not start:
        raise UserError(f"{path}: the file is empty")
    if "\0" in start[:BINARY_HEADER_BYTES]:
        raise UserError(f"{path}: this is not UTF-8 text; unpack it, or save it as UTF-8")
    return start
