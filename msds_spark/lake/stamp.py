"""Where a lake is, and the format version that it is stamped with."""

import json
from pathlib import Path

from msds_spark.errors import UserError

FORMAT_VERSION = 1
STAMP_FILE = "lake.json"
STAMP = json.dumps({"format": FORMAT_VERSION}) + "\n"


def locate(lake: str) -> str:
    """A URI as it is, and a folder as an absolute path."""
    lake = lake.removeprefix("file://")
    return lake.rstrip("/") if "://" in lake else str(Path(lake).expanduser().resolve())


def check_stamp(root: str, stamp: str | bytes) -> None:
    try:
        version = json.loads(stamp)["format"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{root}/{STAMP_FILE}: this is damaged; it should hold {STAMP.strip()}") from None
    if version != FORMAT_VERSION:
        raise UserError(
            f"{root}: this lake has format {version}; upgrade msds-spark, which reads {FORMAT_VERSION}"
        )
