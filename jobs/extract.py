"""`msds extract`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["extract", *sys.argv[1:]]))
