"""Running stages for a command, and printing their summary."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from msds_spark.config import INPUT_KINDS, Config
from msds_spark.sources.files import check_paths
from msds_spark.spark.session import start_spark

if TYPE_CHECKING:
    from msds_spark.lake.runs import Run
    from msds_spark.stages.job import Job

IN_VOCABULARY = "_in_the_vocabulary"


@contextmanager
def running(
    config: Config, needs_spark: bool = True, may_create: bool = False, extras: Sequence[str] = ()
) -> Iterator[Job]:
    """Java starts in the background, while the stages are imported and the small files are loaded."""
    check_paths(path for kind in INPUT_KINDS for path in getattr(config, kind))
    start = cache(partial(start_spark, config.spark, config.lake, extras))
    with ThreadPoolExecutor(1) as background:
        session = background.submit(start).result if needs_spark else start
        from msds_spark.stages.job import open_job

        with open_job(config, session, needs_spark, may_create) as job:
            yield job
    print("".join(f"{line}\n" for run in job.runs for line in _summary(run)), end="")


def _summary(run: Run) -> Iterator[str]:
    yield f"{run.stage} ({run.seconds:.1f} s)"
    for name, count in run.counts.items():
        # Releases that do not match weaken the filters silently, so say how much joined.
        joined = run.counts.get(name + IN_VOCABULARY)
        share = f", {joined / count:.1%} in the vocabulary" if count and joined is not None else ""
        if not name.endswith(IN_VOCABULARY):
            yield f"  {count:>13,}  {name.replace('_', ' ')}{share}"
    if rejected := run.counts.get("rejected"):
        yield f"  {rejected:,} could not be used; the table `rejects` says where and why"
