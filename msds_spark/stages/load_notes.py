"""Loading clinical notes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
from isal.isal_zlib import crc32
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.arrays import batch_of
from msds_spark.errors import UserError
from msds_spark.sources import notes
from msds_spark.sources.files import find_named_files, plain_name
from msds_spark.spark.dataframes import apply_kernel, cached, count_where, for_join
from msds_spark.stages.input_files import read_files
from msds_spark.stages.job import Job
from msds_spark.tables import NOTES, REJECTS, Reject

OUTPUT = pa.schema([*NOTES.subset(*NOTES.columns), ("outcome", pa.string()), ("reason", pa.string())])
OUTCOMES = ("note", "empty", "error", "rejected")
NOTES_PER_FILE = 20_000


def load_notes(job: Job, paths: Sequence[str]) -> None:
    names = find_named_files(paths, notes.SUFFIXES)
    names = {path: name for path, name in names.items() if plain_name(path) not in notes.MIMIC_IV_DETAILS} or names
    records = read_files(job, list(names), lambda _, path: _rows(notes.read_notes(path, names[path])), OUTPUT, True)
    _load(job, records, list(map(str, names)))


def load_note_rows(job: Job, rows: DataFrame) -> None:
    """Load a DataFrame of `doc_id` and `text`."""

    def record(doc_id: str | None, text: str) -> notes.Note | Reject:
        if not doc_id:
            return Reject("DataFrame", 0, "the row has no valid id")
        return notes.Note(doc_id, text, None, None, "DataFrame", 0)

    records = apply_kernel(
        rows, lambda batch: _rows(map(record, *batch.to_pydict().values(), strict=True)), OUTPUT, True
    )
    _load(job, records, ["DataFrame"])


def _rows(records: Iterable[notes.Note | Reject]) -> Iterator[pa.RecordBatch]:
    def row(record: notes.Note | Reject) -> tuple:
        if isinstance(record, Reject):
            return None, None, None, None, record.file, record.position, None, "rejected", record.reason
        outcome = "error" if record.is_error else "note" if record.text else "empty"
        return *record[:-1], crc32(record.text.encode()), outcome, None

    rows = map(row, records)
    while batch := list(islice(rows, 1000)):
        yield batch_of(batch, OUTPUT)


def _load(job: Job, records: DataFrame, names: list[str]) -> None:
    job.lake.require_clinical_access()
    with job.stage("load notes", writes=[NOTES]) as run, cached(records):
        place = (F.when(F.col("outcome") == "rejected", F.col(name)).alias(name) for name in ("file", "position"))
        outcomes = records.groupBy(*place, "reason", "outcome").count().collect()
        counts = {kind: sum(row["count"] for row in outcomes if row["outcome"] == kind) for kind in OUTCOMES}
        if not counts["note"]:
            raise UserError(f"{names[0]}: it has no usable notes")
        changes = _commit(job, records.filter(F.col("outcome") == "note"), counts["note"])
        job.lake.add_missing(REJECTS, [Reject(*row[:3]) for row in outcomes if row["reason"]])
        run.counts = {
            "files": len(names),
            "records": sum(counts.values()),
            "rejected": counts["rejected"],
            "marked_as_errors": counts["error"],
            "empty": counts["empty"],
            "repeated": counts["note"] - changes["added"],
            "earlier_notes_replaced": changes["replaced"],
            "notes_loaded": changes["added"],
        }


def _commit(job: Job, new: DataFrame, count: int) -> dict[str, int]:
    """Two notes with one id are an error, unless the new one may replace the stored one."""
    keys, is_new, by_id = ["doc_id", "text_digest", "file", "position"], F.col("is_new"), Window.partitionBy("doc_id")
    stored = job.tables.read(NOTES).join(for_join(new.select("doc_id"), count), "doc_id", "left_semi")
    rivals = new.select(*keys, F.lit(True).alias("is_new")).union(stored.select(*keys, F.lit(False)))
    rivals = rivals.withColumn("offered", F.max(F.when(is_new, F.struct(*keys[1:]))).over(by_id))
    rivals = rivals.withColumn("differs", F.col("text_digest") != F.col("offered.text_digest"))
    wins = F.row_number().over(by_id.orderBy("differs", "file", is_new, "position")) == 1
    with cached(rivals.withColumn("wins", wins)) as rivals:
        clashes = F.col("differs") & (is_new | F.lit(not job.config.replace_notes))
        added, replaced = is_new & F.col("wins"), ~is_new & ~F.col("wins")
        sizes = count_where(rivals, clashes=clashes, added=added, replaced=replaced)
        # In a file without quotes, what was taken for an id may be a part of a note, so this names only places.
        if sizes["clashes"] and (clash := rivals.filter(clashes).first()):
            raise UserError(
                f"{clash['offered']['file']}: the note at line {clash['offered']['position']} has the id of another, "
                f"from line {clash['position']} of {clash['file']}; give each its own, or pass --replace-notes for a "
                "correction"
            )
        # One file may hold every note, so they are spread out for the stages that follow.
        rows = new.repartition(sizes["added"] // NOTES_PER_FILE + 1, "doc_id")
        if sizes["added"] < count:
            # A file that is named twice, or a DataFrame, can give one note twice at one place.
            winners = for_join(rivals.filter(added).select(keys), sizes["added"])
            rows = rows.join(winners, keys, "left_semi").dropDuplicates(["doc_id"])
        if sizes["replaced"]:
            job.tables.merge(NOTES, rows, rivals.filter(replaced))
        elif sizes["added"]:
            job.tables.append(NOTES, rows)
    return sizes
