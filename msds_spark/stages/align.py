"""Aligning the knowledge base that a labelled set induces to the lake's text, in one pass over the text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import split_documents
from msds_spark.annotate.protocol import Annotator
from msds_spark.arrays import conform, slices_of
from msds_spark.corpora import CLINICAL, CORPORA, Corpus
from msds_spark.errors import UserError, withholding_text
from msds_spark.lake.examples import aligned_recipe
from msds_spark.lake.labeled import held_out_pairs, held_out_sentences, is_open_set, read_labeled
from msds_spark.lake.slices import Slice
from msds_spark.lake.vocabulary import read_terms
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.spark.dataframes import apply_kernel, cached, count_where, in_files_of
from msds_spark.spark.shipping import ship
from msds_spark.stages.documents import usable_documents
from msds_spark.stages.job import Job
from msds_spark.supervise.held_out import HeldOut
from msds_spark.supervise.induced import InducedBase
from msds_spark.supervise.labelling import example_ids
from msds_spark.tables import EXAMPLES, LABELED, PAIR_COLUMNS

INSTANCE = EXAMPLES.subset(*PAIR_COLUMNS, "relation")
COUNTS = ("sentences", "held_out", "matches")
OUTPUT = pa.schema([*INSTANCE, ("example_id", pa.string()), *((name, pa.int64()) for name in ("triplet", *COUNTS))])
"""A row is an instance of a `triplet`, or the counts of a batch."""
INSTANCES_PER_FILE = 1_000_000


def align(job: Job, name: str) -> None:
    lake, config, recipe = job.lake, job.config.align, aligned_recipe(name, job.config.share)
    if config.text == CLINICAL.source:
        lake.require_clinical_access()
    corpora = [corpus for corpus in CORPORA if config.text in ("all", corpus.source) and lake.has(corpus.documents)]
    if not corpora:
        raise UserError(
            f"{lake.root}: this lake has no text to align to; run `msds load notes` or `load medline` first"
        )
    reads = [LABELED, LABELED.clinical, *(corpus.documents for corpus in corpora)]
    with job.stage(f"align {name}", reads, [corpus.examples for corpus in CORPORA]) as run:
        pairs = read_labeled(lake, name, "train", job.config.share)
        annotator = BuiltinAnnotator(read_terms(lake)) if config.match == "concept" else None
        with withholding_text(True):
            base = InducedBase(pairs, annotator)
        held_ids = set(held_out_pairs(lake, name=name)["doc_id"].to_pylist())
        # A shipped file can outlast the job on the executors' disks, so what may be clinical travels with the tasks.
        aligner = Aligner(base, ship(job.spark, annotator), held_out_sentences(lake), held_ids, recipe)
        found = [_instances(job, corpus, aligner) for corpus in corpora]
        with cached(found[0].union(found[1]) if found[1:] else found[0]) as rows:
            seen = [total or 0 for total in rows.agg(*map(F.sum, COUNTS)).collect()[0]]
            instances = _capped(rows.filter(F.col("triplet").isNotNull()), config.cap, config.seed)
            kept = _commit(job, name, recipe, instances)

        unrelated = pc.sum(pc.equal(base.triplets["relation"], NO_RELATION)).as_py() or 0
        run.counts = {
            "pairs_dropped_for_tied_labels": base.conflicts,
            "sentences_read": seen[0],
            "matches_dropped_as_held_out": seen[1],
            "matches_dropped_as_repeats_or_by_the_cap": seen[2] - sum(kept.values()),
            "triplets": len(base.triplets) - unrelated,
            "NA_triplets": unrelated,
            **kept,
        }


def _instances(job: Job, corpus: Corpus, aligner: Aligner) -> DataFrame:
    def kernel(documents: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        for batch in slices_of(documents, 1000):
            yield from aligner(batch, corpus)

    documents = usable_documents(job, corpus).select("doc_id", *corpus.text_columns)
    return apply_kernel(documents, kernel, OUTPUT, is_clinical=True)  # The labelled set may be clinical.


def _commit(job: Job, name: str, recipe: str, instances: DataFrame) -> dict[str, int]:
    """What derives from a clinical set is clinical, even if its sentence is from the literature."""
    is_related = F.col("relation") != NO_RELATION
    rule = F.lit(f"aligned_by_{job.config.align.match}")
    with cached(instances.withColumns({"label": is_related, "rule": rule, "group_id": F.lit(None)})) as examples:
        counts = count_where(examples, instances=is_related, NA_instances=~is_related)
        is_open = is_open_set(job.lake, name)
        for corpus in CORPORA if job.lake.may_read_clinical else CORPORA[:1]:
            target = Slice(corpus, corpus.examples if is_open else CLINICAL.examples, {"recipe": recipe})
            if job.lake.has(corpus.documents):
                rows = examples.filter(F.col("source") == corpus.source)
                rows = in_files_of(rows, sum(counts.values()), INSTANCES_PER_FILE)
                job.tables.overwrite_if_changed(target.table, rows, **target.values)
                revisions = usable_documents(job, corpus).select("doc_id", F.col("text_digest").alias("digest"))
                target.record(job.tables, revisions)
    return counts


def _capped(instances: DataFrame, cap: int, seed: int) -> DataFrame:
    """Notes repeat themselves, so the cap counts distinct sentences, each taken from its first document."""
    order = [F.xxhash64("sentence", F.lit(seed)), F.col("sentence")]
    chosen = instances.withColumn("place", F.dense_rank().over(Window.partitionBy("triplet").orderBy(*order)))
    first = Window.partitionBy("triplet", "place").orderBy("source", "doc_id", "sentence_index")
    return (
        chosen.filter(F.col("place") <= cap).withColumn("copy", F.row_number().over(first)).filter(F.col("copy") == 1)
    )


@dataclass(frozen=True)
class Aligner:
    base: InducedBase
    annotator: Callable[[], Annotator | None]
    held_out: HeldOut
    held_out_ids: set[str]
    recipe: str

    def __call__(self, documents: pa.RecordBatch, corpus: Corpus) -> Iterator[pa.RecordBatch]:
        sentences = split_documents(documents)
        if not sentences.texts:
            return
        found = self.base.align(sentences.readable, sentences.document, self.annotator())
        # A labelled set's documents may be PubMed's, under the same ids.
        doc_ids, held_ids = documents["doc_id"].to_pylist(), set() if corpus.is_clinical else self.held_out_ids
        barred = [
            at
            for at in found["at"].unique().tolist()
            if sentences.texts[at] in self.held_out or doc_ids[sentences.document[at]] in held_ids
        ]
        kept = found[~found["at"].isin(barred)]
        yield pa.record_batch([[len(sentences.texts)], [len(found) - len(kept)], [len(kept)]], list(COUNTS))

        at = kept["at"].to_numpy()
        triplets = self.base.triplets.take(kept["triplet"].to_numpy())
        columns = {
            **{name: kept[name].to_numpy() for name in kept.columns},
            **{name: triplets[name].combine_chunks() for name in triplets.column_names},
            "doc_id": documents["doc_id"].take(sentences.document[at]),
            "source": pa.repeat(corpus.source, len(at)),
            "sentence_index": sentences.number[at],
            "sentence": pa.array([sentences.texts[number] for number in at], pa.string()),
        }
        rows = pa.record_batch(columns)
        yield rows.append_column("example_id", example_ids(conform(rows, INSTANCE), self.recipe))
