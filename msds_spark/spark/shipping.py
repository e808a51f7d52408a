"""Sending a large object, such as a vocabulary or a model, to the Python workers. Spark Connect has no broadcast."""

import atexit
import pickle
import shutil
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

from pyspark.sql import SparkSession


def ship[T](spark: SparkSession, value: T) -> Callable[[], T]:
    """Return a function that gives the value on a worker. Each worker loads it once."""
    content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    path = _folder() / f"msds-{sha256(content).hexdigest()[:32]}.pickle"
    if not path.exists():
        path.write_bytes(content)
    spark.addArtifacts(str(path), file=True)
    return partial(_load, path.name)


def ship_folder(spark: SparkSession, folder: Path) -> Callable[[], str]:
    """Return a function that gives the path of the folder's copy on a worker."""
    archive = Path(shutil.make_archive(str(_folder() / f"msds-{uuid4().hex}"), "zip", folder))
    spark.addArtifacts(str(archive), archive=True)
    return partial(_shipped_path, archive.name)


def _shipped_path(name: str) -> str:
    from pyspark import SparkFiles  # A client that has only Spark Connect lacks this.

    return SparkFiles.get(name)


@cache
def _folder() -> Path:
    """Executors that join later fetch the files from here, so it lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="msds-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@lru_cache(maxsize=2)
def _load(name: str) -> Any:
    with Path(_shipped_path(name)).open("rb") as file:
        return pickle.load(file)
