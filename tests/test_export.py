import json

import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE_KNOWLEDGE
from datasets import Dataset
from invented import THERAPY, article, article_set, write

from msds_spark.cli import main
from msds_spark.tables import EXAMPLES


@pytest.fixture
def export(tmp_path):
    def run(msds, file_format, *options):
        out = tmp_path / f"examples.{file_format}"
        assert main(["export", "--lake", str(msds.root), "--format", file_format, "--out", str(out), *options]) == 0
        return out

    return run


def test_parquet_and_opennre_hold_the_slice(sample_lake, export):
    rows = sample_lake.rows(EXAMPLES)
    assert sorted(pq.read_table(export(sample_lake, "parquet")).to_pylist(), key=repr) == rows
    lines = {row["example_id"]: row for row in map(json.loads, export(sample_lake, "opennre").read_text().splitlines())}
    assert len(lines) == len(rows)
    for row in rows:
        line = lines[row["example_id"]]
        assert (line["text"], line["h"]["pos"]) == (row["sentence"], [row["subject_start"], row["subject_end"]])
        assert line["relation"] == ("treats" if row["label"] else "NA")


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
