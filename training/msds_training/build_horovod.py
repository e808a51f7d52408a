"""Build Horovod for the torch that is installed. It needs g++, make and CMake, and for NCCL the CUDA toolkit too."""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

REQUIREMENTS = ("setuptools", "wheel", "packaging", "cloudpickle", "psutil", "cffi")
# These are the T4, the A100 with its successors of version 8, and the H100. Later GPUs compile the last one's PTX.
CAPABILITIES = "75,80,90"
# Horovod's build insists on C++14, and torch's headers need more. The last -std wins.
# It also counts on some standard headers coming with others, which they no longer do,
# and an unused template of it names a macro that torch's headers no longer bring.
COMPILER = """#!/bin/sh
case " $* " in *" -std=c++14 "*) set -- "$@" -std=c++20 -O2 -g0 -w -fpermissive ;; esac
exec {compiler} -include cstdint -include string -include stdexcept -include algorithm "$@"
"""


def build(kind: str, work: Path) -> None:
    compiler = work / "c++"
    compiler.write_text(COMPILER.format(compiler=os.environ.get("CXX", "g++")))
    compiler.chmod(0o755)
    settings = {
        f"HOROVOD_{name}": "1"
        for name in ("WITH_PYTORCH", "WITH_GLOO", "WITHOUT_MPI", "WITHOUT_TENSORFLOW", "WITHOUT_MXNET")
    }
    settings |= {"MAKEFLAGS": f"-j{os.cpu_count()}", "CMAKE_POLICY_VERSION_MINIMUM": "3.5"}
    environment = settings | (_nccl_settings(work) if kind == "nccl" else {}) | os.environ | {"CXX": str(compiler)}
    install = [sys.executable, "-m", "pip", "install"]
    subprocess.run([*install, "--quiet", *REQUIREMENTS], check=True)
    options = "--no-build-isolation", "--no-deps", "--no-cache-dir", "--force-reinstall"
    subprocess.run([*install, *options, "horovod==0.28.1"], env=environment, check=True)
    report = "import horovod.torch as hvd; hvd.init(); print('Horovod is ready; NCCL:', bool(hvd.nccl_built()))"
    subprocess.run([sys.executable, "-c", report], check=True)


def _nccl_settings(work: Path) -> dict[str, str]:
    package = find_spec("nvidia") and find_spec("nvidia.nccl")
    if not package or not package.submodule_search_locations:
        sys.exit("This torch came with no NCCL: install a CUDA build of torch, or build for cpu")
    nccl, cuda = Path(package.submodule_search_locations[0]), os.environ.get("CUDA_HOME", "/usr/local/cuda")
    if not Path(cuda, "bin", "nvcc").exists():
        sys.exit(f"{cuda} has no bin/nvcc: set CUDA_HOME to the CUDA toolkit that torch was built with")
    (work / "libnccl.so").symlink_to(nccl / "lib" / "libnccl.so.2")  # the package has no unversioned name
    return {
        "CUDA_HOME": cuda,
        "HOROVOD_CUDA_HOME": cuda,
        "HOROVOD_BUILD_CUDA_CC_LIST": CAPABILITIES,
        "HOROVOD_GPU_OPERATIONS": "NCCL",
        "HOROVOD_NCCL_LINK": "SHARED",
        "HOROVOD_NCCL_INCLUDE": str(nccl / "include"),
        "HOROVOD_NCCL_LIB": str(work),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m msds_training.build_horovod", description=__doc__)
    parser.add_argument("kind", nargs="?", choices=["cpu", "nccl"], default="cpu")
    kind = parser.parse_args().kind
    if not find_spec("torch"):
        sys.exit("Install torch first: pip install 'msds-spark[train]'")
    with tempfile.TemporaryDirectory() as work:
        try:
            build(kind, Path(work))
        except subprocess.CalledProcessError:
            sys.exit("Horovod could not be built; the cause is above")


if __name__ == "__main__":
    main()
