"""Starting Horovod's workers: by horovodrun on this machine or a pool, or inside a Spark application."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msds_spark.config import PoolConfig
from msds_spark.errors import UserError
from msds_training.backends import GPU_VARIABLE, check_horovod

# horovodrun copies its environment onto each remote worker's command line, where any user could read a secret.
PASSED_ON = (
    *("PATH", "HOME", "USER", "LANG", "LC_", "TMPDIR", "LD_LIBRARY_PATH", "PYTHON", "VIRTUAL_ENV", "SSH_AUTH_SOCK"),
    *("CUDA_", "NCCL_", "HOROVOD_", "GLOO_", "OMP_", "MKL_", "TORCH", "PYTORCH_", "HF_HOME", "HF_HUB_", "HF_ENDPOINT"),
    *("AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_CA_BUNDLE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("HADOOP_", "JAVA_HOME", "CLASSPATH", "ARROW_LIBHDFS_DIR", "LIBHDFS_OPTS", "KRB5"),
)
SECRET = re.compile(r"PASSWORD|SECRET|TOKEN=|://[^/@]*@", re.IGNORECASE)


def remote_environment() -> dict[str, str]:
    """Choose the variables for workers on other hosts, and name any that are kept back."""
    wanted = {name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_ON)}
    if secret := [name for name, value in wanted.items() if SECRET.search(f"{name}={value}")]:
        print(f"msds: {', '.join(secret)} may hold a password, so each host must set its own", file=sys.stderr)
    return {name: value for name, value in wanted.items() if name not in secret}


def by_horovodrun(pool: PoolConfig, arguments: Sequence[str]) -> None:
    """Run `msds` with these arguments on every worker."""
    check_horovod()
    hosts = pool.hosts or [f"127.0.0.1:{pool.workers}"]
    workers = pool.workers or sum(int(host.rpartition(":")[2]) for host in hosts)
    if pool.hosts:
        launcher = ["horovod.runner.launch", *(["--network-interfaces", pool.interface] if pool.interface else [])]
        environment = remote_environment()
    else:
        launcher = [__name__, "--network-interfaces", "lo"]
        environment = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // workers))} | os.environ
    options = ["-np", str(workers), "-H", ",".join(hosts), "--gloo", "--disable-cache", "--start-timeout", "300"]
    command = [sys.executable, "-m", *launcher, *options, sys.executable, "-m", "msds_spark", *arguments]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    print(done.stdout.replace("[0]<stdout>:", ""), end="")
    if done.returncode:
        raise UserError("a worker failed, so all were stopped; its message is above")


def on_spark(pool: PoolConfig, main: Callable[[Sequence[str]], int], arguments: Sequence[str]) -> None:
    """Run `main` with these arguments in one Spark task for each worker."""
    check_horovod()
    import horovod.spark

    folder = Path.cwd()

    def work() -> None:
        from horovod.spark.task import get_available_devices

        from msds_spark.spark.gpus import gpu_number

        if assigned := get_available_devices():
            os.environ[GPU_VARIABLE] = str(gpu_number(assigned[0]))
        if folder.is_dir():  # relative paths must mean the same as on the driver
            os.chdir(folder)
        if main(arguments):
            raise RuntimeError("this worker failed")

    interfaces = {pool.interface} if pool.interface else None
    try:
        horovod.spark.run(
            work,
            num_proc=pool.workers,
            use_gloo=True,
            nics=interfaces,
            start_timeout=600,
            verbose=0,
            stdout=sys.stdout,
            stderr=sys.stderr,
        )
    except RuntimeError:
        raise UserError("a worker failed, so all were stopped; its message is above") from None


def _horovodrun_on_loopback() -> None:
    """Run horovodrun with its server bound to the loopback address, since by default it listens on every interface."""
    from horovod.runner.common.util import env
    from horovod.runner.http import http_server
    from horovod.runner.launch import run_commandline

    find_port = http_server.find_port

    def find_loopback_port(make_server: Callable[[tuple[str, int]], Any]) -> Any:
        return find_port(lambda address: make_server(("127.0.0.1", address[1])))

    http_server.find_port = find_loopback_port
    # Local workers inherit the environment, so only what Horovod adds to it need be on their command lines.
    inherited, is_exportable = set(os.environ), env.is_exportable
    env.is_exportable = lambda name: name not in inherited and is_exportable(name)
    try:
        run_commandline()
    except RuntimeError:
        sys.exit(1)


if __name__ == "__main__":
    _horovodrun_on_loopback()
