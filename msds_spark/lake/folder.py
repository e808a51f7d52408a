"""Where a lake is, and the format version that it is stamped with."""

import json
from dataclasses import dataclass
from pathlib import Path

from pyarrow.fs import FileSystem, FileType, LocalFileSystem, SubTreeFileSystem

from msds_spark.errors import UserError
from msds_spark.storage import file_system

FORMAT_VERSION = 3
STAMP_FILE = "lake.json"
STAMP = json.dumps({"format": FORMAT_VERSION})


@dataclass(frozen=True)
class Folder:
    root: str
    """An absolute path, or a URI."""

    @staticmethod
    def at(location: str) -> "Folder":
        location = location.removeprefix("file://")
        root = location.rstrip("/") if "://" in location else str(Path(location).expanduser().resolve())
        if set(root) & set("[]|"):
            raise UserError(f"{root}: the deltalake library cannot open a path with [, ] or |; choose another --lake")
        return Folder(root)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.root}/{name}")

    @property
    def is_local(self) -> bool:
        return "://" not in self.root

    @property
    def uri(self) -> str:
        """For Spark, which would take a bare path to be on the cluster's default file system."""
        return f"file://{self.root}" if self.is_local else self.root

    def files(self) -> FileSystem:
        if self.is_local:
            return SubTreeFileSystem(self.root, LocalFileSystem())
        files, path = file_system(self.root)
        return SubTreeFileSystem(path, files)

    def holds(self, name: str) -> bool:
        try:
            return bool(self.files().get_file_info(name).type != FileType.NotFound)
        except OSError as error:
            raise UserError(f"{self.root}: this cannot be opened: {error}") from None

    def stamp(self) -> None:
        with self.files().open_output_stream(f"_{STAMP_FILE}") as file:
            file.write(f"{STAMP}\n".encode())
        self.files().move(f"_{STAMP_FILE}", STAMP_FILE)

    def check_stamp(self) -> int:
        if not self.holds(STAMP_FILE):
            raise UserError(f"{self.root}: there is no lake here; name one with --lake")
        try:
            with self.files().open_input_stream(STAMP_FILE) as file:
                version = json.loads(file.read())["format"]
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self.root}/{STAMP_FILE}: this is damaged; it should hold {STAMP}") from None
        if version not in range(1, FORMAT_VERSION + 1):
            raise UserError(f"{self.root}: this lake has format {version}, not {FORMAT_VERSION}; upgrade msds-spark")
        return int(version)
