"""Loading the UMLS Metathesaurus and SemMedDB."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction

from msds_spark.arrays import Ints, to_numpy
from msds_spark.errors import UserError
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import ALIASES, CONCEPTS, PREDICATIONS, REJECTS, TERMS, Reject
from msds_spark.sources import semmeddb
from msds_spark.sources.files import find_files
from msds_spark.sources.umls import find_rrf, read_rrf
from msds_spark.stages.job import Job
from msds_spark.vocabulary import umls
from msds_spark.vocabulary.namespaces import refuse_cuis


def load_umls(job: Job, paths: Sequence[str]) -> None:
    """A release replaces the one before. Its files cannot be split, so the driver reads them."""
    with job.stage("load umls", writes=[CONCEPTS, TERMS, ALIASES]) as run:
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
        job.lake.replace(CONCEPTS, built.concepts, vocabulary="umls")
        run.counts = {
            "concepts": len(built.concepts),
            "concepts_without_a_type": untyped,
            "concepts_of_a_mesh_descriptor": len(built.concepts) - built.concepts["descriptor_id"].null_count,
            "terms": len(built.terms),
            "retired_cuis_mapped_forward": len(built.aliases.filter(pc.utf8_length(pc.field("alias_id")) == 8)),
        }


def load_semmeddb(job: Job, paths: Sequence[str]) -> None:
    """A file replaces the rows that came from a file of its name."""
    lake = job.lake
    with job.stage("load semmeddb", writes=[PREDICATIONS]) as run, lake.new_parts(PREDICATIONS) as parts:
        files = find_files(paths, semmeddb.SUFFIXES)
        if all(path.name.startswith("semmedVER") for path in files):  # NLM's folder holds its other tables too
            files = [path for path in files if "_PREDICATION." in path.name] or files
        if lake.vocabulary() == "mesh":
            refuse_cuis(files[0].name)
        results = job.file_tasks(files).flatMap(iter).map(lambda path: _read(path, parts)).collect()
        rejects = [Reject(read.file, at, "the row is corrupt") for read in results for at in read.corrupt.tolist()]
        lake.add_missing(REJECTS, rejects)
        marks = {read.file: read.checksum for read in results}
        if any(lake.mark(PREDICATIONS, file) != checksum for file, checksum in marks.items()):
            job.commit(parts, [action for read in results for action in read.added], _from_files(job, files), marks)
        run.counts = {"predications": sum(read.rows for read in results), "rejected": len(rejects)}


class _Read(NamedTuple):
    file: str
    added: list[AddAction]
    rows: int
    corrupt: Ints
    checksum: int


def _read(path: Path, parts: Parts) -> _Read:
    writer, count, corrupt, checksum = parts.writer(), 0, [], 0
    for block in semmeddb.read_predications(path):
        for batch in block.rows.to_batches():
            writer.write(batch.append_column("file", pa.repeat(path.name, len(batch))))
        count, checksum = count + len(block.rows), hash((checksum, block.checksum))
        corrupt.append(block.corrupt)
    return _Read(path.name, writer.close(), count, np.concatenate(corrupt), checksum)


def _from_files(job: Job, files: list[Path]) -> dict[str, Ints | range]:
    names = pa.array([path.name for path in files])

    def rows_in(piece: Piece) -> tuple[str, Ints | range]:
        found = np.concatenate([to_numpy(pc.is_in(batch["file"], names)) for batch in piece.batches(["file"], 1 << 20)])
        return piece.name, piece.rows if found.all() else np.flatnonzero(found)

    pieces = job.lake.pieces(PREDICATIONS)
    found = job.spark.sparkContext.parallelize(pieces).map(rows_in).collect() if pieces else []
    return {name: rows for name, rows in found if len(rows)}
