"""Loading clinical notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from deltalake.transaction import AddAction
from isal.isal_zlib import crc32
from pyspark import RDD
from pyspark.sql import DataFrame, Row, Window
from pyspark.sql import functions as F

from msds_spark.arrays import batch_of
from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.parts import Parts
from msds_spark.lake.tables import NOTES, REJECTS, Reject
from msds_spark.sources import notes
from msds_spark.sources.files import find_named_files, plain_name
from msds_spark.stages.documents import contested
from msds_spark.stages.frames import placed_rows, rows_by_part
from msds_spark.stages.job import Job

Read = tuple[list[AddAction], list[Reject], Counter[str]]


def load_notes(job: Job, paths: Sequence[str]) -> None:
    names = find_named_files(paths, notes.SUFFIXES)
    names = {path: name for path, name in names.items() if plain_name(path) not in notes.MIMIC_IV_DETAILS} or names

    def of_files(files: list[Path]) -> Iterator[notes.Note | Reject]:
        return (record for path in files for record in notes.read_notes(path, names[path]))

    _load(job, job.file_tasks(list(names)).flatMap(of_files), list(map(str, names)))


def load_note_rows(job: Job, rows: DataFrame) -> None:
    """From a DataFrame of `doc_id` and `text`."""

    def of_row(row: Row) -> notes.Note | Reject:
        if not row["doc_id"]:
            return Reject("DataFrame", 0, "the row has no valid id")
        return notes.Note(row["doc_id"], row["text"], None, None, "DataFrame", 0, False)

    _load(job, rows.rdd.map(of_row), ["DataFrame"])


def _load(job: Job, records: RDD[notes.Note | Reject], names: list[str]) -> None:
    lake = job.lake
    with job.stage("load notes", writes=[NOTES]) as run, lake.new_parts(NOTES) as parts:
        results = records.mapPartitions(lambda own: [_write(iter(own), parts)]).collect()
        added = [action for actions, _, _ in results for action in actions]
        rejects = [reject for _, found, _ in results for reject in found]
        counts = sum((found for _, _, found in results), Counter[str]())
        if not added:
            raise UserError(f"{names[0]}: it has no usable notes")

        stored = {piece.name: piece for piece in lake.pieces(NOTES)}
        repeats = {}
        if rivals := contested(job, [*stored.values(), *parts.pieces(added)]):
            rivalling = placed_rows(job, NOTES, rivals, ["doc_id", "text_digest", "file", "position"])
            repeats = _repeats(rivalling, parts, job.config.replace_notes)
        lake.add_missing(REJECTS, rejects)
        job.commit(parts, added, repeats)
        repeated = sum(len(rows) for part, rows in repeats.items() if part not in stored)
        run.counts = {
            "files": len(names),
            "records": counts.total() + len(rejects),
            "rejected": len(rejects),
            "marked_as_errors": counts["error"],
            "empty": counts["empty"],
            "repeated": repeated,
            "earlier_notes_replaced": sum(map(len, repeats.values())) - repeated,
            "notes_loaded": counts["note"] - repeated,
        }


def _write(records: Iterator[notes.Note | Reject], parts: Parts) -> Read:
    writer, rejects, counts = parts.writer(), [], Counter[str]()
    with withholding_text(True):
        while batch := list(islice(records, 1000)):
            rows = []
            for record in batch:
                if isinstance(record, Reject):
                    rejects.append(record)
                    continue
                outcome = "error" if record.is_error else "note" if record.text else "empty"
                counts[outcome] += 1
                if outcome == "note":
                    rows.append((*record[:-1], crc32(record.text.encode())))
            writer.write(batch_of(rows, NOTES.schema))
        return writer.close(), rejects, counts


def _repeats(records: DataFrame, parts: Parts, may_replace: bool) -> dict:
    """Two notes with one id are an error, unless the new one may replace the stored one."""
    is_new = F.col("part").startswith(parts.prefix)
    by_id = Window.partitionBy("doc_id")
    offered = F.max(F.when(is_new, F.struct("text_digest", "file", "position"))).over(by_id)
    rivals = records.withColumn("offered", offered)
    rivals = rivals.withColumn("differs", F.col("text_digest") != F.col("offered.text_digest"))
    # In a file without quotes, what was taken for an id may be a piece of a note, so this names only places.
    if clash := rivals.filter(F.col("differs") & (is_new | F.lit(not may_replace))).first():
        raise UserError(
            f"{clash['offered']['file']}: the note at line {clash['offered']['position']} has the id of another, from "
            f"line {clash['position']} of {clash['file']}; give each its own, or pass --replace-notes for a correction"
        )
    order = by_id.orderBy("differs", "file", is_new, "position", "part", "row")
    return rows_by_part(rivals.withColumn("place", F.row_number().over(order)).filter(F.col("place") > 1))
