"""`msds run`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["run", *sys.argv[1:]]))
