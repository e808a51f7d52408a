"""Reading a lake, and writing its small tables, with `deltalake` and no Java."""

import mmap
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from msds_spark.arrays import conform
from msds_spark.errors import UserError
from msds_spark.lake.base import PROPERTIES, STAMP, STAMP_FILE, Lake, Value
from msds_spark.tables import TABLES, Table

# Training from a file imports this module, and a GPU node need not have deltalake. So each method imports it.
if TYPE_CHECKING:
    from deltalake import DeltaTable

S3_SCHEMES = ("s3", "s3a")
SCHEMES = ("file", *S3_SCHEMES, "gs", "abfs", "abfss", "hdfs")
UPKEEP = re.compile("OPTIMIZE|VACUUM|REORG|TBLPROPERTIES|FEATURE|PROTOCOL|CLUSTER BY|COLUMN|STATS|CONSTRAINT")
MOST_FILES = 16
"""A small table is compacted when it has more files than this."""


def open_lake(location: str) -> ArrowLake:
    """Open a lake that exists, for reading."""
    lake = ArrowLake(location)
    lake.format()
    return lake


class ArrowLake(Lake):
    def __init__(self, location: str) -> None:
        super().__init__(location)
        if self.location.scheme not in SCHEMES:
            raise UserError(
                f"{self.root}: this command runs without Spark, so it reaches only folders and "
                f"{', '.join(SCHEMES[1:])} URIs; name the lake by its mounted folder or its storage's own URI"
            )
        if set(self.root) & set("[]|"):
            raise UserError(f"{self.root}: deltalake cannot open a path with [, ] or |; choose another --lake")

    def delta(self, table: Table) -> DeltaTable | None:
        from deltalake import DeltaTable
        from deltalake.exceptions import TableNotFoundError

        if table.is_clinical and not self.may_read_clinical:
            return None
        with self._naming_failures(table.name, "opened"):
            try:
                if self._exists(f"{table.name}/_delta_log"):
                    return DeltaTable(self.location.path(table.name), storage_options=self._options)
            except TableNotFoundError:  # a run was killed before its first commit
                pass
        return None

    def dataset(self, table: Table, **equal: Value) -> ds.Dataset:
        """Open the rows that have these values, without reading them yet."""
        from deltalake.exceptions import DeltaProtocolError

        rows = ds.dataset(table.schema.empty_table())
        if delta := self.delta(table):
            with self._naming_failures(table.name, "read without Spark"):
                try:
                    files = fs.SubTreeFileSystem(table.name, self._files)
                    rows = delta.to_pyarrow_dataset(filesystem=files, schema=table.schema)
                except DeltaProtocolError:
                    rows = _scanned(delta, table, {name: equal[name] for name in table.partitions if name in equal})
        for column, value in equal.items():
            rows = rows.filter(ds.field(column).is_null() if value is None else ds.field(column) == value)
        return rows

    def count(self, table: Table) -> int:
        return delta.count() if (delta := self.delta(table)) else 0

    def has_changed_since(self, table: Table, version: int) -> bool:
        """Tell whether its rows may have changed. Compacting a table, for one, does not change them."""
        if not (delta := self.delta(table)) or (later := delta.version() - version) <= 0:
            return False
        operations = [commit["operation"] for commit in delta.history(later)]
        return len(operations) < later or not all(map(UPKEEP.search, operations))

    def has_newer_features(self) -> bool:
        """Tell whether another client has turned on a feature, such as row tracking, that only Spark can write."""
        return any(delta.protocol().min_writer_version > 2 for table in TABLES if (delta := self.delta(table)))

    def read(self, table: Table, columns: Sequence[str] | None = None, **equal: Value) -> pa.Table:
        return self.dataset(table, **equal).to_table(columns and list(columns))

    def partitions(self, table: Table) -> list[dict[str, str]]:
        delta = self.delta(table)
        return sorted(delta.partitions(), key=lambda values: sorted(values.items())) if delta else []

    def read_properties(self, table: Table) -> dict[str, str]:
        return delta.metadata().configuration if (delta := self.delta(table)) else {}

    def write_properties(self, table: Table, properties: Mapping[str, str]) -> None:
        from deltalake import DeltaTable

        with self._naming_failures(table.name, "written"):
            path = self.location.path(table.name)
            delta = DeltaTable.create(path, table.schema, "ignore", storage_options=self._options)
            delta.alter.set_table_properties(dict(properties), raise_if_not_exists=False)

    def write_stamp(self) -> None:
        with self._naming_failures(STAMP_FILE, "written"):
            with self._files.open_output_stream(f"_{STAMP_FILE}") as file:
                file.write(f"{STAMP}\n".encode())
            self._files.move(f"_{STAMP_FILE}", STAMP_FILE)

    def _read_stamp(self) -> str | None:
        with self._naming_failures(STAMP_FILE, "opened"):
            if (found := self._files.get_file_info(STAMP_FILE)).type == fs.FileType.Directory:  # Spark wrote it
                listed = self._files.get_file_info(fs.FileSelector(STAMP_FILE))
                found = next((file for file in listed if file.base_name.startswith("part-")), found)
            return self._files.open_input_file(found.path).read().decode(errors="replace") if found.is_file else None

    def _version(self, table: Table) -> int | None:
        return delta.version() if (delta := self.delta(table)) else None

    def _write(self, table: Table, rows: pa.Table, replacing: Mapping[str, str] | None) -> None:
        from deltalake import CommitProperties, write_deltalake

        if table.is_clinical:
            self.require_clinical_access()
        self.confirm_lease()
        with self._naming_failures(table.name, "written"):
            delta = self.delta(table)
            write_deltalake(  # type: ignore[call-overload]
                delta or self.location.path(table.name),
                rows.cast(table.schema),
                mode="append" if replacing is None else "overwrite",
                predicate=_predicate(replacing) if delta and replacing else None,
                partition_by=list(table.partitions) or None,
                storage_options=self._options,
                commit_properties=CommitProperties({"userMetadata": self.lineage} if self.lineage else None),
                **({} if delta else {"description": table.about, "configuration": PROPERTIES}),
            )
            if delta and replacing is None and len(delta.file_uris()) > MOST_FILES:
                delta.optimize.compact()

    def _exists(self, name: str) -> bool:
        if self.location.is_local and (path := Path(self.location.path(name))).is_dir():
            os.scandir(path).close()
        try:
            return bool(self._files.get_file_info(name).type != fs.FileType.NotFound)
        except OSError as error:
            raise PermissionError(str(error)) if "denied" in str(error).lower() else error from None

    @cached_property
    def _options(self) -> dict[str, str]:
        """Arrow and deltalake both read the AWS variables, but each must be told what the other works out."""
        if self.location.scheme not in S3_SCHEMES:
            return {}
        endpoint, bucket = os.environ.get("AWS_ENDPOINT_URL", ""), self.root.split("/")[2]
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
        return {"region": region, "allow_http": str(endpoint.startswith("http://")).lower()}

    @cached_property
    def _files(self) -> fs.FileSystem:
        # With deltalake's own file system, Arrow's threads can abort the process as it exits.
        if self.location.is_local:
            files, path = fs.LocalFileSystem(), self.root
        elif self._options:
            endpoint, path = os.environ.get("AWS_ENDPOINT_URL"), self.root.partition("://")[2]
            files = fs.S3FileSystem(endpoint_override=endpoint, region=self._options["region"])
        else:
            files, path = fs.FileSystem.from_uri(self.root)
        return fs.SubTreeFileSystem(path, files)

    @contextmanager
    def _naming_failures(self, name: str, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            from deltalake.exceptions import DeltaError

            if not isinstance(error, DeltaError | OSError | pa.ArrowException):
                raise
            raise UserError(f"{self.root}/{name}: this cannot be {action}: {' '.join(str(error).split())}") from None


def stream(rows: ds.Dataset, columns: list[str], size: int = 8192) -> Iterator[pa.RecordBatch]:
    """Read the rows in order, holding little in memory: by default Arrow reads far ahead of a slow consumer."""
    options = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    scanner = rows.scanner(
        columns,
        batch_size=size,
        batch_readahead=0,
        fragment_readahead=0,
        use_threads=False,
        fragment_scan_options=options,
    )
    return filter(len, scanner.to_batches())


def _scanned(delta: DeltaTable, table: Table, partition: Mapping[str, Value]) -> ds.Dataset:
    """Only deltalake's own scan applies deletion vectors. It can be read just once, so it goes to a scratch file."""
    in_order = {"datafusion.execution.target_partitions": "1"}
    batches = pa.RecordBatchReader.from_stream(delta.scan(None, _predicate(partition) or None, in_order))
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_file(file, table.schema) as writer:
            for batch in batches:
                writer.write_batch(conform(batch, table.schema))
        file.flush()
        return ds.dataset(pa.ipc.open_file(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).read_all())


def _predicate(values: Mapping[str, Value]) -> str:
    quoted = {column: str(value).replace("'", "''") for column, value in values.items()}
    return " AND ".join(f"{column} = '{value}'" for column, value in quoted.items())
