"""Loading MeSH, the Semantic Network, known pairs and the user's terms. They are small, so this needs no Spark."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.errors import UserError
from msds_spark.lake.concepts import apply_user_terms, replace_vocabulary
from msds_spark.lake.vocabulary import semnet_relations, vocabulary_name
from msds_spark.sources import mesh, pairs, terms
from msds_spark.sources.files import find_files
from msds_spark.sources.semnet import read_semnet
from msds_spark.stages.job import Job
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import (
    ALIASES,
    ANCESTORS,
    CONCEPTS,
    KNOWN_PAIRS,
    REJECTS,
    RELATIONS,
    SEMNET,
    TERMS,
    USER_TERMS,
    USER_VOCABULARY,
)
from msds_spark.vocabulary.mesh import Mesh
from msds_spark.vocabulary.namespaces import check_namespace


def load_mesh(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load mesh", writes=[CONCEPTS, TERMS, ANCESTORS]) as run:
        vocabulary = Mesh(job.lake.read(CONCEPTS, vocabulary="mesh"), job.lake.read(TERMS, vocabulary="mesh"))
        files = find_files(paths, mesh.SUFFIXES)
        if not sum(vocabulary.add(path.name, mesh.read_mesh(path)) for path in files):
            raise UserError(f"{files[0]}: there are no MeSH descriptors or supplementary concepts in it")
        concepts, names = vocabulary.concepts(), vocabulary.terms()
        job.lake.replace(TERMS, names, vocabulary="mesh")
        replace_vocabulary(job.lake, concepts, "mesh")
        run.counts = {
            "concepts": len(concepts),
            "concepts_with_derived_types": concepts["types_file"].null_count,
            "terms": len(names),
        }


def load_semnet(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load semnet", writes=[SEMNET]) as run:
        links = read_semnet(paths)
        job.lake.replace(SEMNET, SEMNET.arrow(links))
        run.counts = {"type_pairs": len(links)}


def load_pairs(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load pairs", writes=[KNOWN_PAIRS]) as run:
        unnamed = "treats" if job.config.relation == "all" else job.config.relation
        relations = sorted({*RELATIONS, unnamed, *semnet_relations(job.lake)})
        own_ids = set(job.lake.read(USER_TERMS, ["concept_id"])["concept_id"].to_pylist())
        found_files = find_files(paths, pairs.SUFFIXES)
        files = [pairs.read_pairs(path, relations, unnamed, own_ids) for path in found_files]
        known = [pair for found, _ in files for pair in found]
        rejects = [reject for _, found in files for reject in found]
        if vocabulary_name(job.lake) == "mesh":
            check_namespace(KNOWN_PAIRS.arrow(known))
        job.lake.add_missing(REJECTS, rejects)
        job.lake.add_missing(KNOWN_PAIRS, known)
        run.counts = {"known_pairs": len(known), "rejected": len(rejects)}


def load_terms(job: Job, paths: Sequence[str]) -> None:
    """A file replaces the rows that came from a file of its name."""
    lake = job.lake
    with job.stage("load terms", writes=[USER_TERMS, CONCEPTS, TERMS]) as run:
        type_ids = {
            link[f"{role}_{name}"].lower(): link[f"{role}_type"]
            for link in lake.read(SEMNET).to_pylist()
            for role in ROLES
            for name in ("name", "abbreviation")
        }
        files = [terms.read_terms(path, type_ids) for path in find_files(paths, terms.SUFFIXES)]
        rows = [row for found, _ in files for row in found]
        rejects = [reject for _, found in files for reject in found]
        kept = lake.read(USER_TERMS).filter(~pc.field("file").isin(list({row.file for row in rows})))
        lake.add_missing(REJECTS, rejects)
        lake.replace(USER_TERMS, pa.concat_tables([kept, USER_TERMS.arrow(rows)]))
        apply_user_terms(lake)
        new = lake.read(CONCEPTS, ["semantic_types"], vocabulary=USER_VOCABULARY)["semantic_types"].to_pylist()
        run.counts = {
            "terms": len(rows),
            "rejected": len(rejects),
            "concepts_that_the_vocabulary_lacks": len(new),
            "of_those_with_no_type_and_so_in_no_pair": new.count([]),
        }
        if marked := pa.array({row.concept_id for row in rows if row.is_generic is not None}, pa.string()):
            ids = lake.read(CONCEPTS, ["concept_id"])["concept_id"], lake.read(ALIASES, ["alias_id"])["alias_id"]
            found = pc.is_in(marked, pa.chunked_array([*ids[0].chunks, *ids[1].chunks], pa.string()))
            run.counts |= {"ids_marked": len(marked), "ids_marked_in_the_vocabulary": found.true_count}
