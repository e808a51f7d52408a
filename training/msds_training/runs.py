"""Tying an output folder to one run, so that no other run overwrites it or resumes from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_spark.lake.lease import lock
from msds_training.backends import Backend
from msds_training.storage import write_whole

RUN = "run.json"
# A run can be resumed even if these settings have changed.
INCIDENTAL = {"device", "checkpoint_seconds"}


def identity(config: TrainConfig, relation: str, size: int, checksum: int, origin: str, backend: Backend) -> dict:
    if len(set(backend.gather(checksum))) > 1:
        raise UserError(f"{origin}: the workers read different data; each must see the same files")
    settings = config.model_dump(exclude=INCIDENTAL)
    run = {"settings": settings, "relation": relation, "examples": size, "checksum": checksum}
    if config.model == "encoder":
        from msds_training.models.hub import weights_checksum

        run["encoder_checksum"] = weights_checksum(config.encoder)
    return run


@contextmanager
def claimed(folder: Path, run: dict, backend: Backend) -> Iterator[None]:
    """Lock the folder on rank 0, and fail if it belongs to another run."""
    if backend.rank:
        yield
        return
    with lock(folder):
        _claim(folder, run)
        yield


def _claim(folder: Path, run: dict) -> None:
    if (folder / RUN).exists():
        unrecorded = {key: run[key] for key in run.keys() & {"encoder_checksum"}}  # release 0.2 did not record it
        if _comparable(unrecorded | json.loads((folder / RUN).read_text())) != _comparable(run):
            raise UserError(f"{folder}: its {RUN} has other data or settings, or another encoder; choose another --out")
    elif any(not path.name.startswith((".", "_")) for path in folder.iterdir()):
        raise UserError(f"{folder}: this folder is not empty; choose another --out")
    else:
        write_whole(folder / RUN, f"{json.dumps(run, indent=2, sort_keys=True)}\n".encode())


def _comparable(run: dict) -> dict:
    """Fill in the default of each setting that the run did not record."""
    return run | {"settings": TrainConfig().model_dump() | run["settings"]}
