"""Bringing a lake of an earlier format up to this one. Reading one needs none of this."""

from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.folder import FORMAT_VERSION
from msds_spark.lake.slices import record, stored_slices
from msds_spark.lake.tables import TABLES
from msds_spark.lake.writer import Lake

FIRST_FORMAT_WITH_LEDGER = 2


def migrate(lake: Lake) -> None:
    """New columns may be null. The stamp comes last, so a killed run does it again."""
    if lake.format < FORMAT_VERSION:
        for table in TABLES:
            lake.add_missing_columns(table)
        if lake.format < FIRST_FORMAT_WITH_LEDGER:
            for corpus in CORPORA:
                for target in stored_slices(lake, corpus):
                    record(lake, target)
        lake.folder.stamp()
