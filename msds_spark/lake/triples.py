"""Reading known pairs, from tables of pairs and from SemMedDB."""

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from msds_spark.arrays import Ints, expand
from msds_spark.lake.spark_tables import SparkTables
from msds_spark.supervise.ids import ConceptIds
from msds_spark.supervise.knowledge import ROLES, pack
from msds_spark.tables import KNOWN_PAIRS, PREDICATIONS

TRIPLE = ["subject_id", "relation", "object_id"]
PAIR = TRIPLE[::2]


def distinct_pairs(tables: SparkTables, relation: str) -> pa.Table:
    """Read a relation's known pairs, with the ids that their sources give."""
    if not tables.lake.has(PREDICATIONS):
        return tables.lake.read(KNOWN_PAIRS, PAIR, relation=relation).group_by(PAIR).aggregate([])
    # SemRep marks what it inferred as TREATS(INFER) or TREATS(SPEC), and what was denied as NEG_TREATS.
    stated = tables.read(PREDICATIONS).withColumn("relation", F.lower(F.substring_index("predicate", "(", 1)))
    for role in ROLES:
        is_cui = F.col(f"{role}_id").startswith("C")  # The other ids are NCBI Gene's.
        stated = stated.withColumn(f"{role}_id", F.explode(f"{role}_ids")).filter(is_cui)
    triples = tables.read(KNOWN_PAIRS).select(TRIPLE).union(stated.select(TRIPLE))
    return triples.filter(F.col("relation") == relation).select(PAIR).distinct().toArrow()


def numbered(pairs: pa.Table, ids: ConceptIds) -> tuple[Ints, int]:
    """Pack the pairs into a sorted array of the vocabulary's numbers, and count those that it has."""
    (row, subject), (object_row, object_) = (ids.every(pairs[name].combine_chunks()) for name in PAIR)
    left, right = expand(np.searchsorted(object_row, row), np.searchsorted(object_row, row, "right"))
    return np.unique(pack(subject[left], object_[right])), len(np.unique(row[left]))
