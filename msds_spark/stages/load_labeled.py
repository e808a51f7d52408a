"""Loading a set that people have labelled."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.errors import UserError, withholding_text
from msds_spark.sources.labeled import READERS
from msds_spark.sources.labeled.pair import NO_RELATION, LabeledPair
from msds_spark.sources.labeled.pubtator import read_documents
from msds_spark.stages.job import Job
from msds_spark.tables import LABELED, LABELED_DOCUMENTS, LABELED_MENTIONS, REJECTS, Reject


def load_labeled(job: Job, paths: Sequence[str], name: str, file_format: str) -> None:
    """The splits that these files have replace the set's earlier ones."""
    is_clinical = job.config.clinical or file_format == "i2b2"
    kind = LABELED_DOCUMENTS if file_format == "pubtator" else LABELED
    table = kind.clinical if is_clinical else kind
    tables = [table] + [LABELED_MENTIONS] * (table == LABELED_DOCUMENTS)
    with job.stage(f"load labeled {name}", writes=tables) as run, withholding_text(is_clinical):
        for other in LABELED, LABELED.clinical, LABELED_DOCUMENTS, LABELED_DOCUMENTS.clinical, LABELED_MENTIONS:
            if other not in tables and {"name": name} in job.lake.partitions(other):
                raise UserError(
                    f"{job.lake.root}/{other.name}: it already has a set named {name}; choose another --name"
                )
        loaded, run.counts = (
            _documents(paths, name) if file_format == "pubtator" else _pairs(job, paths, name, file_format)
        )
        if not any(loaded[: len(tables)]):
            raise UserError(f"{paths[0]}: it has no relations, and a clinical set's mentions are not learned from")
        is_replaced = pc.field("split").isin({split for rows in loaded for split in rows["split"].to_pylist()})
        for one, rows in zip(tables, loaded, strict=False):
            job.lake.replace(
                one, pa.concat_tables([job.lake.read(one, name=name).filter(~is_replaced), rows]), name=name
            )


def _pairs(job: Job, paths: Sequence[str], name: str, file_format: str) -> tuple[list[pa.Table], dict[str, int]]:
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
    job.lake.add_missing(REJECTS, rejects)

    counts, positives = {"rejected": len(rejects)}, Counter(pair.split for pair in pairs if pair.label)
    for split, count in Counter(pair.split for pair in pairs).items():
        counts |= {f"{split}_pairs": count, f"{split}_pairs_with_a_relation": positives[split]}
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
    return [LABELED.arrow(rows)], counts


def _documents(paths: Sequence[str], name: str) -> tuple[list[pa.Table], dict[str, int]]:
    """Of an abstract that two files of one split have, the labels that cover more are kept."""
    documents = sorted(read_documents(paths), key=lambda one: (len(one.covers), len(one.kinds)))
    distinct, counts = {(one.split, one.doc_id): one for one in documents}.values(), Counter[str]()
    for one in distinct:
        sizes = {"abstracts": 1, "mentions": len(one.mentions), "relations": len(one.relations)}
        counts.update({f"{one.split}_{what}": size for what, size in sizes.items()})
    relations = [(*one[:3], one.relations, one.covers, one.split, name) for one in distinct if one.covers]
    mentions = [(*one[:3], one.mentions, one.kinds, one.split, name) for one in distinct]
    return [LABELED_DOCUMENTS.arrow(relations), LABELED_MENTIONS.arrow(mentions)], dict(counts)
