"""Running a program that may hang, without leaving child processes behind."""

import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

# A watchdog reads a pipe that only the caller holds open. If the caller dies, it kills the process group.
GUARDED = '(read _ <"/dev/fd/$0"; kill -9 0) >/dev/null 2>&1 & exec "$@"'
# After the program has ended, its children get this long to finish writing.
POLL_SECONDS = 0.5


class Output(NamedTuple):
    lines: list[str]
    """These are the complete lines of standard output."""
    errors: str
    stalled: bool


def run_watched(command: Sequence[str], text: str, patience: float) -> Output:
    """Run a program on `text`, and kill it once it has printed nothing for `patience` seconds."""
    lifeline, held = os.pipe()
    # The files are unnamed, so that no other user can open clinical text on disk.
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stderr,
        os.fdopen(held, "wb"),
        os.fdopen(lifeline, "rb"),
    ):
        stdin.write(text.encode())
        stdin.seek(0)
        with subprocess.Popen(
            ["sh", "-c", GUARDED, str(lifeline), *command],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=[lifeline],
            start_new_session=True,
        ) as process:
            try:
                stdout, stalled = _read(process, patience)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        stderr.seek(0)
        return Output(stdout.decode(errors="replace").split("\n")[:-1], stderr.read().decode(errors="replace"), stalled)


def _read(process: subprocess.Popen[bytes], patience: float) -> tuple[bytes, bool]:
    assert process.stdout
    stdout, silence = bytearray(), 0.0
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while silence < patience:
            has_ended = process.poll() is not None
            if selector.select(POLL_SECONDS):
                if not (block := os.read(process.stdout.fileno(), 1 << 16)):
                    return bytes(stdout), False
                stdout += block
                silence = 0.0
            elif has_ended:
                return bytes(stdout), False
            else:
                silence += POLL_SECONDS
    return bytes(stdout), True
