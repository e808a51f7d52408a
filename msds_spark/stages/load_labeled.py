"""Loading a set that people have labelled."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.errors import UserError, withholding_text
from msds_spark.sources.labeled import READERS
from msds_spark.sources.labeled.pair import NO_RELATION, LabeledPair
from msds_spark.stages.job import Job
from msds_spark.tables import LABELED, REJECTS, Reject


def load_labeled(job: Job, paths: Sequence[str], name: str, file_format: str) -> None:
    """The splits that these files have replace the set's earlier ones."""
    is_clinical = job.config.clinical or file_format == "i2b2"
    table, other = (LABELED.clinical, LABELED) if is_clinical else (LABELED, LABELED.clinical)
    with job.stage(f"load labeled {name}", writes=[table]) as run, withholding_text(is_clinical):
        if {"name": name} in job.lake.partitions(other):
            raise UserError(f"{job.lake.root}/{other.name}: it already has a set named {name}; choose another --name")
        records = list(READERS[file_format](paths))
        pairs = [record for record in records if isinstance(record, LabeledPair)]
        rejects = [record for record in records if isinstance(record, Reject)]
        if not pairs:
            cause = f": {rejects[0].file}, line {rejects[0].position}: {rejects[0].reason}" if rejects else ""
            raise UserError(f"{paths[0]}: there are no labelled pairs in {file_format} format{cause}")
        if len(asked := {pair.relation for pair in pairs if not pair.label} - {NO_RELATION}) > 1:
            raise UserError(
                f"{paths[0]}: it has yes-or-no labels for {' and '.join(sorted(asked))}; give each its own --name"
            )

        rows = [
            (
                p.doc_id,
                p.sentence,
                *p.subject,
                *p.object,
                p.relation,
                p.label,
                p.distant_label,
                p.split,
                name,
                p.graded_label,
            )
            for p in pairs
        ]
        splits = Counter(pair.split for pair in pairs)
        kept = job.lake.read(table, name=name).filter(~pc.field("split").isin(list(splits)))
        job.lake.add_missing(REJECTS, rejects)
        job.lake.replace(table, pa.concat_tables([kept, table.arrow(rows)]), name=name)
        positives = Counter(pair.split for pair in pairs if pair.label)
        run.counts = {"rejected": len(rejects)}
        for split, count in splits.items():
            run.counts |= {f"{split}_pairs": count, f"{split}_pairs_with_a_relation": positives[split]}
