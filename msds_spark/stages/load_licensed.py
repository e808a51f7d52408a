"""Loading the UMLS Metathesaurus and SemMedDB."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from msds_spark.arrays import to_numpy
from msds_spark.errors import UserError
from msds_spark.lake.concepts import replace_vocabulary
from msds_spark.lake.vocabulary import vocabulary_name
from msds_spark.sources import semmeddb
from msds_spark.sources.files import find_files
from msds_spark.sources.umls import find_rrf, read_rrf
from msds_spark.spark.dataframes import cached
from msds_spark.stages.input_files import read_files
from msds_spark.stages.job import Job
from msds_spark.tables import ALIASES, ANCESTORS, CONCEPTS, PREDICATIONS, REJECTS, TERMS, Reject
from msds_spark.vocabulary import umls
from msds_spark.vocabulary.namespaces import refuse_cuis

PARSED = pa.schema([*PREDICATIONS.subset(*PREDICATIONS.columns), ("corrupt_at", pa.int64())])


def load_umls(job: Job, paths: Sequence[str]) -> None:
    """A release replaces the one before. Its files cannot be split, so the driver reads them."""
    with job.stage("load umls", writes=[CONCEPTS, TERMS, ALIASES, ANCESTORS]) as run:
        files, config = find_rrf(paths), job.config.umls_filter

        def whole(name: str, *columns: str) -> pa.Table:
            empty = pa.schema(dict.fromkeys(columns, pa.string())).empty_table()
            return pa.concat_tables([empty, *read_rrf(name, files[name], columns)])

        atoms = read_rrf("MRCONSO", files["MRCONSO"], umls.ATOM_COLUMNS)
        wanted = umls.wanted_atoms(config.sources, config.languages, config.suppressed)
        names = files["MRCONSO"][0].name, files["MRSTY"][0].name
        built = umls.build(atoms, wanted, whole("MRSTY", "CUI", "TUI"), whole("MRCUI", "CUI1", "REL", "CUI2"), names)
        if not len(built.terms):
            raise UserError(
                f"{files['MRCONSO'][0]}: no name in it passes the filters on source, language and suppression"
            )
        untyped = int((to_numpy(pc.list_value_length(built.concepts["semantic_types"])) == 0).sum())
        if untyped > len(built.concepts) / 2:
            raise UserError(
                f"{files['MRSTY'][0]}: it has no type for most concepts: it is truncated or from another release"
            )

        job.lake.replace(ALIASES, built.aliases)
        job.lake.replace(TERMS, built.terms, vocabulary="umls")
        replace_vocabulary(job.lake, built.concepts, "umls")
        run.counts = {
            "concepts": len(built.concepts),
            "concepts_without_a_type": untyped,
            "concepts_of_a_mesh_descriptor": len(built.concepts) - built.concepts["descriptor_id"].null_count,
            "terms": len(built.terms),
            "retired_cuis_mapped_forward": len(built.aliases.filter(pc.utf8_length(pc.field("alias_id")) == 8)),
        }


def load_semmeddb(job: Job, paths: Sequence[str]) -> None:
    """A file replaces the rows that came from a file of its name."""
    with job.stage("load semmeddb", writes=[PREDICATIONS]) as run:
        files = find_files(paths, semmeddb.SUFFIXES)
        if all(path.name.startswith("semmedVER") for path in files):  # NLM's folder holds its other tables too
            files = [path for path in files if "_PREDICATION." in path.name] or files
        if vocabulary_name(job.lake) == "mesh":
            refuse_cuis(files[0].name)
        with cached(read_files(job, files, _read_predications, PARSED)) as parsed:
            outcomes = parsed.groupBy("file", "corrupt_at").count().collect()
            rejects = [Reject(file, at, "the row is corrupt") for file, at, _ in outcomes if at]
            job.lake.add_missing(REJECTS, rejects)
            for name in sorted({path.name for path in files}):
                rows = parsed.filter((F.col("file") == name) & F.col("corrupt_at").isNull())
                job.tables.overwrite_if_changed(PREDICATIONS, rows, file=name)
        run.counts = {"predications": sum(count for _, at, count in outcomes if not at), "rejected": len(rejects)}


def _read_predications(_: int, path: Path) -> Iterator[pa.RecordBatch]:
    for block in semmeddb.read_predications(path):
        for batch in (*block.rows.to_batches(), pa.record_batch({"corrupt_at": block.corrupt})):
            yield batch.append_column("file", pa.repeat(path.name, len(batch)))
