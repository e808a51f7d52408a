"""Showing the rows done, their rate and the time left: on one line in a terminal, and a line at a time in a file."""

import sys
import time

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
        share = f" of {self._total:,}" if self._total else ""
        left = f", {_duration(max(0, self._total - self._done) / rate)} left" if self._total else ""
        line = f"{prefix}{self._done:,}{share} {self._unit}, {rate:,.0f} a second{left}"
        print(f"\r{line}\x1b[K" if self._is_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Clear the line, so that something else can be printed."""
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
