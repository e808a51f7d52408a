"""Showing the rows done, their rate and the time left: on one line in a terminal, and a line at a time in a file."""

import sys
import time

from msds_spark.spark.rates import rate_line

SECONDS_BETWEEN_LINES, SECONDS_BETWEEN_REDRAWS = 30.0, 0.5


class Progress:
    def __init__(self, unit: str, total: int | None, done: int = 0) -> None:
        """A resumed run has some rows `done`, which do not count towards the rate."""
        self._unit, self._total, self._first, self._done = unit, total, done, done
        self._began = self._shown = time.monotonic()
        self._is_terminal = sys.stderr.isatty()

    def advance(self, rows: int, prefix: str = "") -> None:
        self._done, now = self._done + rows, time.monotonic()
        if now - self._shown < (SECONDS_BETWEEN_REDRAWS if self._is_terminal else SECONDS_BETWEEN_LINES):
            return
        self._shown, rate = now, max(1, self._done - self._first) / (now - self._began)
        line = prefix + rate_line(self._done, self._total, self._unit, rate)
        print(f"\r{line}\x1b[K" if self._is_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Clear the line, so that something else can be printed."""
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
