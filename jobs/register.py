"""`msds register`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["register", *sys.argv[1:]]))
