"""`msds align`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["align", *sys.argv[1:]]))
