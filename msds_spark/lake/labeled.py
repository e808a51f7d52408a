"""Reading the sets that people have labelled."""

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.sentences import split_abstract
from msds_spark.arrays import hashes, is_drawn
from msds_spark.errors import UserError
from msds_spark.lake.base import Lake
from msds_spark.supervise.held_out import HeldOut
from msds_spark.tables import LABELED, LABELED_DOCUMENTS, LABELED_MENTIONS, Table

SHARE_SEED = 1 << 40  # This is far from the seeds that cut development sets.


def is_open_set(lake: Lake, name: str) -> bool:
    """Tell whether the lake has a set of this name that is not clinical."""
    return {"name": name} in lake.partitions(LABELED)


def is_set_of_documents(lake: Lake, name: str) -> bool:
    return any({"name": name} in lake.partitions(table) for table in (LABELED_DOCUMENTS, LABELED_DOCUMENTS.clinical))


def read_labeled(lake: Lake, name: str, split: str, share: float = 1.0, kind: Table = LABELED) -> pa.Table:
    """`share` keeps that much of the split's documents, and always the same ones."""
    for table in kind, kind.clinical:
        if rows := lake.read(table, name=name, split=split):
            return rows.filter(is_drawn(hashes(rows["doc_id"].combine_chunks()), share, SHARE_SEED))
    if kind == LABELED and is_set_of_documents(lake, name):
        raise UserError(
            f"the set {name} labels whole abstracts, which only `--relation all --model encoder` learns from"
        )
    closed = "" if lake.may_read_clinical else " that you may read"
    raise UserError(
        f"{lake.root}: this lake has no {split} split of a set named {name}{closed}; see `msds load labeled`"
    )


def read_labeled_mentions(lake: Lake) -> pa.Table:
    """Read the training splits of all sets, without any abstract that another split has."""
    rows = lake.read(LABELED_MENTIONS).sort_by([("name", "ascending"), ("doc_id", "ascending")])
    held_out = rows.filter(pc.field("split") != "train")["doc_id"].unique()
    if not (rows := rows.filter(~pc.field("doc_id").isin(held_out))):
        raise UserError(
            f"{lake.root}: this lake has no labelled mentions to learn from; "
            "run `msds load labeled FILE --format pubtator --name NAME` on a training set first"
        )
    return rows


def held_out_pairs(lake: Lake, **equal: str) -> pa.Table:
    """Read the `doc_id` and `sentence` of every pair in a development or test split."""
    tables = (lake.read(table, ["doc_id", "sentence", "split"], **equal) for table in (LABELED, LABELED.clinical))
    return pa.concat_tables(tables).filter(pc.field("split") != "train")


def held_out_sentences(lake: Lake) -> HeldOut:
    """The sentences of abstracts in a development or test split are among them."""
    documents = pa.concat_tables(map(lake.read, (LABELED_DOCUMENTS, LABELED_DOCUMENTS.clinical)))
    abstracts = documents.filter(pc.field("split") != "train").select(["title", "abstract"]).to_pylist()
    sentences = (one for row in abstracts for one in (row["title"], *split_abstract(row["abstract"])))
    return HeldOut([*held_out_pairs(lake)["sentence"].to_pylist(), *sentences])
