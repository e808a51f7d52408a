import csv
import json
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE_KNOWLEDGE
from datasets import Dataset
from invented import THERAPY, article, article_set, write
from invented_facts import FORMULA, STATEMENTS, write_facts
from processes import cli

from msds_spark.cli import main
from msds_spark.config import load_config
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.tables import EXAMPLES
from msds_training.sources import read_source


@pytest.fixture
def export(tmp_path):
    def run(msds, file_format, *options):
        out = tmp_path / f"examples.{file_format}"
        assert main(["export", "--lake", str(msds.root), "--format", file_format, "--out", str(out), *options]) == 0
        return out

    return run


def test_parquet_and_opennre_hold_the_slice(sample_lake, export):
    rows = sample_lake.rows(EXAMPLES)
    assert sorted(pq.read_table(export(sample_lake, "parquet")).drop_columns("split").to_pylist(), key=repr) == rows
    lines = {row["example_id"]: row for row in map(json.loads, export(sample_lake, "opennre").read_text().splitlines())}
    assert len(lines) == len(rows)
    for row in rows:
        line = lines[row["example_id"]]
        assert (line["text"], line["h"]["pos"]) == (row["sentence"], [row["subject_start"], row["subject_end"]])
        assert (line["relation"], line["rule"]) == ("treats" if row["label"] else "NA", row["rule"])


def test_every_relation_is_exported_and_a_document_has_one_split(tmp_path):
    lake, out = ArrowLake(str(write_facts(tmp_path / "lake"))), tmp_path / "examples.parquet"
    rows = [
        {"example_id": f"{pmid}{relation}", "doc_id": str(pmid), "recipe": "default", "relation": relation}
        for pmid in range(500)
        for relation in ("treats", "causes")
    ]
    lake.append(EXAMPLES, pa.Table.from_pylist(rows, EXAMPLES.schema))

    def exported(*options):
        assert cli("export", "--format", "parquet", "--out", out, "--lake", lake.root, *options) == 0
        return pd.read_parquet(out)

    whole = exported("--relation", "all")
    assert (len(whole), whole.groupby("doc_id")["split"].nunique().max()) == (1000, 1)
    assert whole["split"].value_counts().to_dict() == pytest.approx({"train": 800, "dev": 100, "test": 100}, abs=40)
    assert set(exported("--split", "dev")["doc_id"]) == set(whole[whole["split"] == "dev"]["doc_id"])


@pytest.mark.parametrize(("file_format", "loader"), [("parquet", "parquet"), ("opennre", "json"), ("csv", "csv")])
def test_hugging_face_datasets_loads_it(sample_lake, export, tmp_path, file_format, loader):
    read = getattr(Dataset, f"from_{loader}")
    loaded = read(str(export(sample_lake, file_format)), cache_dir=str(tmp_path / "cache"))
    assert sorted(zip(loaded["example_id"], loaded["label"], strict=True)) == [
        (row["example_id"], row["label"]) for row in sample_lake.rows(EXAMPLES)
    ]


def test_a_sample_is_seeded_and_has_its_size_and_ratio(sample_lake, export):
    def draw(*options):
        return pd.read_parquet(export(sample_lake, "parquet", "--ratio", "1:2", *options))

    first = draw("--size", "9")
    assert first["label"].value_counts().to_dict() == {0: 6, 1: 3}
    assert first.equals(draw("--size", "9"))
    assert not first.equals(draw("--size", "9", "--seed", "1"))
    largest = draw()
    assert set(first["example_id"]) < set(largest["example_id"])
    assert largest["label"].sum() * 3 == len(largest)


def test_a_sample_too_large_is_refused(sample_lake, tmp_path, capsys):
    out = write(tmp_path / "kept.csv", "as it was")
    assert main(["export", "--lake", str(sample_lake.root), "--format", "csv", "--out", str(out), "--size", "999"]) == 1
    assert "needs 999 examples" in capsys.readouterr().err
    assert out.read_text() == "as it was"


def test_csv_holds_no_formula_and_keeps_its_offsets(msds, export, tmp_path):
    titles = ["=1+1 budesonide for asthma", 'β, "budesonide" for asthma']
    records = (article(pmid, title, "", THERAPY) for pmid, title in enumerate(titles, 1))
    msds(medline=write(tmp_path / "a.xml", article_set(*records)), **SAMPLE_KNOWLEDGE)
    table = pd.read_csv(export(msds, "csv"))
    assert sorted(table["sentence"]) == [f"'{titles[0]}", titles[1]]
    assert {row.sentence[row.subject_start : row.subject_end] for row in table.itertuples()} == {"budesonide"}


