import pandas as pd
import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import THERAPY, article, article_set, as_lines, invented_pairs, invented_trials, write
from processes import ROOT, cli

from msds_spark.errors import UserError
from msds_spark.lake.examples import example_slices
from msds_spark.supervise.pairs import MOST_MENTIONS
from msds_spark.supervise.recipe import BUILT_IN, load_recipe, recipe_name
from msds_spark.tables import ARTICLES, EXAMPLES, SENTENCES

SIDE_EFFECT = ["Budesonide/adverse effects", "Cough/chemically induced"]
BOTH_DRUGS = [*THERAPY, "Albuterol/therapeutic use"]
ARTICLES_ = {
    1: ("Budesonide for asthma. Cough with budesonide.", [*THERAPY, *SIDE_EFFECT]),
    2: ("Budesonide prevented pneumonia.", ["Budesonide/therapeutic use", "Pneumonia/prevention & control"]),
    3: ("Budesonide plus albuterol eased asthma. Budesonide or albuterol for asthma.", BOTH_DRUGS),
    **dict.fromkeys(range(10, 20), ("Obesity causes asthma.", ["Obesity/complications", "Asthma/etiology"])),
    **dict.fromkeys(range(20, 30), ("Spirometry detected asthma.", ["Spirometry/methods", "Asthma/diagnosis"])),
    **dict.fromkeys(range(30, 40), ("Budesonide caused cough.", SIDE_EFFECT)),
}


@pytest.fixture(scope="module")
def lake(new_lake, tmp_path_factory):
    folder, msds = tmp_path_factory.mktemp("default"), new_lake()
    test = "*NEWRECORD\nMH = Spirometry\nMN = E01.370\nST = T060\nUI = D999999\n"
    relations = {"T148": "prevents", "T147": "causes", "T163": "diagnoses", "T154": "treats"}
    definitions = [f"RL|{ui}|{name}||||||||\n" for ui, name in relations.items()]
    write(folder / "SRDEF", "".join([*definitions, *(f"STY|{ui}|{ui}||||||||\n" for ui in ("T121", "T047", "T184"))]))
    write(folder / "SRSTRE1", "".join(f"T121|{ui}|{kind}|\n" for ui in relations for kind in ("T047", "T184")))
    records = (article(pmid, "", *content) for pmid, content in ARTICLES_.items())
    mesh = [SAMPLE_KNOWLEDGE["mesh"], write(folder / "test.bin", test)]
    msds.load(medline=write(folder / "a.xml", article_set(*records)), mesh=mesh, semnet=folder)
    return msds


def labelled(msds, relation, recipe="default", name="default"):
    counts = msds(recipe=recipe, relation=relation)
    assert (
        sum(count for key, count in counts.items() if key.startswith(("dropped", "negatives", "positives")))
        == counts["pairs_of_spans"]
    )
    rows = msds.rows(EXAMPLES, recipe=name, relation=relation)
    assert [sum(row["label"] == label for row in rows) for label in (0, 1)] == [
        counts["negatives"],
        counts["positives"],
    ]
    for row in rows:
        row["pair"] = tuple(
            row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]].lower() for role in ("subject", "object")
        )
    return rows


@pytest.mark.parametrize(
    ("relation", "positives", "negative"),
    [
        ("treats", {"budesonide asthma", "albuterol asthma", "budesonide pneumonia"}, "budesonide cough"),
        ("prevents", {"budesonide pneumonia"}, "pneumonia budesonide"),
        ("causes", {"obesity asthma", "budesonide cough"}, "cough budesonide"),
        ("diagnoses", {"spirometry asthma"}, None),
    ],
)
def test_each_relation_has_its_direction(lake, relation, positives, negative):
    rows = labelled(lake, relation)
    assert {" ".join(row["pair"]) for row in rows if row["label"]} == positives
    assert not negative or negative in {" ".join(row["pair"]) for row in rows if not row["label"]}


def test_a_combination_shares_an_id(lake):
    rows = labelled(lake, "combination")
    together = [row for row in rows if row["label"]]
    assert sorted(row["pair"] for row in together) == [("albuterol", "asthma"), ("budesonide", "asthma")]
    assert together[0]["group_id"] == together[1]["group_id"] is not None
    assert {(row["group_id"], "plus" in row["sentence"]) for row in rows if not row["label"]} == {(None, False)}


