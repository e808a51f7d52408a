"""Bringing a lake of an earlier format up to this one. Reading one needs none of this."""

from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.folder import FORMAT_VERSION
from msds_spark.lake.slices import record, stored_slices
from msds_spark.lake.tables import TABLES
from msds_spark.lake.writer import Lake


def migrate(lake: Lake) -> None:
    """Format 2 added the ledger, and columns that may be null. The stamp comes last, so a killed run does it again."""
    if lake.format < FORMAT_VERSION:
        for table in TABLES:
            lake.add_missing_columns(table)
        for corpus in CORPORA:
            for target in stored_slices(lake, corpus):
                record(lake, target)
        lake.folder.stamp()
