"""The closing summary of a command: each stage's records, by outcome."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msds_spark.stages.job import Run

IN_VOCABULARY = "_in_the_vocabulary"


def summary_lines(runs: Iterable["Run"]) -> Iterator[str]:
    for run in runs:
        yield f"{run.stage} ({run.seconds:.1f} s)"
        for name, count in run.counts.items():
            # Releases that do not match weaken the filters silently, so say how much joined.
            joined = run.counts.get(name + IN_VOCABULARY)
            share = f", {joined / count:.1%} in the vocabulary" if count and joined is not None else ""
            if not name.endswith(IN_VOCABULARY):
                yield f"  {count:>13,}  {name.replace('_', ' ')}{share}"
        if waiting := run.counts.get("documents_not_annotated"):
            yield f"  to include those {waiting:,}, run `msds annotate --scope all`, and then this again"
        if rejected := run.counts.get("rejected"):
            yield f"  {rejected:,} could not be used; the table `rejects` says where and why"
