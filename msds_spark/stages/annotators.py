"""Choosing a lake's annotator, and getting it ready on the executors."""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate import metamaplite, pubtator
from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.learned.annotator import LearnedAnnotator
from msds_spark.annotate.metamap import MetaMap
from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.sentences import SPLITTER_VERSION
from msds_spark.arrays import content_hash
from msds_spark.errors import UserError
from msds_spark.lake.labeled import read_labeled_mentions
from msds_spark.lake.vocabulary import read_concepts, read_terms, vocabulary_name
from msds_spark.spark.dataframes import map_items
from msds_spark.spark.shipping import ship, ship_folder
from msds_spark.stages.job import Job
from msds_spark.tables import MENTIONS, TERMS, USER_VOCABULARY

FAST = ("builtin", "learned", "pubtator")


class AnnotatorId(NamedTuple):
    """This is what `sentences.annotator` holds."""

    name: str
    version: str
    settings: str

    @staticmethod
    def parse(text: str) -> AnnotatorId:
        return AnnotatorId(*text.split("/", 2))

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def is_slow(self) -> bool:
        return self.name not in FAST


def choose_annotator(job: Job, stored: Collection[AnnotatorId]) -> AnnotatorId:
    """Choose the annotator that the config names, or else the one that the lake has used."""
    config = job.config
    used = {one.name for one in stored} | {"pubtator" if config.mentions else "builtin"}
    name: str = config.annotator or max(used, key=lambda name: (name not in FAST, name != "builtin", name))
    if name == "metamap":
        if vocabulary_name(job.lake) != "umls":
            raise UserError(f"{job.lake.root}: MetaMap gives CUIs, and this lake has none; run `msds load umls DIR`")
        return AnnotatorId(name, str(SPLITTER_VERSION), " ".join(config.metamap.data_options()))
    if config.metamap.model_fields_set and not config.annotator:
        raise UserError(
            f"{job.lake.root}: this lake uses the annotator {name}; MetaMap's settings need --annotator metamap"
        )
    version = metamaplite.import_mmlite().__version__ if name == "metamaplite" else BuiltinAnnotator.VERSION
    version, settings = f"{SPLITTER_VERSION}.{version}", _fingerprint(read_terms(job.lake))
    if name == "pubtator":
        job.lake.require(MENTIONS, "mentions from PubTator", "load mentions PATH")
        return AnnotatorId(name, f"{version}.{pubtator.VERSION}", f"{settings}-{content_hash(_types(job)):x}")
    if name == "learned":
        labels = crc32(repr(read_labeled_mentions(job.lake).drop_columns("name").to_pylist()).encode())
        settings = f"{settings}-{content_hash(_types(job)):x}-{labels:x}"
        return AnnotatorId(name, f"{version}.{LearnedAnnotator.VERSION}", settings)
    return AnnotatorId(name, version, settings)


def annotators_to_keep(job: Job, chosen: AnnotatorId, stored: Collection[AnnotatorId]) -> set[AnnotatorId]:
    """A slow annotator's work is kept whatever its version, and is discarded only with --reannotate."""
    slow = set() if job.config.reannotate else {one for one in stored if one.is_slow}
    if other := min((one for one in slow if (one.name, one.settings) != (chosen.name, chosen.settings)), default=None):
        raise UserError(
            f"{job.lake.root}: it has sentences from '{other}', and these settings and this vocabulary make "
            f"'{chosen}'; give the same settings, or pass --reannotate to discard that work"
        )
    return {chosen, *slow}


def _fingerprint(terms: pa.Table) -> str:
    total = 0
    for batch in terms.to_batches(1 << 18):
        lines = pc.binary_join_element_wise(
            batch["concept_id"], batch["preferred"].cast(pa.string()), batch["term"], " "
        )
        total += sum(map(crc32, lines.cast(pa.binary()).to_pylist()))
    return f"{total:x}"


def on_executors(job: Job, name: str) -> Callable[[], Annotator | pubtator.PubTator]:
    """Build the annotator once, here. Each worker then loads it once."""
    if name == "metamap":
        _check_on_executors(job, metamap := MetaMap(job.config.metamap))
        return lambda: metamap
    if name == "metamaplite":
        with tempfile.TemporaryDirectory() as folder:
            index = ship_folder(job.spark, metamaplite.build_index(read_terms(job.lake), Path(folder)))
        return ship(job.spark, metamaplite.MetaMapLite(index))
    builtin = BuiltinAnnotator(terms := read_terms(job.lake))
    if name == "learned":
        (labelled,) = read_labeled_mentions(job.lake).combine_chunks().to_batches()
        return ship(job.spark, LearnedAnnotator(builtin, terms, _types(job), labelled, _own_ids(job)))
    if name == "pubtator":
        return ship(job.spark, pubtator.PubTator.of(builtin, _types(job), _own_ids(job)))
    return ship(job.spark, builtin)


def _own_ids(job: Job) -> set[str]:
    return set(job.lake.read(TERMS, ["concept_id"], vocabulary=USER_VOCABULARY)["concept_id"].to_pylist())


def _types(job: Job) -> pa.Table:
    return read_concepts(job.lake, ["concept_id", "semantic_types"], with_genes=False)


def _check_on_executors(job: Job, metamap: MetaMap) -> None:
    """A mistake in the installation then shows at once."""

    def check(*_: int) -> list[pa.RecordBatch]:
        metamap.check()
        return []

    tasks = job.config.spark.partitions or 2
    map_items(job.spark, range(tasks), check, pa.schema({"nothing": pa.int8()}), tasks).collect()
