"""`msds annotate`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["annotate", *sys.argv[1:]]))
