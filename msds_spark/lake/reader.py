"""Reading the lake without Spark or Java."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError

from msds_spark.arrays import hashes, is_drawn
from msds_spark.config import recipe_name
from msds_spark.errors import UserError
from msds_spark.lake.corpora import Corpus
from msds_spark.lake.folder import Folder
from msds_spark.lake.pieces import Piece
from msds_spark.lake.tables import ALIASES, CONCEPTS, EXAMPLES, LABELED, REJECTS, SEMNET, TABLES, Table
from msds_spark.storage import delta_options
from msds_spark.supervise.held_out import HeldOut
from msds_spark.supervise.ids import NamedConcepts
from msds_spark.supervise.knowledge import Knowledge

ALIGNED = "aligned:"
SHARE_SEED = 1 << 40  # far from the seeds that cut development sets


def aligned_recipe(name: str, share: float) -> str:
    return f"{ALIGNED}{name}" if share == 1 else f"{ALIGNED}{name}-{share:g}"


class LakeReader:
    def __init__(self, location: str) -> None:
        self.folder = Folder.at(location)
        self.root = self.folder.root
        self.format = self.folder.check_stamp()

    def delta(self, table: Table) -> DeltaTable | None:
        """None for a table that was never written."""
        if not self.folder.holds(f"{table.name}/_delta_log"):
            return None
        try:
            return DeltaTable((self.folder / table.name).root, storage_options=delta_options())
        except TableNotFoundError:
            return None

    def has(self, table: Table) -> bool:
        return self.delta(table) is not None

    def require(self, table: Table, what: str, command: str) -> None:
        if not self.has(table):
            raise UserError(f"{self.root}: this lake has no {what}; run `msds {command}` first")

    def stored_table(self, name: str) -> Table:
        table = next((table for table in TABLES if table.name == name), None)
        if not table or not self.has(table):
            raise UserError(f"{self.root}: this lake has no {name}; it has {', '.join(self.versions(TABLES))}")
        return table

    def versions(self, tables: Iterable[Table]) -> dict[str, int]:
        return {table.name: delta.version() for table in tables if (delta := self.delta(table))}

    def dataset(self, table: Table, **equal: str | bool | None) -> ds.Dataset:
        """The rows that have these values. A table that was never written is empty."""
        if delta := self.delta(table):
            rows = delta.to_pyarrow_dataset(filesystem=(self.folder / table.name).files(), schema=table.schema)
        else:
            rows = ds.dataset(table.schema.empty_table())
        for column, value in equal.items():
            rows = rows.filter(ds.field(column).is_null() if value is None else ds.field(column) == value)
        return rows

    def read(self, table: Table, **equal: str | bool | None) -> pa.Table:
        return self.dataset(table, **equal).to_table()

    def pieces(self, table: Table, **partition: str) -> list[Piece]:
        """One for each of the table's files, or of a partition's."""
        if not (delta := self.delta(table)):
            return []
        if delta.protocol().min_reader_version > 1:
            raise UserError(f"{self.root}/{table.name}: turn off this table's deletion vectors or column mapping")
        return [
            Piece(self.folder / table.name, unquote(file["path"]), range(file["num_records"]))
            for file in pa.table(delta.get_add_actions(flatten=True)).to_pylist()
            if file["num_records"] != 0 and all(file[f"partition.{name}"] == value for name, value in partition.items())
        ]

    def mark(self, table: Table, name: str) -> int | None:
        """A number that was committed under this name. Compaction and vacuum keep it."""
        delta = self.delta(table)
        return delta.transaction_version(name) if delta else None

    def states(self, tables: Iterable[Table], **partition: str) -> list[str]:
        """The names of their files. Unlike versions, these change with any edit, and not with a vacuum."""
        return sorted(piece.name for table in tables for piece in self.pieces(table, **partition))

    def edition(self, corpus: Corpus) -> str | None:
        """Of the annotator that made its sentences."""
        return next(iter(self.dataset(corpus.sentences).head(1, columns=["annotator"])[0].to_pylist()), None)

    def partitions(self, table: Table) -> list[dict[str, str]]:
        delta = self.delta(table)
        return sorted(delta.partitions(), key=lambda values: sorted(values.items())) if delta else []

    def vocabulary(self) -> str | None:
        """`umls` once that is loaded, and otherwise `mesh`."""
        return max((part["vocabulary"] for part in self.partitions(CONCEPTS)), default=None)

    def knowledge(self, relations: Iterable[str]) -> Knowledge:
        """Of the vocabulary, and of the types that these relations may hold between."""
        self.require(CONCEPTS, "vocabulary", "load mesh PATH")
        return Knowledge(
            self.read(CONCEPTS, vocabulary=self.vocabulary()), self.read(ALIASES), self.valid_types(relations)
        )

    def named_concepts(self) -> NamedConcepts:
        concepts = self.dataset(CONCEPTS, vocabulary=self.vocabulary()).to_table(["concept_id", "name"])
        return NamedConcepts(concepts, self.read(ALIASES))

    def relations(self) -> list[str]:
        """Of the Semantic Network."""
        return list(self.dataset(SEMNET).to_table(["relation"])["relation"].unique().to_pylist())

    def unannotatable(self, corpus: Corpus) -> int:
        """How many of its documents an annotator has rejected."""
        rejected = self.read(REJECTS)["doc_id"].drop_null().unique()
        return int(self.dataset(corpus.documents).count_rows(ds.field("doc_id").isin(rejected))) if len(rejected) else 0

    def valid_types(self, relations: Iterable[str]) -> list[tuple[str, str]]:
        self.require(SEMNET, "Semantic Network", "load semnet DIR")
        if not (wanted := list(relations)):
            return []
        if not (links := self.dataset(SEMNET).to_table(filter=ds.field("relation").isin(wanted)).to_pylist()):
            raise UserError(f"{self.root}: its Semantic Network has no types for {', '.join(wanted)}")
        return [(link["subject_type"], link["object_type"]) for link in links]

    def slices(self, table: Table = EXAMPLES) -> list[tuple[str, str]]:
        """The (recipe, relation) of each slice of examples."""
        return [(part["recipe"], part["relation"]) for part in self.partitions(table)]

    def choose_recipe(self, recipe: str | None, relation: str, clinical: bool = False) -> str:
        """With none named, it is `default`, or else the only one that has labelled the relation."""
        table = EXAMPLES.clinical if clinical else EXAMPLES
        slices, recipe = self.slices(table), recipe and recipe_name(recipe)
        if recipe and recipe.startswith(ALIGNED) and recipe in dict(slices):
            return recipe
        recipes = [name for name, about in slices if about == relation and not name.startswith(ALIGNED)]
        if (wanted := recipe or "default") in recipes:
            return wanted
        if len(recipes) == 1 and not recipe:
            return recipes[0]
        if not slices:
            raise UserError(f"{self.root}: this lake has no {table.name}; run `msds extract` first, or see --clinical")
        present = ", ".join(" ".join(names) for names in slices)
        raise UserError(f"{self.root}: choose the examples with --recipe and --relation; it has {present}")

    def examples(self, recipe: str | None, relation: str, clinical: bool = False) -> ds.Dataset:
        """One slice. An aligned recipe gives all its relations."""
        recipe = self.choose_recipe(recipe, relation, clinical)
        only = {} if recipe.startswith(ALIGNED) else {"relation": relation}
        return self.dataset(EXAMPLES.clinical if clinical else EXAMPLES, recipe=recipe, **only)

    def labeled(self, name: str, split: str, share: float = 1.0) -> pa.Table:
        """`share` keeps that much of its documents, and always the same ones."""
        for table in LABELED, LABELED.clinical:
            if rows := self.read(table, name=name, split=split):
                return rows.filter(is_drawn(hashes(rows["doc_id"].combine_chunks()), share, SHARE_SEED))
        raise UserError(f"{self.root}: this lake has no {split} split of a set named {name}; see `msds load labeled`")

    def held_out_sentences(self) -> HeldOut:
        return HeldOut(self.held_out()["sentence"].to_pylist())

    def held_out(self, **equal: str) -> pa.Table:
        """The `doc_id` and `sentence` of every pair in a development or test split."""
        tables = (self.dataset(table, **equal) for table in (LABELED, LABELED.clinical))
        return pa.concat_tables(rows.to_table(["doc_id", "sentence"], ds.field("split") != "train") for rows in tables)


def stream(rows: ds.Dataset, columns: list[str], size: int = 8192) -> Iterator[pa.RecordBatch]:
    """In order, holding little in memory: by default Arrow reads far ahead of a slow consumer."""
    options = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    scanner = rows.scanner(
        columns,
        batch_size=size,
        batch_readahead=0,
        fragment_readahead=0,
        use_threads=False,
        fragment_scan_options=options,
    )
    return filter(len, scanner.to_batches())
