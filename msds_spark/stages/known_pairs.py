"""Known pairs, in the form that labelling uses."""

from msds_spark.arrays import Ints
from msds_spark.errors import UserError
from msds_spark.lake.triples import distinct_pairs, numbered
from msds_spark.stages.job import Job
from msds_spark.supervise.ids import ConceptIds


def read_known_pairs(job: Job, relation: str, ids: ConceptIds) -> tuple[Ints, dict[str, int]]:
    """Reduce one relation's pairs to a sorted array for the workers, in the vocabulary's numbers, and count them."""
    stated = distinct_pairs(job.tables, relation)
    pairs, found = numbered(stated, ids)
    if len(stated) and not found:
        raise UserError(f"{job.lake.root}: none of its known pairs of {relation} has both concepts in its vocabulary")
    return pairs, {"known_pairs": len(stated), "known_pairs_in_the_vocabulary": found}
