#!/usr/bin/env bash
# Build Horovod for the torch that is installed: build-horovod.sh [cpu|nccl]
PYTHONPATH=$(dirname "$0")${PYTHONPATH:+:$PYTHONPATH} exec "${PYTHON:-python3}" -m msds_training.build_horovod "$@"
