"""Loading MeSH, the Semantic Network and known pairs. They are small, so this needs no Spark."""

from collections.abc import Sequence

from msds_spark.errors import UserError
from msds_spark.lake.vocabulary import semnet_relations, vocabulary_name
from msds_spark.sources import mesh, pairs
from msds_spark.sources.files import find_files
from msds_spark.sources.semnet import read_semnet
from msds_spark.stages.job import Job
from msds_spark.tables import CONCEPTS, KNOWN_PAIRS, REJECTS, SEMNET, TERMS
from msds_spark.vocabulary.mesh import Mesh
from msds_spark.vocabulary.namespaces import check_namespace

RELATIONS = ("treats", "prevents", "causes", "diagnoses")


def load_mesh(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load mesh", writes=[CONCEPTS, TERMS]) as run:
        vocabulary = Mesh(job.lake.read(CONCEPTS, vocabulary="mesh"), job.lake.read(TERMS, vocabulary="mesh"))
        files = find_files(paths, mesh.SUFFIXES)
        if not sum(vocabulary.add(path.name, mesh.read_mesh(path)) for path in files):
            raise UserError(f"{files[0]}: there are no MeSH descriptors or supplementary concepts in it")
        concepts, terms = vocabulary.concepts(), vocabulary.terms()
        job.lake.replace(TERMS, terms, vocabulary="mesh")
        job.lake.replace(CONCEPTS, concepts, vocabulary="mesh")
        run.counts = {
            "concepts": len(concepts),
            "concepts_with_derived_types": concepts["types_file"].null_count,
            "terms": len(terms),
        }


def load_semnet(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load semnet", writes=[SEMNET]) as run:
        links = read_semnet(paths)
        job.lake.replace(SEMNET, SEMNET.arrow(links))
        run.counts = {"type_pairs": len(links)}


def load_pairs(job: Job, paths: Sequence[str]) -> None:
    with job.stage("load pairs", writes=[KNOWN_PAIRS]) as run:
        relations = sorted({*RELATIONS, job.config.relation, *semnet_relations(job.lake)})
        files = [pairs.read_pairs(path, relations, job.config.relation) for path in find_files(paths, pairs.SUFFIXES)]
        known = [pair for found, _ in files for pair in found]
        rejects = [reject for _, found in files for reject in found]
        if vocabulary_name(job.lake) == "mesh":
            check_namespace(KNOWN_PAIRS.arrow(known))
        job.lake.add_missing(REJECTS, rejects)
        job.lake.add_missing(KNOWN_PAIRS, known)
        run.counts = {"known_pairs": len(known), "rejected": len(rejects)}
