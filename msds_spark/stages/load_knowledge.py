"""Loading MeSH, the Semantic Network and known pairs. They are small, so the driver reads them."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import functions as F

from msds_spark.errors import UserError
from msds_spark.lake.store import Lake
from msds_spark.lake.tables import CONCEPTS, KNOWN_PAIRS, REJECTS, SEMNET, TERMS, Table
from msds_spark.sources import mesh, pairs
from msds_spark.sources.files import find_files
from msds_spark.sources.semnet import read_semnet
from msds_spark.stages.job import Job
from msds_spark.supervise import RELATIONS
from msds_spark.vocabulary.mesh import Mesh


def load_mesh(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load mesh", writes=[CONCEPTS, TERMS]) as run:
        stored = [_stored(job.lake, table, vocabulary="mesh") for table in (CONCEPTS, TERMS)]
        vocabulary = Mesh(*stored)
        files = find_files(paths, mesh.SUFFIXES)
        if not sum(vocabulary.add(path.name, mesh.read_mesh(path)) for path in files):
            raise UserError(f"{files[0]}: there are no MeSH descriptors or supplementary concepts in it")
        concepts, terms = vocabulary.concepts(), vocabulary.terms()
        _replace_if_changed(job.lake, TERMS, stored[1], terms, vocabulary="mesh")
        _replace_if_changed(job.lake, CONCEPTS, stored[0], concepts, vocabulary="mesh")
        run.counts = {
            "concepts": len(concepts),
            "concepts_with_derived_types": concepts["types_file"].null_count,
            "terms": len(terms),
        }


def load_semnet(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load semnet", writes=[SEMNET]) as run:
        links = SEMNET.arrow(read_semnet(paths))
        _replace_if_changed(job.lake, SEMNET, _stored(job.lake, SEMNET), links)
        run.counts = {"type_pairs": len(links)}


def load_pairs(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load pairs", writes=[KNOWN_PAIRS]) as run:
        files = [
            pairs.read_pairs(path, RELATIONS, job.config.relation)
            for path in find_files(paths, pairs.SUFFIXES)
        ]
        known = sorted({pair for found, _ in files for pair in found})
        rejects = [reject for _, found in files for reject in found]
        if rejects:
            job.lake.add_missing(REJECTS, job.lake.frame(REJECTS, rejects))
        job.lake.add_missing(KNOWN_PAIRS, job.lake.frame(KNOWN_PAIRS, known))
        run.counts = {"known_pairs": len(known), "rejected": len(rejects)}


def _stored(lake: Lake, table: Table, **partition: str) -> pa.Table:
    if not lake.has(table):
        return table.schema.empty_table()
    rows = lake.read(table)
    for key, value in partition.items():
        rows = rows.filter(F.col(key) == value)
    return rows.toArrow().cast(table.schema)


def _replace_if_changed(lake: Lake, table: Table, old: pa.Table, new: pa.Table, **partition: str) -> None:
    order = [(field.name, "ascending") for field in table.schema if not pa.types.is_nested(field.type)]
    if len(old) != len(new) or not old.sort_by(order).equals(new.sort_by(order)):
        lake.replace(table, lake.frame(table, new), **partition)
