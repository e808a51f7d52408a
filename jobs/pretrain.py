"""`msds pretrain`, for spark-submit."""

import sys

from msds_spark.cli import main

sys.exit(main(["pretrain", *sys.argv[1:]]))
