"""Running the commands. Launchers that listen on every interface run in a network that has only loopback."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from msds_spark.cli import main

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent
LOOPBACK_ONLY = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
IN_CI = bool(os.environ.get("CI"))
needs_horovod = pytest.mark.skipif(not find_spec("horovod") and not IN_CI, reason="run `make horovod`")
needs_namespaces = pytest.mark.skipif(
    subprocess.run(["sh", "-c", '"$@"', "sh", *LOOPBACK_ONLY, "true"], capture_output=True).returncode != 0,
    reason="a namespace needs root, and iproute2",
)


def cli(*arguments):
    """In this process."""
    return main(list(map(str, arguments)))


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
