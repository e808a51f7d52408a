#!/usr/bin/env bash
# Build Horovod for the torch that is installed: build-horovod.sh [cpu|nccl]
# It needs g++, make and CMake; for nccl, also the CUDA toolkit that torch was built with, in $CUDA_HOME.
set -euo pipefail
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case "${1:-cpu}" in
  cpu) ;;
  nccl)
    # The NCCL that came with torch has no unversioned library name.
    nccl=$("$python" -c 'import nvidia.nccl as nccl; print(nccl.__path__[0])')
    ln -s "$nccl/lib/libnccl.so.2" "$work/libnccl.so"
    export CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
    export HOROVOD_CUDA_HOME=$CUDA_HOME HOROVOD_BUILD_CUDA_CC_LIST=${HOROVOD_BUILD_CUDA_CC_LIST:-80,90}
    export HOROVOD_GPU_OPERATIONS=NCCL HOROVOD_NCCL_LINK=SHARED HOROVOD_NCCL_INCLUDE=$nccl/include HOROVOD_NCCL_LIB=$work
    ;;
  *) echo "usage: $0 [cpu|nccl]" >&2; exit 2 ;;
esac
"$python" -c 'import torch' 2>/dev/null || { echo "Install torch first: pip install '.[train]'" >&2; exit 1; }

# Horovod's build insists on C++14, and torch's headers need more. The last -std wins.
cat > "$work/c++" <<END
#!/bin/sh
case " \$* " in *" -std=c++14 "*) set -- "\$@" -std=c++20 -O2 -g0 -w ;; esac
exec ${CXX:-g++} "\$@"
END
chmod +x "$work/c++"

"$python" -m pip install --quiet setuptools wheel packaging cloudpickle psutil cffi
CXX=$work/c++ MAKEFLAGS=${MAKEFLAGS:--j$(getconf _NPROCESSORS_ONLN)} CMAKE_POLICY_VERSION_MINIMUM=3.5 \
  HOROVOD_WITH_PYTORCH=1 HOROVOD_WITH_GLOO=1 HOROVOD_WITHOUT_MPI=1 HOROVOD_WITHOUT_TENSORFLOW=1 HOROVOD_WITHOUT_MXNET=1 \
  "$python" -m pip install --no-build-isolation --no-deps --no-cache-dir --force-reinstall horovod==0.28.1
"$python" -c 'import horovod.torch as hvd; hvd.init(); print("Horovod is ready; NCCL:", bool(hvd.nccl_built()))'
