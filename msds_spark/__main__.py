import sys

from msds_spark.cli import main

sys.exit(main())
