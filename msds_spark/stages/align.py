"""Aligning the knowledge base that a labelled set induces to the lake's text, in one pass over the text."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import split_documents
from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.corpora import CORPORA, Corpus
from msds_spark.lake.pieces import Piece
from msds_spark.lake.reader import aligned_recipe
from msds_spark.lake.slices import Slice, record
from msds_spark.lake.tables import CONCEPTS, EXAMPLES, LABELED, PAIR_COLUMNS, TERMS
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.spark.tasks import Tally, map_tasks
from msds_spark.stages.job import Job
from msds_spark.supervise.induced import InducedBase
from msds_spark.supervise.labelling import example_ids

INSTANCE = pa.schema(
    [*((name, EXAMPLES.columns[name][0]) for name in (*PAIR_COLUMNS, "relation")), ("triplet", pa.int64())]
)


def align(job: Job, name: str) -> None:
    lake, config = job.lake, job.config.align
    corpora = [corpus for corpus in CORPORA if config.text in ("all", corpus.source) and lake.has(corpus.documents)]
    recipe = aligned_recipe(name, job.config.share)
    if not corpora:
        raise UserError(
            f"{lake.root}: this lake has no text to align to; run `msds load notes` or `load medline` first"
        )
    reads = [LABELED, LABELED.clinical, *(corpus.documents for corpus in corpora)]
    with job.stage(f"align {name}", reads, [corpus.examples for corpus in CORPORA]) as run:
        pairs = lake.labeled(name, "train", job.config.share)
        annotator = None
        if config.match == "concept":
            lake.require(CONCEPTS, "vocabulary", "load mesh PATH")
            annotator = BuiltinAnnotator(lake.read(TERMS, vocabulary=lake.vocabulary()))
        with withholding_text(True):
            base = InducedBase(pairs, annotator)
        held_ids = set(lake.held_out(name=name)["doc_id"].to_pylist())
        held_out = lake.held_out_sentences()
        shared = job.spark.sparkContext.broadcast((base, annotator, held_out, held_ids))

        seen = Tally(job.spark)
        found = _instances(job, corpora, shared, seen)
        examples = _as_examples(_capped(found, config.cap, config.seed).toArrow(), recipe, config.match)
        labels = Counter(examples["label"].to_pylist())
        for corpus in CORPORA:
            own = examples.filter(pc.field("source") == corpus.source)
            lake.replace(corpus.examples, own, recipe=recipe)
            for relation in own["relation"].unique().to_pylist():
                record(lake, Slice(corpus, corpus.examples, {"recipe": recipe, "relation": relation}))

        unrelated = pc.sum(pc.equal(base.triplets["relation"], NO_RELATION)).as_py() or 0
        run.counts = {
            "pairs_dropped_for_tied_labels": base.conflicts,
            "sentences_read": seen.total()["sentences"],
            "matches_dropped_as_held_out": seen.total()["held_out"],
            "matches_dropped_as_repeats_or_by_the_cap": seen.total()["matches"] - sum(labels.values()),
            "triplets": len(base.triplets) - unrelated,
            "NA_triplets": unrelated,
            "instances": labels.get(1, 0),
            "NA_instances": labels.get(0, 0),
        }


def _instances(job: Job, corpora: list[Corpus], shared: Broadcast, seen: Tally) -> DataFrame:
    def of_piece(task: tuple[Corpus, Piece]) -> Iterator[pa.RecordBatch]:
        (corpus, piece), counts = task, Counter[str]()
        with withholding_text(corpus.is_clinical):
            for documents in piece.batches(["doc_id", *corpus.text_columns], 1000):
                yield from _align_batch(documents, corpus, shared, counts)
        seen.report(piece.key, counts)

    shares = [
        [(corpus, piece) for piece in share]
        for corpus in corpora
        for share in job.shares(job.lake.pieces(corpus.documents), 50_000)
    ]
    return map_tasks(job.spark, shares, of_piece, INSTANCE)


def _align_batch(
    documents: pa.RecordBatch, corpus: Corpus, shared: Broadcast, counts: Counter[str]
) -> list[pa.RecordBatch]:
    base, annotator, held_out, held_ids = shared.value
    sentences = split_documents(documents)
    if not sentences.texts:
        return []
    found = base.align(sentences.readable, sentences.document, annotator)
    doc_ids = documents["doc_id"].to_pylist()
    # A labelled set's documents may be PubMed's, under the same ids.
    barred = [
        at
        for at in found["at"].unique().tolist()
        if sentences.texts[at] in held_out or (not corpus.is_clinical and doc_ids[sentences.document[at]] in held_ids)
    ]
    kept = found[~found["at"].isin(barred)]
    counts.update(sentences=len(sentences.texts), held_out=len(found) - len(kept), matches=len(kept))

    at = kept["at"].to_numpy()
    triplets = base.triplets.take(kept["triplet"].to_numpy())
    columns = {
        **{name: kept[name].to_numpy() for name in kept.columns},
        **{name: triplets[name] for name in triplets.column_names},
        "doc_id": documents["doc_id"].take(sentences.document[at]),
        "source": pa.repeat(corpus.source, len(at)),
        "sentence_index": sentences.number[at],
        "sentence": pa.array([sentences.texts[number] for number in at], pa.string()),
    }
    return list(pa.table(columns).select(INSTANCE.names).cast(INSTANCE).to_batches())


def _capped(instances: DataFrame, cap: int, seed: int) -> DataFrame:
    """Notes repeat themselves, so the cap counts distinct sentences, each taken from its first document."""
    order = [F.xxhash64("sentence", F.lit(seed)), F.col("sentence")]
    chosen = instances.withColumn("place", F.dense_rank().over(Window.partitionBy("triplet").orderBy(*order)))
    first = Window.partitionBy("triplet", "place").orderBy("source", "doc_id", "sentence_index")
    return (
        chosen.filter(F.col("place") <= cap).withColumn("copy", F.row_number().over(first)).filter(F.col("copy") == 1)
    )


def _as_examples(instances: pa.Table, recipe: str, match: str) -> pa.Table:
    rows = pa.record_batch([instances[field.name].combine_chunks().cast(field.type) for field in INSTANCE], INSTANCE)
    columns = {
        "example_id": example_ids(rows, recipe),
        "label": pc.not_equal(rows["relation"], NO_RELATION).cast(pa.int32()),
        "rule": pa.repeat(f"aligned_by_{match}", len(rows)),
        "recipe": pa.repeat(recipe, len(rows)),
        "group_id": pa.nulls(len(rows), pa.string()),
    }
    return pa.table([columns[name] if name in columns else rows[name] for name in EXAMPLES.columns], EXAMPLES.schema)
