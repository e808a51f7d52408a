"""`msds update`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["update", *sys.argv[1:]]))
