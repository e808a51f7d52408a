"""Reading the lake without Spark or Java."""

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError
from pyarrow.fs import FileSystem

from msds_spark.errors import UserError
from msds_spark.lake.stamp import STAMP_FILE, check_stamp, locate
from msds_spark.lake.tables import EXAMPLES, Table


class LakeReader:
    def __init__(self, location: str) -> None:
        self.root = locate(location)
        try:
            files, path = FileSystem.from_uri(self.root.replace("s3a://", "s3://"))
            with files.open_input_stream(f"{path}/{STAMP_FILE}") as stamp:
                check_stamp(self.root, stamp.read())
        except (FileNotFoundError, NotADirectoryError):
            raise UserError(f"{self.root}: there is no lake here; name one with --lake") from None

    def delta(self, table: Table) -> DeltaTable | None:
        try:
            return DeltaTable(f"{self.root}/{table.name}")
        except TableNotFoundError:
            return None

    def dataset(self, table: Table) -> ds.Dataset:
        """A table that was never written is empty."""
        delta = self.delta(table)
        if delta is None:
            return ds.dataset(table.schema.empty_table())
        # Arrow's own file system reads local files faster than deltalake's, which it calls through Python.
        local = (
            None
            if "://" in self.root
            else pa.fs.SubTreeFileSystem(f"{self.root}/{table.name}", pa.fs.LocalFileSystem())
        )
        return delta.to_pyarrow_dataset(filesystem=local)

    def slices(self) -> list[tuple[str, str]]:
        """The (recipe, relation) of each slice of `examples`."""
        delta = self.delta(EXAMPLES)
        return sorted((part["recipe"], part["relation"]) for part in delta.partitions()) if delta else []

    def examples(self, recipe: str | None, relation: str) -> ds.Dataset:
        """One slice. With no recipe named it is the only one present for the relation."""
        slices = self.slices()
        recipes = [name for name, about in slices if about == relation and recipe in (None, name)]
        if len(recipes) != 1:
            present = ", ".join(" ".join(names) for names in slices)
            remedy = (
                f"it has {present}; choose with --recipe and --relation"
                if slices
                else "run `msds extract` first"
            )
            problem = "several recipes'" if recipes else f"no {recipe or ''}".strip()
            raise UserError(f"{self.root}: this lake has {problem} examples of {relation}: {remedy}")
        return self.dataset(EXAMPLES).filter(
            (ds.field("recipe") == recipes[0]) & (ds.field("relation") == relation)
        )
