"""Running the commands. Launchers that listen on every interface run in a network that has only loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from msds_spark.cli import main

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent
LOOPBACK_ONLY = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
needs_horovod = pytest.mark.skipif(not find_spec("horovod"), reason="run `make horovod`")
needs_namespaces = pytest.mark.skipif(
    subprocess.run(["sh", "-c", '"$@"', "sh", *LOOPBACK_ONLY, "true"], capture_output=True).returncode != 0,
    reason="a namespace needs root, and iproute2",
)


def cli(*arguments):
    """In this process."""
    return main(list(map(str, arguments)))


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + "".join(
        line for line in done.stderr.splitlines(True) if " INFO " not in line
    )
    return done.stdout


def free_ports(count):
    with ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def server(command, log, **environment):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=environment,
            cwd=log.parent,
            start_new_session=True,
        )
    try:
        yield psutil.Process(process.pid)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
