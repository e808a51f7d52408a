"""The pairs that are known to be related, from tables of pairs and from SemMedDB, in the vocabulary's own ids."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import Broadcast, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import expand
from msds_spark.lake.tables import KNOWN_PAIRS, PREDICATIONS
from msds_spark.spark.tasks import Tally
from msds_spark.stages.job import Job
from msds_spark.supervise.knowledge import ROLES, Knowledge

IDS = [f"{role}_id" for role in ROLES]


class KnownPairs(NamedTuple):
    pairs: DataFrame
    counts: Tally
    """Filled in once `pairs` has been read."""


def known_pairs(job: Job, knowledge: Broadcast[Knowledge]) -> KnownPairs:
    relation = job.config.relation
    pairs = job.frames.read(KNOWN_PAIRS).filter(F.col("relation") == relation).select(*IDS)
    if job.lake.has(PREDICATIONS):
        # SemRep marks what it inferred as TREATS(INFER) or TREATS(SPEC), and what was denied as NEG_TREATS.
        stated = job.frames.read(PREDICATIONS).filter(F.substring_index("predicate", "(", 1) == relation.upper())
        for role in ROLES:
            stated = stated.withColumn(f"{role}_id", F.explode(f"{role}_ids")).filter(
                F.col(f"{role}_id").startswith("C")
            )
        pairs = pairs.union(stated.select(*IDS))
    tally = Tally(job.spark)

    def resolve(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        ids, counts, task = knowledge.value.ids, Counter[str](), TaskContext.get()
        for batch in batches:
            (row, subject), (object_row, object_) = (ids.every(batch[column]) for column in IDS)
            left, right = expand(np.searchsorted(object_row, row), np.searchsorted(object_row, row, "right"))
            counts.update(known_pairs=len(batch), known_pairs_in_the_vocabulary=len(np.unique(row[left])))
            yield pa.record_batch([ids.ids.take(subject[left]), ids.ids.take(object_[right])], IDS)
        tally.report(task and task.partitionId(), counts)

    return KnownPairs(
        pairs.distinct().mapInArrow(resolve, "subject_id string, object_id string").distinct().localCheckpoint(), tally
    )
