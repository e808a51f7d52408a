"""`msds predict`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["predict", *sys.argv[1:]]))