def test_one_relations_negative_does_not_contradict_anothers_positive(tmp_path):
    labels = [("1", "treats", 1), ("1", "causes", 0), ("2", "treats", 0), ("2", "causes", 1), ("3", "treats", 0)]
    pair = {"sentence": "A and B", "subject_start": 0, "subject_end": 1, "object_start": 6, "object_end": 7}
    rows = [pair | {"doc_id": doc_id, "relation": relation, "label": label} for doc_id, relation, label in labels]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "all.parquet")
    source = read_source(load_config(overrides={"train.input": str(tmp_path / "all.parquet"), "relation": "all"}))
    taught = [(row["doc_id"], source.classes[row["label"]]) for batch in source.pairs for row in batch.to_pylist()]
    assert taught == [("1", "treats"), ("2", "causes"), ("3", "NA")]


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    return SimpleNamespace(root=write_facts(tmp_path_factory.mktemp("export") / "lake"))


def test_facts_are_ranked_in_the_format_of_the_files_name(facts, tmp_path):
    readers = {"csv": pd.read_csv, "tsv": pd.read_table, "json": pd.read_json, "parquet": pd.read_parquet}
    tables = {}
    for suffix, read in readers.items():
        out = tmp_path / f"facts.{suffix}"
        assert cli("export", "--format", "facts", "--relation", "treats", "--out", out, "--lake", facts.root) == 0
        tables[suffix] = read(out)
        assert tables[suffix]["evidence_score"].tolist() == [3.25, 1, 0.75]
    assert (tables["csv"]["subject_name"][1], tables["json"]["subject_name"][1]) == (f"'{FORMULA}", FORMULA)
    assert tables["csv"]["doc_ids"][0] == "1|2"


def test_a_graph_has_an_edge_for_each_verdict(facts, export):
    nodes, edges = (pd.read_table(export(facts, "kgx") / f"{name}.tsv") for name in ("nodes", "edges"))
    assert set(nodes["id"]) == {*edges["subject"], *edges["object"]}
    assert (edges["id"].is_unique, len(edges)) == (True, 8)
    categories = dict(zip(nodes["id"], nodes["category"].str.removeprefix("biolink:"), strict=True))
    assert [categories[one] for one in ("MESH:D800002", "MESH:D800003", "MESH:D800008", "msds:own1")] == [
        *("Disease", "PhenotypicFeature", "Protein", "ChemicalEntity")
    ]
    some = edges[edges["subject"].isin(["MESH:D800005", "MESH:D800009"])]
    assert some[["predicate", "negated", "publications"]].to_numpy().tolist() == [
        ["biolink:causes", False, "PMID:5"],
        ["biolink:treats", False, "PMID:1|PMID:2"],
        ["biolink:treats", True, "PMID:3"],
        ["biolink:contraindicated_in", False, "PMID:11"],
    ]


def test_predications_have_negation_novelty_and_their_sentences(facts, export):
    predications, sentences = (
        {row[key]: row for row in csv.reader(export(facts, name).read_text().splitlines(), escapechar="\\")}
        for name, key in (("predication", 2), ("sentence", 0))
    )
    assert [predications[pmid][3] for pmid in ("1", "3", "5", "11")] == ["TREATS", "NEG_TREATS", "CAUSES", "NEG_TREATS"]
    assert "4" not in predications
    assert predications["13"][4:12] == ["D800005", "Donepezil", "phsu", "1", "D800004", "Disease", "dsyn", "0"]
    assert {row[1] for row in predications.values()} == set(sentences)
    sentence = f"{FORMULA} 𝛽 treats, asserted: Nausea."
    assert sentences[predications["12"][1]][1:7] == ["12", "ab", "2", "5", sentence, str(5 + len(sentence))]


def test_models_are_exported_together_unless_they_share_a_relation(tmp_path, capsys):
    lake = write_facts(tmp_path / "lake", STATEMENTS[:1])
    write_facts(lake, STATEMENTS[4:5], model="harms")
    command = "export", "--format", "predication", "--out", tmp_path / "p.csv", "--lake", lake
    assert cli(*command) == 0
    assert capsys.readouterr().out.startswith("2 predications")
    write_facts(lake, STATEMENTS[:2], model="newer")
    assert cli(*command) == cli(*command, "--relation", "prevents") == 1
    assert "choose the predictions with --model" in capsys.readouterr().err
    assert cli(*command, "--model", "harms") == cli(*command, "--relation", "causes") == 0
    assert capsys.readouterr().out.count("1 predications") == 2
