"""One writer at a time."""

import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError
from filelock import FileLock, Timeout

from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder
from msds_spark.storage import delta_options

NAME = "_lease"
SECONDS_BETWEEN_BEATS, BEATS_UNTIL_DEAD = 5.0, 6
FREE = 0


@contextmanager
def lease(location: str) -> Iterator[Callable[[], None]]:
    """Hold a folder. What it gives fails if the folder is no longer held, and is to be called before each commit."""
    folder = Folder.at(location)
    with _lock(folder.root) if folder.is_local else _RemoteLease(folder).held() as confirm:
        yield confirm


def _taken(root: str) -> UserError:
    return UserError(f"{root}: another run is writing here; wait for it to finish")


@contextmanager
def _lock(root: str) -> Iterator[Callable[[], None]]:
    """The system releases it if the run is killed."""
    lock = FileLock(Path(root, NAME), blocking=False)
    try:
        Path(root).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise _taken(root) from None
    except OSError as error:
        raise UserError(f"{root}: this cannot be written: {error.strerror}") from None
    try:
        yield lambda: None
    finally:
        lock.release()


class _RemoteLease:
    """An empty Delta table, since its commits are atomic on any store. The holder commits every few seconds."""

    def __init__(self, folder: Folder) -> None:
        self._root, self._uri = folder.root, (folder / NAME).root
        self._number, self._turn = secrets.randbits(62) + 1, threading.Lock()

    @contextmanager
    def held(self) -> Iterator[Callable[[], None]]:
        with self._naming_failures():
            self._take()
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(SECONDS_BETWEEN_BEATS):
                with suppress(UserError):  # the next commit to the lake reports it
                    self._renew()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield self._renew
        finally:
            finished.set()
            with suppress(UserError):
                self._renew(FREE)

    def _take(self) -> None:
        table = DeltaTable.create(
            self._uri,
            pa.schema({"nothing": pa.int8()}),
            "ignore",
            configuration={"delta.logRetentionDuration": "interval 1 hours"},
            storage_options=delta_options(),
        )
        if table.transaction_version(NAME):
            print(f"{self._root} is held; waiting to see whether that run is alive", file=sys.stderr)
            for _ in range(BEATS_UNTIL_DEAD):
                time.sleep(SECONDS_BETWEEN_BEATS)
                if (latest := self._open()).transaction_version(NAME) == FREE:
                    table = latest
                    break
                if latest.version() != table.version():
                    raise _taken(self._root)
        self._commit(table, self._number)

    def _renew(self, number: int | None = None) -> None:
        with self._turn, self._naming_failures():
            if (table := self._open()).transaction_version(NAME) != self._number:
                raise _taken(self._root)
            self._commit(table, self._number if number is None else number)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except CommitFailedError:
            raise _taken(self._root) from None
        except (DeltaError, OSError) as error:
            raise UserError(f"{self._root}: this cannot be written: {' '.join(str(error).split())}") from None

    def _open(self) -> DeltaTable:
        return DeltaTable(self._uri, storage_options=delta_options())

    def _commit(self, table: DeltaTable, number: int) -> None:
        properties = CommitProperties(max_commit_retries=0, app_transactions=[Transaction(NAME, number)])
        table.create_write_transaction([], "append", table.schema(), commit_properties=properties)
