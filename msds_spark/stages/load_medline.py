"""Loading PubMed files. All are read before any is committed, so a damaged one leaves the tables as they were."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deltalake.transaction import AddAction
from pyspark.sql import functions as F

from msds_spark.arrays import Ints
from msds_spark.errors import UserError
from msds_spark.lake.parts import Parts
from msds_spark.lake.tables import ARTICLES, REJECTS, TOMBSTONES
from msds_spark.sources import pubmed
from msds_spark.sources.files import find_files
from msds_spark.stages.documents import contested
from msds_spark.stages.frames import placed_rows, rows_by_part
from msds_spark.stages.job import Job
from msds_spark.stages.parse_medline import MedlineParser, Parsed
from msds_spark.stages.revisions import KEYS, superseded
from msds_spark.supervise.recipe import load_recipe


def load_medline(job: Job, paths: Sequence[str]) -> None:
    lake = job.lake
    with (
        job.stage("load medline", writes=[ARTICLES, TOMBSTONES]) as run,
        lake.new_parts(ARTICLES) as articles,
        lake.new_parts(TOMBSTONES) as tombstones,
    ):
        files = find_files(paths, pubmed.SUFFIXES)
        results = _parse(job, files, articles, tombstones)
        counts = sum((result.counts for result in results), Counter[str]())
        rejects = [reject for result in results for reject in result.rejects]
        if not any(counts.values()):
            cause = f"{rejects[0].file}: {rejects[0].reason}" if rejects else f"{files[0]}: it has no citations"
            raise UserError(cause)

        added = {
            articles: [action for result in results for action in result.articles],
            tombstones: [action for result in results for action in result.tombstones],
        }
        losers = _losers(job, added)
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


def _parse(job: Job, files: list[Path], articles: Parts, tombstones: Parts) -> list[Parsed]:
    config = job.config
    recipe = load_recipe(config.recipe, config.relation) if config.only_needed else None
    return job.file_tasks(files).map(MedlineParser(articles, tombstones, recipe, config.skip_damaged)).collect()


def _losers(job: Job, added: dict[Parts, list[AddAction]]) -> dict[Parts, dict[str, Ints]]:
    """For articles and for tombstones, the rows that lose, among the stored and the added."""
    rivals = contested(
        job, [piece for parts, new in added.items() for piece in job.lake.pieces(parts.table) + parts.pieces(new)]
    )
    own = {parts: [piece for piece in rivals if piece.folder == parts.folder] for parts in added}
    losers = {}
    if rivals:
        articles, tombstones = (placed_rows(job, parts.table, pieces, KEYS) for parts, pieces in own.items())
        is_new = F.col("part").rlike("|".join(parts.prefix for parts in added))
        losers = rows_by_part(superseded(articles.unionByName(tombstones, allowMissingColumns=True), is_new))
    return {
        parts: {piece.name: losers[piece.name] for piece in pieces if piece.name in losers}
        for parts, pieces in own.items()
    }
