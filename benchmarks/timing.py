"""Running `msds` as users do, with a stopwatch."""

import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Timing(NamedTuple):
    seconds: float
    megabytes: dict[str, int]
    """This is the peak memory of the Python driver, the JVM, and the largest Python worker."""

    def __str__(self) -> str:
        return (
            f"{self.seconds:.1f} s; peak MB: {', '.join(f'{kind} {size:,}' for kind, size in self.megabytes.items())}"
        )


def time_msds(*arguments: object) -> Timing:
    peaks = {"driver": 0, "java": 0, "worker": 0}
    start = time.perf_counter()
    driver = psutil.Popen([sys.executable, "-m", "msds_spark", *map(str, arguments)])
    while True:
        with suppress(psutil.TimeoutExpired):
            if driver.wait(timeout=0.5):
                sys.exit("msds failed")
            return Timing(time.perf_counter() - start, peaks)
        with suppress(psutil.NoSuchProcess):
            for process in [driver, *driver.children(recursive=True)]:
                kind = "driver" if process is driver else "java" if process.name() == "java" else "worker"
                peaks[kind] = max(peaks[kind], process.memory_info().rss // 1_000_000)