def test_a_new_relation_needs_no_code(lake, tmp_path):
    recipe = """\ufeffqualifiers: {cause: [Complications], effect: [etiology]}\r
relations:\r
  worsens:\r
    like: causes\r
    reads: [{article: cause}]\r
    rules: [{name: forwards, label: 1, subject: cause, object: effect}, {name: back, label: 0, subject: effect}]\r
"""
    rows = labelled(lake, "worsens", write(tmp_path / "mine.yaml", recipe), "mine")
    assert {(*row["pair"], row["rule"]) for row in rows} == {
        ("obesity", "asthma", "forwards"),
        ("asthma", "obesity", "back"),
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "subject: use, object",
            "subject: uses, object",
            "condition in mesh_headings 'uses'; the nearest valid one is 'use'",
        ),
        ("[therapeutic use,", "[therapeutic uses,", "nearest valid one is 'therapeutic use'"),
        ("label: 1", "label: 2", "label"),
        ("name: known_pair", "name: mesh_headings", "two rules"),
        ("relations:", "patterns: {open: '('}\nrelations:", "the pattern open"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, old, new, message):
    path = write(tmp_path / "mine.yaml", (ROOT / "conf" / "recipes" / "paper.yaml").read_text().replace(old, new))
    with pytest.raises(UserError, match=f"mine.yaml: .*{message}"):
        load_recipe(str(path), "treats")


@pytest.mark.slow
def test_other_articles_are_sampled_alike_by_every_stage(new_lake, tmp_path):
    others = (article(pmid, "Metformin and cough.", "", ["Cough/etiology"]) for pmid in range(1, 2001))
    path, whole, thin = write(tmp_path / "a.xml", article_set(*others)), new_lake(), new_lake()
    whole(medline=path, recipe="default", spark__partitions=3, **SAMPLE_KNOWLEDGE)
    thin(medline=path, recipe="default", only_needed=True, **SAMPLE_KNOWLEDGE)
    assert len(whole.rows(SENTENCES)) == len(thin.rows(ARTICLES)) == pytest.approx(300, abs=50)
    assert whole.rows(EXAMPLES) == thin.rows(EXAMPLES) != []

    with pytest.raises(UserError, match=r"a\.xml was loaded with --only-needed for another recipe"):
        thin(recipe="tds")
    assert thin(recipe="paper")["kept"] == 0  # The default recipe reads all that the paper's does.
    thin.load(medline=path)
    assert thin(recipe="tds")["kept"] == 2000


def test_a_crowded_sentence_is_counted_and_not_paired(msds, tmp_path):
    crowded = " and ".join(["budesonide for asthma"] * MOST_MENTIONS)
    path = write(tmp_path / "a.xml", article_set(article(1, "Budesonide for asthma.", crowded, THERAPY)))
    counts = msds(medline=path, **SAMPLE_KNOWLEDGE)
    assert (counts["sentences_too_crowded"], counts["positives"]) == (1, 1)


@pytest.mark.slow
def test_the_ablation_and_the_curve(msds, tmp_path):
    msds(
        medline=write(tmp_path / "a.xml", article_set(*invented_trials(range(1, 200)))),
        recipe="default",
        **SAMPLE_KNOWLEDGE,
    )
    assert (
        cli(
            "load",
            "labeled",
            write(tmp_path / "dev.jsonl", as_lines(invented_pairs(40))),
            "--name",
            "mine",
            "--format",
            "opennre",
            "--lake",
            msds.root,
        )
        == 0
    )
    options = ["--labeled", "mine", "--seeds", 1, "--epochs", 1, "--lake", msds.root, "--out", tmp_path]
    assert cli("experiment", "ablation", "--recipe", "paper", *options) == cli("experiment", "curve", *options) == 0
    table = pd.read_csv(tmp_path / "ablation.csv").set_index("variant")
    assert table["positives"].to_dict() == {
        "all rules": 398,
        "without mesh_headings": 0,
        "without known_pair": 398,
        "without type_valid_unknown": 398,
    }
    assert example_slices(msds.lake) == [("default", "treats")]
    assert pd.read_csv(tmp_path / "curve.csv")["positives"].tolist() == pytest.approx([300, 398], abs=15)


def test_a_changed_copy_of_a_built_in_recipe_has_a_slice_of_its_own(tmp_path):
    copy = write(tmp_path / "default.yaml", BUILT_IN["default"].read_bytes())
    assert load_recipe(str(copy), "treats").name == recipe_name(str(copy)) == "default"
    write(copy, copy.read_text().replace("rate: 0.2", "rate: 0.9"))
    assert load_recipe(str(copy), "treats").name == recipe_name(str(copy)) == "my-default"
