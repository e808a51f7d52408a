#!/usr/bin/env bash
# spark-submit.sh [SPARK-SUBMIT OPTIONS] JOB [THE JOB'S OPTIONS], from any folder.
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
python=${MSDS_PYTHON:-}
[ -n "$python" ] || [ -n "${VIRTUAL_ENV:-}" ] || [ ! -x "$root/.venv/bin/python" ] || python=$root/.venv/bin/python
PYTHONPATH=$root:$root/training${PYTHONPATH:+:$PYTHONPATH} exec "${python:-python3}" -P -m msds_spark.spark.submit "$@"
