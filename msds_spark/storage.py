"""Files at URIs, such as `s3://bucket/folder`. Credentials come from the environment, as for any AWS program."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import BinaryIO

from pyarrow import fs

from msds_spark.errors import UserError

S3_SCHEMES = ("s3://", "s3a://")
S3_VARIABLES = [
    f"AWS_{name}"
    for name in ("ENDPOINT_URL", "REGION", "DEFAULT_REGION", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")
]
READ_AHEAD_BYTES = 8 << 20


def file_system(uri: str) -> tuple[fs.FileSystem, str]:
    """And the path within it."""
    scheme, _, rest = uri.partition("://")
    try:
        if uri.startswith(S3_SCHEMES):
            return _s3(rest.partition("/")[0], *map(os.environ.get, S3_VARIABLES)), rest.rstrip("/")
        return fs.FileSystem.from_uri(uri)
    except (ValueError, OSError) as error:
        raise UserError(f"{scheme}://{rest}: this cannot be opened: {error}") from None


@cache
def _s3(
    bucket: str, endpoint: str | None, region: str | None, default_region: str | None, *_: str | None
) -> fs.FileSystem:
    region = region or default_region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
    return fs.S3FileSystem(endpoint_override=endpoint, region=region)


def delta_options() -> dict[str, str]:
    """deltalake reads the same variables, but must be told that a server without TLS is meant."""
    return {"allow_http": "true"} if os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://") else {}


@dataclass(frozen=True, order=True)
class RemotePath:
    """As much of `Path` as the readers use."""

    uri: str

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> "RemotePath":
        return RemotePath(f"{self.uri}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> "RemotePath":
        return RemotePath(self.uri.rpartition("/")[0])

    def with_name(self, name: str) -> "RemotePath":
        return self.parent / name

    def relative_to(self, folder: "RemotePath") -> PurePosixPath:
        return PurePosixPath(self.uri.removeprefix(folder.uri).lstrip("/"))

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def is_file(self) -> bool:
        return bool(self._info().is_file)

    def is_dir(self) -> bool:
        return bool(self._info().type == fs.FileType.Directory)

    def stat(self) -> SimpleNamespace:
        return SimpleNamespace(st_size=self._info().size)

    def open(self, mode: str) -> BinaryIO:
        files, path = file_system(self.uri)
        return io.BufferedReader(files.open_input_file(path), READ_AHEAD_BYTES)

    def rglob(self, pattern: str) -> Iterator["RemotePath"]:
        files, path = file_system(self.uri)
        for found in files.get_file_info(fs.FileSelector(path, recursive=True)) if self.is_dir() else ():
            if PurePosixPath(found.base_name).match(pattern):
                yield RemotePath(self.uri + found.path.removeprefix(path))

    def _info(self) -> fs.FileInfo:
        files, path = file_system(self.uri)
        try:
            return files.get_file_info(path)
        except OSError as error:
            raise UserError(f"{self.uri}: this cannot be opened: {error}") from None
