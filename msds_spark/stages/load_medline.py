"""Loading PubMed files. All are read before any is committed, so a damaged one leaves the tables as they were."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from deltalake.transaction import AddAction
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from msds_spark.arrays import Ints
from msds_spark.errors import UserError
from msds_spark.lake.parts import Parts
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import ARTICLES, REJECTS, TOMBSTONES
from msds_spark.sources import pubmed
from msds_spark.sources.files import find_files
from msds_spark.spark.tasks import map_tasks
from msds_spark.stages.documents import contested
from msds_spark.stages.frames import placed_rows, rows_by_part
from msds_spark.stages.job import Job
from msds_spark.stages.parse_medline import MedlineParser
from msds_spark.stages.revisions import KEYS, superseded
from msds_spark.supervise.indexing import is_read
from msds_spark.supervise.recipe import Recipe, load_recipe

NEEDED = pa.schema({"part": pa.string(), "row": pa.int64(), "is_needed": pa.bool_()})


def load_medline(job: Job, paths: Sequence[str]) -> None:
    lake, config = job.lake, job.config
    with (
        job.stage("load medline", writes=[ARTICLES, TOMBSTONES]) as run,
        lake.new_parts(ARTICLES) as articles,
        lake.new_parts(TOMBSTONES) as tombstones,
    ):
        files = find_files(paths, pubmed.SUFFIXES)
        only_for = load_recipe(config.recipe, config.relation) if config.only_needed else None
        results = (
            job.file_tasks(files).map(MedlineParser(articles, tombstones, only_for, config.skip_damaged)).collect()
        )
        counts = sum((result.counts for result in results), Counter[str]())
        rejects = [reject for result in results for reject in result.rejects]
        if not any(counts.values()):
            cause = f"{rejects[0].file}: {rejects[0].reason}" if rejects else f"{files[0]}: it has no citations"
            raise UserError(cause)

        added = {
            articles: [action for result in results for action in result.articles],
            tombstones: [action for result in results for action in result.tombstones],
        }
        losers = _losers(job, added, only_for)
        lake.add_missing(REJECTS, rejects)
        # Tombstones go first, and old ones stay: if the run is killed in between, the next load sees who lost.
        new_tombstones = {part: rows for part, rows in losers[tombstones].items() if part.startswith(tombstones.prefix)}
        job.commit(tombstones, added[tombstones], new_tombstones)
        job.commit(articles, added[articles], losers[articles])

        repeats = sum(len(rows) for part, rows in losers[articles].items() if part.startswith(articles.prefix))
        run.counts = {
            "files": len(files),
            "records": sum(counts.values()) + len(rejects),
            "rejected": len(rejects),
            "deletions": counts["deleted"],
            "not_needed": counts["not_needed"],
            "repeated_or_superseded": repeats,
            "citations_loaded": counts["citations"] - repeats,
            "earlier_citations_replaced_or_deleted": sum(map(len, losers[articles].values())) - repeats,
        }


def _losers(job: Job, added: dict[Parts, list[AddAction]], only_for: Recipe | None) -> dict[Parts, dict[str, Ints]]:
    """For articles and for tombstones, the rows that lose, among the stored and the added."""
    rivals = contested(
        job, [piece for parts, new in added.items() for piece in job.lake.pieces(parts.table) + parts.pieces(new)]
    )
    own = {parts: [piece for piece in rivals if piece.folder == parts.folder] for parts in added}
    losers = {}
    if rivals:
        articles, tombstones = (placed_rows(job, parts.table, pieces, KEYS) for parts, pieces in own.items())
        records = articles.unionByName(tombstones, allowMissingColumns=True)
        is_needed = F.lit(False)
        if only_for:
            needed = _needed(
                job, [piece for piece in rivals if piece.folder == job.lake.folder / ARTICLES.name], only_for
            )
            records, is_needed = records.join(needed, ["part", "row"], "left"), F.col("is_needed")
        losers = rows_by_part(
            superseded(records, F.col("part").rlike("|".join(parts.prefix for parts in added)), is_needed)
        )
    return {
        parts: {piece.name: losers[piece.name] for piece in pieces if piece.name in losers}
        for parts, pieces in own.items()
    }


def _needed(job: Job, articles: list[Piece], recipe: Recipe) -> DataFrame:
    """Whether the recipe reads each article, by `part` and `row`."""

    def of_piece(piece: Piece) -> Iterator[pa.RecordBatch]:
        flags = [is_read(batch, recipe) for batch in piece.batches(["doc_id", "headings"], 20_000)]
        yield pa.record_batch([pa.repeat(piece.name, len(piece)), piece.numbers(), np.concatenate(flags)], NEEDED)

    return map_tasks(job.spark, job.shares(articles), of_piece, NEEDED)
