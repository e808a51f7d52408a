"""Annotating the documents whose text, annotator or vocabulary has changed since they last were."""

from collections import Counter
from collections.abc import Mapping, Sequence
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction
from pyspark.sql import functions as F

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.arrays import Ints
from msds_spark.lake.frames import rows_by_part
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import ARTICLES, CONCEPTS, SENTENCES, TERMS
from msds_spark.stages.job import Job
from msds_spark.supervise import recipe_for
from msds_spark.supervise.indexing import has_qualifiers

QUALIFIER_NAMES = ["headings.list.element.qualifiers.list.element.name"]
KEYS = ["doc_id", "text_digest"]


def annotate(job: Job) -> None:
    lake = job.lake
    lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
    lake.require(ARTICLES, "articles", "load medline PATH")
    with job.stage("annotate", reads=[ARTICLES, TERMS], writes=[SENTENCES]) as run, lake.new_parts(SENTENCES) as parts:
        terms = lake.read(TERMS)
        edition = f"builtin/{BuiltinAnnotator.VERSION}/{_fingerprint(terms)}"
        undone, outdated = _compare(job, edition)
        pending = _in_scope(job, undone)
        added, counts = _annotate(job, pending, BuiltinAnnotator(terms), edition, parts) if pending else ([], Counter())
        job.frames.commit_parts(parts, added, outdated)
        run.counts = {name: counts[name] for name in ("documents_annotated", "sentences", "mentions")}
        run.counts["outdated_sentences_removed"] = sum(map(len, outdated.values()))


def _fingerprint(terms: pa.Table) -> str:
    lines = pc.binary_join_element_wise(terms["concept_id"], terms["preferred"].cast(pa.string()), terms["term"], " ")
    return f"{sum(map(crc32, lines.cast(pa.binary()).to_pylist())):x}"


def _compare(job: Job, edition: str) -> tuple[list[Piece], Mapping[str, Ints]]:
    """The documents that have no current sentences, and the sentences that are not current."""
    pieces = job.lake.pieces(ARTICLES)
    if not (stored := job.lake.part_names(SENTENCES)):
        return pieces, {}
    articles = job.frames.read_parts(ARTICLES, job.lake.part_names(ARTICLES))
    sentences = job.frames.read_parts(SENTENCES, stored)
    current = articles.select(*KEYS, F.lit(edition).alias("annotator"))
    outdated = rows_by_part(sentences.join(current, [*KEYS, "annotator"], "anti"))
    firsts = sentences.filter((F.col("sentence_index") == 0) & (F.col("annotator") == edition))
    undone = rows_by_part(articles.join(firsts, KEYS, "anti"))
    return [piece.only(undone[piece.name]) for piece in pieces if piece.name in undone], outdated


def _in_scope(job: Job, pieces: list[Piece]) -> list[Piece]:
    config = job.config
    needed = recipe_for(config.recipe, config.relation).needed_qualifiers if config.scope == "recipe" else ()
    if not needed:
        return pieces

    def narrowed(piece: Piece) -> Piece:
        wanted = [has_qualifiers(batch["headings"], needed) for batch in piece.batches(QUALIFIER_NAMES, 20_000)]
        return piece.only(np.asarray(piece.rows)[np.concatenate(wanted)])

    return [piece for piece in job.tasks(pieces).map(narrowed).collect() if len(piece)]


def _annotate(
    job: Job, pending: list[Piece], annotator: Annotator, edition: str, parts: Parts
) -> tuple[list[AddAction], Counter[str]]:
    shared = job.spark.sparkContext.broadcast(annotator)

    def annotate_share(pieces: Sequence[Piece]) -> tuple[list[AddAction], Counter[str]]:
        writer, counts = parts.writer(), Counter[str]()
        for piece in pieces:
            for batch in piece.batches([*KEYS, "title", "abstract"]):
                rows = annotate_documents(batch.rename_columns({"abstract": "text"}), shared.value)
                for column, value in {"source": "medline", "annotator": edition}.items():
                    rows = rows.append_column(column, pa.repeat(value, len(rows)))
                writer.write(rows)
                counts.update(
                    documents_annotated=len(batch), sentences=len(rows), mentions=len(rows["mentions"].values)
                )
        return writer.close(), counts

    shares = job.shares(pending)
    results = job.spark.sparkContext.parallelize(shares, len(shares)).map(annotate_share).collect()
    shared.unpersist()
    return [action for added, _ in results for action in added], sum((counts for _, counts in results), Counter())
