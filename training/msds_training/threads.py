"""Preparing data on other threads, ahead of the model. Arrow, numpy and the tokenisers release Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import torch

MOST_THREADS = 4


def _count() -> int:
    return min(MOST_THREADS, torch.get_num_threads())


@cache
def helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_count(), "msds")


def ahead[Given, Made](work: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
    """Do what `map` does, on several threads, and only a few inputs ahead of the reader."""
    waiting: deque[Future[Made]] = deque()
    for given in inputs:
        waiting.append(helpers().submit(work, given))
        if len(waiting) > _count():
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
