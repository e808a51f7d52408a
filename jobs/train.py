"""`msds train`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["train", *sys.argv[1:]]))
