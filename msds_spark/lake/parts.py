"""Parquet files that workers write into a table's folder. No reader sees one until it is committed.

Arrow writes columns several times faster than Spark, which would first take each batch apart into rows.
"""

import json
import time
import uuid
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake.transaction import AddAction

from msds_spark.arrays import Ints
from msds_spark.lake.folder import Folder
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import Table

ROW_GROUP_BYTES = 24 << 20
ROW_GROUPS_PER_FILE = 10


@dataclass(frozen=True)
class Parts:
    """The files of one commit that is yet to be made. All their names start with `prefix`."""

    table: Table
    folder: Folder
    prefix: str
    partition: dict[str, str] = field(compare=False)

    def writer(self) -> "PartWriter":
        return PartWriter(self)

    def pieces(self, added: list[AddAction]) -> list[Piece]:
        return [Piece(self.folder, action.path, range(json.loads(action.stats)["numRecords"])) for action in added]

    def copy_without(self, file: Piece, rows: Ints | range) -> list[AddAction]:
        writer = self.writer()
        for batch in file.only(np.delete(file.numbers(), rows)).batches(size=8000):
            for name in set(self.table.file_schema.names).difference(batch.schema.names):  # in a file of format 1
                batch = batch.append_column(name, pa.nulls(len(batch)))
            writer.write(batch)
        return writer.close()


class PartWriter:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._schema = parts.table.file_schema
        self._files = parts.folder.files()
        self._file: pq.ParquetWriter | None = None
        self._row_groups = 0
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0
        self._written: list[AddAction] = []

    def write(self, batch: pa.RecordBatch) -> None:
        if len(batch):
            self._waiting.append(batch.select(self._schema.names).cast(self._schema))
            self._waiting_bytes += batch.nbytes
        if self._waiting_bytes >= ROW_GROUP_BYTES:
            self._flush()
        if self._row_groups == ROW_GROUPS_PER_FILE:
            self.close()

    def close(self) -> list[AddAction]:
        """What to commit: nothing, if there were no rows."""
        self._flush()
        if self._file:
            self._file.close()
            name, stats = self._file.where, _stats(self._file.writer.metadata)
            size = self._files.get_file_info(name).size
            self._written.append(AddAction(name, size, self._parts.partition, int(time.time() * 1000), True, stats))
            self._file, self._row_groups = None, 0
        return self._written

    def _flush(self) -> None:
        if self._waiting:
            self._file = (
                self._file
                or pq.ParquetWriter(
                    f"{self._parts.prefix}{uuid.uuid4().hex[:12]}.parquet",  # new for each try of a task
                    self._schema,
                    filesystem=self._files,
                    use_dictionary=self._parts.table.repeating_columns(),
                    write_statistics=self._schema.names[:1],
                    store_schema=False,
                )
            )
            self._file.write_table(pa.Table.from_batches(self._waiting))
            self._waiting, self._waiting_bytes = [], 0
            self._row_groups += 1


def _stats(file: pq.FileMetaData) -> str:
    """Of the first column, which is the table's id."""
    name = file.schema.column(0).name
    groups = [file.row_group(group).column(0).statistics for group in range(file.num_row_groups)]
    least, most = min(group.min for group in groups), max(group.max for group in groups)
    return json.dumps({"numRecords": file.num_rows, "minValues": {name: least}, "maxValues": {name: most}})
