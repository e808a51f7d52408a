"""The grammar of a rule's conditions: all must hold, and each is `a`, `a or b`, or `not` before either."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from msds_spark.arrays import Bools


def parse(condition: str) -> tuple[bool, list[str]]:
    """Return whether the condition is negated, and its alternatives."""
    condition = " ".join(condition.split())
    return condition.startswith("not "), condition.removeprefix("not ").split(" or ")


def names_in(conditions: Iterable[str]) -> Iterator[str]:
    return (name for condition in conditions for name in parse(condition)[1])


def all_hold(conditions: Iterable[str], test: Callable[[str], Bools], size: int) -> Bools:
    held = np.ones(size, bool)
    for is_negated, names in map(parse, conditions):
        held &= np.logical_or.reduce(list(map(test, names))) != is_negated
    return held
