"""Reading the files inside zip and tar archives."""

import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from msds_spark.errors import UserError
from msds_spark.sources.files import first_block, is_input, open_bytes
from msds_spark.sources.xml import LastResponseCutShort

SUFFIXES = (".zip", ".tar", ".tgz")
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
COMPRESSED_TAR_MAGIC = (b"BZh", b"\xfd7zXZ")
TAR_MAGIC, TAR_MAGIC_OFFSET = b"ustar", 257
# zipfile raises RuntimeError for an encrypted member, and for a method of compression that it lacks.
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def is_archive(start: bytes) -> bool:
    """Tell whether a file is an archive from its first block, after any gzip decompression."""
    return start.startswith(ZIP_MAGIC + COMPRESSED_TAR_MAGIC) or start.startswith(TAR_MAGIC, TAR_MAGIC_OFFSET)


def read_archive[T](path: Path, suffixes: Collection[str], read: Callable[[Path], Iterator[T]]) -> Iterator[T]:
    """Apply `read` to each input file in the archive, naming the archive and the member in any error."""
    cut_short = None
    with tempfile.TemporaryDirectory(prefix="msds-") as scratch:
        copy, name = Path(scratch, "member"), None
        for name, failure in _unpack_each(path, suffixes, copy):
            try:
                yield from read(copy)
            except UserError as error:
                failure = failure or type(error)(str(error).replace(str(copy), f"{path}: {name}"))
            if isinstance(failure, LastResponseCutShort):  # this does not fail a load, so the rest must be read
                cut_short = failure
            elif failure:
                raise failure
    if cut_short:
        raise cut_short
    if name is None:
        raise UserError(f"{path}: this archive has no {', '.join(suffixes)} files")


def _unpack_each(path: Path, suffixes: Collection[str], copy: Path) -> Iterator[tuple[str, UserError | None]]:
    """Extract each member in turn to `copy`, since readers open a file more than once and a tar cannot rewind.

    Yields the member's name, and the error if only part of it could be unpacked.
    """
    members = _zip_members if first_block(path).startswith(ZIP_MAGIC) else _tar_members
    try:
        for name, stream in members(path, lambda name: is_input(PurePosixPath(name), suffixes)):
            failure = None
            with copy.open("wb") as file:
                try:
                    shutil.copyfileobj(stream, file, 1 << 12)
                except DAMAGE as error:
                    failure = UserError(f"{path}: {name}: cannot be unpacked: {error}")
            yield name, failure
    except DAMAGE as error:
        raise UserError(f"{path}: the archive cannot be unpacked, and may be truncated: {error}") from None


def _zip_members(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    with open_bytes(path) as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir() and is_wanted(member.filename):
                with archive.open(member) as stream:
                    yield member.filename, stream


def _tar_members(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    with path.open("rb") as file, tarfile.open(fileobj=file) as archive:
        for member in archive:
            if member.isfile() and is_wanted(member.name) and (stream := archive.extractfile(member)):
                yield member.name, stream
        # tarfile mistakes a truncated or damaged header for the end, and never reaches gzip's checksum.
        assert archive.fileobj
        archive.fileobj.seek(archive.offset)
        end = archive.fileobj.read(1 << 20)
        if len(end) < tarfile.BLOCKSIZE or any(end):
            raise tarfile.ReadError("it has no end marker")
