"""Lakes that release 0.3.0 wrote."""

import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE_KNOWLEDGE, Msds
from invented import write_metamap
from processes import cli

from msds_spark.errors import UserError
from msds_spark.lake.base import FORMAT_VERSION
from msds_spark.stages import pipeline
from msds_spark.tables import (
    ANCESTORS,
    ARTICLES,
    CONCEPTS,
    EVIDENCE,
    EXAMPLES,
    FACTS,
    LEDGER,
    PREDICTIONS,
    REJECTS,
    RUNS,
    SENTENCES,
    TABLES,
)


@pytest.fixture
def old(spark, tmp_path):
    with tarfile.open(Path(__file__).with_name("format3") / "lakes.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return lambda name: Msds(spark, tmp_path / name)


def stored_rows(msds):
    """Leave out the columns that format 4 adds."""
    added = ("is_retracted", "sentence_count", "mentions_digest", "assertion")
    derived = ("files", "concepts", "ancestors", "verdicts", "evidence", "facts")
    return {
        table.name: sorted(
            repr([value for name, value in row.items() if name not in added]) for row in msds.rows(table)
        )
        for table in TABLES
        if table.name.removeprefix("clinical/") not in (RUNS.name, LEDGER.name, REJECTS.name, *derived)
    }


def support(facts, but=None):
    found = {(row["subject_name"], row["relation"], row["object_name"]): {*row["doc_ids"]} - {but} for row in facts}
    return {fact: documents for fact, documents in found.items() if documents}


def test_a_lake_opens_whole_and_its_clinical_rows_are_moved(old, new_lake, tmp_path):
    msds = old("builtin")
    before, misplaced = stored_rows(msds), msds.rows(EXAMPLES, recipe="aligned:ward")
    assert cli("status", "--lake", msds.root) == cli("query", "what-treats", "asthma", "--lake", msds.root) == 0
    assert cli("export", "--recipe=aligned:ward", "--format=csv", "--out", tmp_path / "x", "--lake", msds.root) == 1

    with pytest.raises(UserError, match="run `msds migrate --lake "):
        msds.lake.stored_table("evidence")
    facts = {table: msds.rows(table) for table in (FACTS, FACTS.clinical)}

    assert cli("migrate", "--lake", msds.root) == 0
    assert msds.lake.format() == FORMAT_VERSION
    for table, rows in facts.items():  # They lose the retracted article, and no more.
        assert support(msds.rows(table)) == support(rows, but="500") != {}
        assert all(row["evidence_score"] == row["documents"] for row in msds.rows(table))
    assert {row["assertion"] for row in msds.rows(PREDICTIONS)} == {"asserted"}
    assert {row["doc_id"] for row in msds.rows(EVIDENCE)} == set().union(*support(msds.rows(FACTS)).values())
    assert msds.rows(ANCESTORS, concept_id="D900002") == [{"concept_id": "D900002", "ancestor_id": "D900032"}]
    assert {row["is_generic"] is None for row in msds.rows(CONCEPTS)} == {False}
    after = stored_rows(msds)
    for tables in before, after:
        tables["examples"] = sorted(tables["examples"] + tables.pop("clinical/examples"))
    assert after == before
    assert msds.rows(EXAMPLES.clinical, recipe="aligned:ward", source="medline") == misplaced != []
    assert not any(
        "Zyxwvut" in repr(pq.read_table(file).to_pylist()) for file in msds.root.glob("examples/**/*.parquet")
    )
    assert not any("TrAP" in row["slice"] for row in msds.rows(LEDGER))
    assert [row["doc_id"] for row in msds.rows(ARTICLES, is_retracted=True)] == ["500"]
    assert [(row["doc_id"], row["source"]) for row in msds.rows(REJECTS)] == [("8", "notes")]

    # The other slices then lose the rows of the retracted article, and no more.
    others = [row for row in msds.rows(EXAMPLES) if row["recipe"] != "default" and row["doc_id"] != "500"]
    msds(recipe="default")
    assert [row for row in msds.rows(EXAMPLES) if row["recipe"] != "default"] == others
    assert {row["recipe"] for row in msds.rows(EXAMPLES.clinical)} == {"tds", "aligned:ward"}
    assert msds.rows(EXAMPLES.clinical, source="medline") == [row for row in misplaced if row["doc_id"] != "500"]
    assert {"500", "501"} & {pmid for fact in msds.rows(FACTS) for pmid in fact["doc_ids"]} == {"501"}
    fresh = new_lake()
    fresh(medline=tmp_path / "in" / "pubmed*", recipe="default", **SAMPLE_KNOWLEDGE)
    assert msds.rows(EXAMPLES, recipe="default") == fresh.rows(EXAMPLES)


def test_metamaps_work_is_not_done_again(old, tmp_path):
    msds = old("metamap")
    before = stored_rows(msds)
    msds(pipeline.catch_up_and_extract)
    assert stored_rows(msds) == before
    msds.annotate(annotator="metamap", metamap__binary=write_metamap(tmp_path / "mm"))
    assert "Budesonide" not in (tmp_path / "mm" / "records").read_text()
    assert len(msds.rows(SENTENCES)) == 2
    with pytest.raises(UserError, match="--only-needed for another recipe"):
        msds(recipe="default")
