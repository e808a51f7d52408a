"""Loading clinical notes."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
from deltalake.transaction import AddAction
from isal.isal_zlib import crc32
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.frames import rows_by_part
from msds_spark.lake.parts import Parts
from msds_spark.lake.tables import NOTES, REJECTS, Reject
from msds_spark.sources import notes
from msds_spark.sources.files import find_named_files
from msds_spark.stages.job import Job


def load_notes(job: Job, paths: Sequence[str]) -> None:
    lake = job.lake
    with job.stage("load notes", writes=[NOTES]) as run, lake.new_parts(NOTES) as parts:
        names = find_named_files(paths, notes.SUFFIXES)
        results = job.file_tasks(list(names)).map(lambda files: _read(files, names, parts)).collect()
        added = [action for actions, _, _ in results for action in actions]
        rejects = [reject for _, found, _ in results for reject in found]
        counts = sum((found for _, _, found in results), Counter[str]())
        if not added:
            raise UserError(f"{next(iter(names))}: it has no usable notes")

        stored = lake.part_names(NOTES)
        repeats = _repeats(job.frames.read_parts(NOTES, stored + [action.path for action in added]), parts)
        lake.add_missing(REJECTS, rejects)
        job.frames.commit_parts(parts, added, repeats)
        repeated = sum(len(rows) for part, rows in repeats.items() if part not in stored)
        run.counts = {
            "files": len(names),
            "records": counts.total() + len(rejects),
            "rejected": len(rejects),
            "marked_as_errors": counts["error"],
            "empty": counts["empty"],
            "repeated": repeated,
            "notes_loaded": counts["note"] - repeated,
        }


def _read(
    files: list[Path], names: dict[Path, str], parts: Parts
) -> tuple[list[AddAction], list[Reject], Counter[str]]:
    writer, rejects, counts = parts.writer(), [], Counter[str]()
    records = (record for path in files for record in notes.read_notes(path, names[path]))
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
            writer.write(pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(NOTES.schema))))
        return writer.close(), rejects, counts


def _repeats(records: DataFrame, parts: Parts) -> dict:
    """A note that is loaded again from a file of the same name replaces itself. Two notes with one id are an error."""
    is_new = F.col("part").startswith(parts.prefix)
    contested = records.groupBy("doc_id").count().filter(F.col("count") > 1)
    rivals = records.drop("text").join(contested, "doc_id", "semi")
    by_id = Window.partitionBy("doc_id")
    offered = F.max(F.when(is_new, F.struct("text_digest", "file"))).over(by_id)
    rivals = rivals.withColumn("offered", offered).withColumn(
        "differs", F.col("text_digest") != F.col("offered.text_digest")
    )
    if clash := rivals.filter(F.col("differs") & (is_new | (F.col("file") != F.col("offered.file")))).first():
        raise UserError(
            f"{clash['offered']['file']}: note {clash['doc_id']} is also in {clash['file']}, with other text; "
            "give each note an id of its own"
        )
    order = by_id.orderBy("differs", "file", is_new, "position", "part", "row")
    return rows_by_part(rivals.withColumn("place", F.row_number().over(order)).filter(F.col("place") > 1))
