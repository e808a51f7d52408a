"""One writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from msds_spark.errors import UserError
from msds_spark.lake.folder import Folder


@contextmanager
def lease(lake: str) -> Iterator[None]:
    """Hold a local folder. The system releases the lock if the run is killed."""
    folder = Folder.at(lake)
    root = folder.root
    if not folder.is_local:
        yield
        return
    lock = FileLock(Path(root, "_lease"), blocking=False)
    try:
        Path(root).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(f"{root}: another run is writing here; wait for it to finish") from None
    except OSError as error:
        raise UserError(f"{root}: this cannot be written: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
