"""Reading the joint model's training documents from a lake, and labelling them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.arrays import hashes, run_starts
from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake, stream
from msds_spark.lake.examples import open_examples
from msds_spark.lake.labeled import held_out_sentences, read_labeled
from msds_spark.lake.vocabulary import read_knowledge_with_tree, read_terms, vocabulary_name
from msds_spark.supervise.indexing import descriptor_numbers, encode_indexing
from msds_spark.supervise.pairs import SENTENCE_COLUMNS, MentionBatch
from msds_spark.supervise.recipe import EVERY_RELATION
from msds_spark.tables import ARTICLES, LABELED_DOCUMENTS, RELATIONS, SENTENCES, TERMS
from msds_training.abstracts import annotated, gold_triples
from msds_training.joint.documents import Documents
from msds_training.joint.sentences import CLASSES
from msds_training.joint_training import labels

MOST_DOCUMENTS = 100_000
"""Without `--size`, a larger corpus is sampled, which bounds the memory."""
DOCUMENTS_AT_ONCE, DEV_SHARE, MOST_DEV_DOCUMENTS = 1000, 0.05, 2000


class Part(NamedTuple):
    documents: Documents
    claim_labels: np.ndarray
    sentences: pa.Table


class Corpus:
    def __init__(self, lake: ArrowLake, config: Config) -> None:
        self._lake, self._config, self._size = lake, config, config.export.size or MOST_DOCUMENTS
        self._knowledge, self._held_out = read_knowledge_with_tree(lake), held_out_sentences(lake)
        self._examples = open_examples(lake, config.recipe, EVERY_RELATION).filter(ds.field("relation").isin(RELATIONS))
        self._indexed = self._drawn(self._examples, self._size)
        self.held_out_count = 0

    def by_indexing(self) -> tuple[list[Part], list[Part]]:
        """Label the articles that have examples, and return the training part and the development part."""
        lake, is_drawn = self._lake, ds.field("doc_id").isin(self._indexed)
        examples = self._examples.filter(is_drawn).to_table([*labels.PLACE, "relation", "label"])
        articles = lake.dataset(ARTICLES).filter(is_drawn).to_table(["doc_id", "headings", "abstract"])
        sentences = lake.dataset(SENTENCES).filter(is_drawn).to_table(SENTENCE_COLUMNS)
        terms = lake.read(TERMS, ["concept_id", "term", "preferred"], in_mesh=True)
        descriptors = descriptor_numbers(self._knowledge, terms)

        def parts(doc_ids: pa.Array) -> Iterator[Part]:
            for some in self._in_groups(sentences, doc_ids):
                is_here = pc.field("doc_id").isin(some["doc_id"].unique())
                own, own_examples = (_batch(table.filter(is_here)) for table in (articles, examples))
                indexing = encode_indexing(own, labels.INDEXING, descriptors).take(
                    pc.index_in(some["doc_id"], own["doc_id"])
                )
                if documents := self._documents(pa.record_batch(_columns(some) | _columns(indexing))):
                    claim_labels, plans = labels.by_indexing(documents), labels.states_a_plan(some, own)
                    yield Part(
                        documents, claim_labels, labels.labelled_sentences(documents, claim_labels, own_examples, plans)
                    )

        dev = min(int(DEV_SHARE * len(self._indexed)), MOST_DEV_DOCUMENTS)
        if not (training := list(parts(self._indexed[dev:]))):
            raise UserError(
                f"{lake.root}: it has no examples of {', '.join(RELATIONS)} to learn from; see `msds extract`"
            )
        return training, list(parts(self._indexed[:dev]))

    def by_wording(self) -> Iterator[pa.Table]:
        """Fill a small corpus up with the sentences of other abstracts that a rule of wording holds for."""
        # Building the annotator from UMLS would take gigabytes on each worker.
        if len(self._indexed) == self._size or vocabulary_name(self._lake) != "mesh":
            return
        is_other = ds.field("abstract").is_valid() & ~ds.field("is_retracted") & ~ds.field("doc_id").isin(self._indexed)
        others = self._lake.dataset(ARTICLES).filter(is_other)
        doc_ids = self._drawn(others, self._size - len(self._indexed))
        articles = others.filter(ds.field("doc_id").isin(doc_ids)).to_table(["doc_id", "title", "abstract"])
        for some in self._in_groups(annotated(articles, self._annotator), doc_ids):
            if documents := self._documents(some):
                unknown = np.ones((len(documents.claims), len(CLASSES)), np.float32)
                plans = labels.states_a_plan(some, articles.filter(pc.field("doc_id").isin(some["doc_id"].unique())))
                yield labels.informative(labels.labelled_sentences(documents, unknown, plans=plans))

    def by_people(self) -> list[Part]:
        """Label the training splits of the named sets, on the built-in annotator's mentions."""
        parts, names = [], self._config.train.labeled
        for name in names.split(",") if names else ():
            rows = read_labeled(self._lake, name, "train", self._config.share, LABELED_DOCUMENTS)
            coverage, triples = pc.binary_join(rows["covers"], " "), gold_triples(rows, self._knowledge)
            for covers in sorted(coverage.unique().to_pylist()):
                alike = rows.filter(pc.equal(coverage, covers))
                for some in self._in_groups(annotated(alike, self._annotator), alike["doc_id"].combine_chunks().sort()):
                    if documents := self._documents(some):
                        claim_labels = labels.by_people(documents, triples, covers.split())
                        sentences = labels.labelled_sentences(documents, claim_labels, is_curated=True)
                        parts.append(Part(documents, claim_labels, sentences))
        return parts

    @cached_property
    def _annotator(self) -> BuiltinAnnotator:
        return BuiltinAnnotator(read_terms(self._lake))

    def _documents(self, sentences: pa.RecordBatch) -> Documents | None:
        documents = Documents(MentionBatch(sentences, self._knowledge))
        return documents if len(documents.claims) else None

    def _drawn(self, rows: ds.Dataset, count: int) -> pa.Array:
        """Return the ids of at most this many documents, shuffled by the seed."""
        ids = pa.chunked_array([batch[0].unique() for batch in stream(rows, ["doc_id"])], pa.string()).unique()
        return ids.take(np.argsort(hashes(pc.binary_join_element_wise(ids, str(self._config.train.seed), " ")))[:count])

    def _in_groups(self, sentences: pa.Table, doc_ids: pa.Array) -> Iterator[pa.RecordBatch]:
        """Yield these documents in this order, without those that share a sentence with an evaluation set."""
        sentences = sentences.filter(pc.field("doc_id").isin(doc_ids))
        barred = sentences["doc_id"].filter(self._held_out.has_each(sentences["text"].combine_chunks())).unique()
        self.held_out_count += len(barred)
        if sentences := sentences.filter(~pc.field("doc_id").isin(barred)):
            place = pc.index_in(sentences["doc_id"], doc_ids).to_numpy()
            ordered = _batch(sentences.take(np.lexsort([sentences["sentence_index"].to_numpy(), place])))
            edges = [*run_starts(ordered["doc_id"])[::DOCUMENTS_AT_ONCE], len(ordered)]
            yield from (ordered[start:stop] for start, stop in pairwise(edges))


def _batch(rows: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in rows.columns], schema=rows.schema)


def _columns(rows: pa.RecordBatch) -> dict[str, pa.Array]:
    return dict(zip(rows.schema.names, rows.columns, strict=True))
