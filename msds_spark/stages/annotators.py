"""Which annotator a lake is to use, and getting it ready on the executors."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast
from zlib import crc32

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast, SparkFiles

from msds_spark.annotate import metamaplite
from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.metamap import MetaMap
from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.sentences import SPLITTER_VERSION
from msds_spark.errors import UserError
from msds_spark.lake.corpora import CORPORA
from msds_spark.lake.tables import TERMS
from msds_spark.stages.job import Job


@dataclass(frozen=True)
class Choice:
    edition: str
    """What `sentences.annotator` holds. Sentences of any other edition are outdated."""

    @property
    def name(self) -> str:
        return self.edition.partition("/")[0]

    @property
    def is_slow(self) -> bool:
        return self.name != "builtin"


def stored_choice(job: Job) -> Choice | None:
    return next(map(Choice, filter(None, map(job.lake.edition, CORPORA))), None)


def choose(job: Job) -> Choice:
    """The annotator that is named, or else the one that the lake has used."""
    config, stored = job.config, stored_choice(job)
    name = config.annotator or (stored.name if stored else "builtin")
    if name != "metamap":
        version = BuiltinAnnotator.VERSION if name == "builtin" else metamaplite.import_mmlite().__version__
        return Choice(f"{name}/{SPLITTER_VERSION}.{version}/{_fingerprint(job)}")
    if job.lake.vocabulary() != "umls":
        raise UserError(f"{job.lake.root}: MetaMap gives CUIs, and this lake has none; run `msds load umls DIR` first")
    choice = Choice(f"metamap/{SPLITTER_VERSION}/{' '.join(config.metamap.data_options())}")
    if stored and stored != choice and not config.annotator:
        raise UserError(
            f"{job.lake.root}: its sentences are from '{stored.edition}', and these settings make '{choice.edition}'; "
            "give the same settings, or pass --annotator to annotate everything again"
        )
    return choice


def _fingerprint(job: Job) -> str:
    total = 0
    for terms in job.lake.dataset(TERMS, vocabulary=job.lake.vocabulary()).to_batches():
        lines = pc.binary_join_element_wise(
            terms["concept_id"], terms["preferred"].cast(pa.string()), terms["term"], " "
        )
        total += sum(map(crc32, lines.cast(pa.binary()).to_pylist()))
    return f"{total:x}"


@contextmanager
def on_executors(job: Job, choice: Choice) -> Iterator[Broadcast[Annotator]]:
    """It is built once, here, and each worker loads it once."""
    context = job.spark.sparkContext
    with tempfile.TemporaryDirectory() as folder:
        annotator: Annotator
        if choice.name == "metamap":
            annotator = metamap = MetaMap(job.config.metamap)
            context.range(0, numSlices=context.defaultParallelism).foreachPartition(lambda _: metamap.check())
        elif choice.name == "builtin":
            annotator = BuiltinAnnotator(job.lake.read(TERMS, vocabulary=job.lake.vocabulary()))
        else:
            index = metamaplite.build_index(job.lake.read(TERMS, vocabulary=job.lake.vocabulary()), Path(folder))
            context.addFile(index.as_uri(), recursive=True)
            annotator = metamaplite.MetaMapLite(partial(SparkFiles.get, index.name))
        with job.shared(cast(Annotator, annotator)) as shared:
            del annotator
            yield shared
