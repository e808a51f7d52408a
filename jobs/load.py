"""`msds load`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["load", *sys.argv[1:]]))
