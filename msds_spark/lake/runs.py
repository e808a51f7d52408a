"""Recording each run of a stage in the table `runs`."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.tables import RUNS, Table

# A URL can hold a password, and a Spark Connect address a token.
CREDENTIALS = re.compile(r'(?<=://)[^/@":]*:[^/@"]*@|(?<=/);\w+=[^"]*')


@dataclass
class Run:
    """This is a row of `runs`."""

    started: datetime
    stage: str
    seconds: float = 0.0
    error: str | None = None
    config: str = ""
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


@contextmanager
def recording(lake: Lake, stage: str, config: Config, reads: Sequence[Table], writes: Sequence[Table]) -> Iterator[Run]:
    settings = CREDENTIALS.sub("", config.model_dump_json(exclude={"spark": {"conf"}}))
    start, run = time.monotonic(), Run(datetime.now(UTC), stage, config=settings, inputs=lake.versions(reads))
    lake.lineage = json.dumps({"stage": stage, "inputs": run.inputs})

    def record() -> None:
        run.seconds = time.monotonic() - start
        lake.append(RUNS, RUNS.arrow([astuple(run)]))

    try:
        yield run
    except BaseException as error:
        # Only our own messages are known to quote no data.
        run.error = str(error) if isinstance(error, UserError) else type(error).__name__
        with suppress(Exception):  # what stopped the stage may stop this too, and the first error says more
            record()
        raise
    run.outputs = lake.versions(writes)
    record()
