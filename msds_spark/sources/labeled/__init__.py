"""Relation sets that people have labelled."""

from collections.abc import Callable, Iterator, Sequence

from msds_spark.sources.labeled.chemprot import read_chemprot
from msds_spark.sources.labeled.crowdtruth import read_crowdtruth
from msds_spark.sources.labeled.i2b2 import read_i2b2
from msds_spark.sources.labeled.opennre import read_opennre
from msds_spark.sources.labeled.pair import LabeledPair
from msds_spark.tables import Reject

READERS: dict[str, Callable[[Sequence[str]], Iterator[LabeledPair | Reject]]] = {
    "crowdtruth": read_crowdtruth,
    "i2b2": read_i2b2,
    "chemprot": read_chemprot,
    "opennre": read_opennre,
}
