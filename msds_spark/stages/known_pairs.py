"""Known pairs, from tables of pairs and from SemMedDB."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import Ints, expand
from msds_spark.errors import UserError
from msds_spark.stages.job import Job
from msds_spark.supervise.ids import ConceptIds
from msds_spark.supervise.knowledge import ROLES, pack
from msds_spark.tables import KNOWN_PAIRS, PREDICATIONS

TRIPLE = ["subject_id", "relation", "object_id"]


def known_triples(job: Job) -> DataFrame:
    """Select each known (subject, relation, object), with the ids that its source gives. Some are repeated."""
    # SemRep marks what it inferred as TREATS(INFER) or TREATS(SPEC), and what was denied as NEG_TREATS.
    stated = job.tables.read(PREDICATIONS).withColumn("relation", F.lower(F.substring_index("predicate", "(", 1)))
    for role in ROLES:
        is_cui = F.col(f"{role}_id").startswith("C")  # The other ids are NCBI Gene's.
        stated = stated.withColumn(f"{role}_id", F.explode(f"{role}_ids")).filter(is_cui)
    return job.tables.read(KNOWN_PAIRS).select(TRIPLE).union(stated.select(TRIPLE))


def read_known_pairs(job: Job, relation: str, ids: ConceptIds) -> tuple[Ints, dict[str, int]]:
    """Reduce one relation's pairs to a sorted array for the workers, in the vocabulary's numbers, and count them."""
    triples = known_triples(job).filter(F.col("relation") == relation)
    stated: pa.Table = triples.select("subject_id", "object_id").distinct().toArrow()
    (row, subject), (object_row, object_) = (ids.every(stated[f"{role}_id"].combine_chunks()) for role in ROLES)
    left, right = expand(np.searchsorted(object_row, row), np.searchsorted(object_row, row, "right"))
    if len(stated) and not len(left):
        raise UserError(f"{job.lake.root}: none of its known pairs of {relation} has both concepts in its vocabulary")
    counts = {"known_pairs": len(stated), "known_pairs_in_the_vocabulary": len(np.unique(row[left]))}
    return np.unique(pack(subject[left], object_[right])), counts
