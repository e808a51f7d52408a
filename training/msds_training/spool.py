"""A scratch file of Arrow batches, each under a number."""

import os
import tempfile

import pyarrow as pa

from msds_spark.errors import UserError

OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def serialised(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=OPTIONS) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


class Spool:
    """One thread may write while others read. The file is not mapped, so it adds nothing to the process's memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # it lasts as long as this object
        self._places: dict[int, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def put(self, number: int, content: pa.Buffer) -> None:
        """Store a batch that has been `serialised`."""
        self._places[number] = len(content), self._file.tell()
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise UserError(f"{tempfile.gettempdir()}: {error.strerror}; set TMPDIR to a folder with room") from None

    def __getitem__(self, number: int) -> pa.RecordBatch:
        content = os.pread(self._file.fileno(), *self._places[number])
        return pa.ipc.open_stream(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_next_batch()
