"""Keeping a second writer out of a folder or a lake."""

import secrets
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.tables import Table

LEASE = Table("_lease", "Its properties name the run that is writing to the lake.", {"nothing": (pa.int8(), "Unused")})
SECONDS_BETWEEN_HEARTBEATS, MISSED_HEARTBEATS = 5.0, 6
HOLDER, FREE = "msds.holder", "none"
# A checkpoint needs Spark tasks, and the holder's own work may have taken every core.
LOG_SETTINGS = {
    "delta.checkpointInterval": "1000",
    "delta.logRetentionDuration": "interval 1 hours",
    "delta.deletedFileRetentionDuration": "interval 1 hours",
}


@contextmanager
def lock(folder: str | Path) -> Iterator[None]:
    """Hold a local folder. The system releases the lock if the run is killed."""
    held = FileLock(Path(folder, LEASE.name), blocking=False)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        held.acquire()
    except Timeout:
        raise _taken(folder) from None
    except OSError as error:
        raise UserError(f"{folder}: this cannot be written: {error.strerror}") from None
    try:
        yield
    finally:
        held.release()


class RemoteLease:
    """The holder commits its name to an empty Delta table every few seconds, which works on any storage."""

    def __init__(self, lake: Lake) -> None:
        self._lake, self._name = lake, secrets.token_hex(8)
        # A local lake's lock file has the other name.
        self._table = Table("_remote_lease", LEASE.about, LEASE.columns) if lake.location.is_local else LEASE

    @contextmanager
    def held(self) -> Iterator[None]:
        self.take()
        finished = threading.Event()

        def keep_alive() -> None:
            while not finished.wait(SECONDS_BETWEEN_HEARTBEATS):
                with suppress(Exception):  # the next commit to the lake reports it
                    self._renew(self._name)

        heartbeat = threading.Thread(target=keep_alive, daemon=True)
        heartbeat.start()
        self._lake.confirm_lease = self.confirm  # type: ignore[method-assign]
        try:
            yield
        finally:
            finished.set()
            heartbeat.join()
            del self._lake.confirm_lease
            with suppress(Exception):  # the lease then lapses by itself
                self._renew(FREE)

    def take(self) -> None:
        if (seen := self._holder()) != FREE:
            print(f"{self._lake.root} is held; waiting to see whether that run is alive", file=sys.stderr)
            for _ in range(MISSED_HEARTBEATS):
                time.sleep(SECONDS_BETWEEN_HEARTBEATS)
                if (holder := self._holder()) == FREE:
                    break
                if holder != seen:
                    raise _taken(self._lake.root)
        self._write(self._name)
        self.confirm()  # Another run may have taken it at the same moment.

    def confirm(self) -> None:
        if self._holder().partition(" ")[0] != self._name:
            raise _taken(self._lake.root)

    def _renew(self, name: str) -> None:
        self.confirm()
        self._write(name)

    def _holder(self) -> str:
        return self._lake.read_properties(self._table).get(HOLDER, FREE)

    def _write(self, name: str) -> None:
        holder = name if name == FREE else f"{name} {time.time()}"
        self._lake.write_properties(self._table, LOG_SETTINGS | {HOLDER: holder})


def _taken(root: str | Path) -> UserError:
    return UserError(f"{root}: another run is writing here; wait for it to finish")
