import json
import re
from collections import Counter

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import article, article_set, deletion, write

from msds_spark.errors import UserError
from msds_spark.lake.examples import open_examples
from msds_spark.sources.labeled import READERS
from msds_spark.stages.align import align
from msds_spark.stages.load_labeled import load_labeled
from msds_spark.tables import EXAMPLES, LABELED, Reject


def read(file_format, *paths):
    records = list(READERS[file_format]([str(path) for path in paths]))
    return [r for r in records if not isinstance(r, Reject)], [r for r in records if isinstance(r, Reject)]


def texts(pair):
    return tuple(pair.sentence[entity.start : entity.end] for entity in (pair.subject, pair.object))


def test_crowdtruth_gives_the_papers_table_1(data):
    pairs, rejects = read("crowdtruth", data / "crowdtruth" / "ground_truth_treat.csv")
    assert Counter((pair.split, pair.label) for pair in pairs) == {
        ("test", 1): 291,
        ("test", 0): 315,
        ("train", 1): 1127,
        ("train", 0): 2251,
    }
    assert sum(pair.distant_label for pair in pairs if pair.split == "train") == 683
    assert all((pair.graded_label >= 0.5) == pair.label for pair in pairs if pair.split == "train")
    assert ("METOPROLOL", "ANGINA PECTORIS") in map(texts, pairs)
    assert not rejects


def test_crowdtruth_as_it_downloads_today(data, tmp_path):
    def damaged(text):
        return re.sub("(?i)na", "", text)

    path = data / "crowdtruth" / "ground_truth_treat.csv"
    today = write(tmp_path / "today.csv", damaged(path.read_text()).replace("Sent_id", "SID").replace("\n", "\r\n"))
    intact = {pair.doc_id: pair for pair in read("crowdtruth", path)[0]}
    pairs, rejects = read("crowdtruth", today)
    assert len(rejects) < 10
    assert all(pair[:1] + pair[5:] == intact[pair.doc_id][:1] + intact[pair.doc_id][5:] for pair in pairs)
    wrong = [
        p
        for p in pairs
        if p.sentence[: p.subject.start] != damaged(intact[p.doc_id].sentence[: intact[p.doc_id].subject.start])
    ]
    assert len(wrong) < 10


def test_crowdtruths_two_files_are_two_sets(msds, data):
    with pytest.raises(UserError, match="causes and treats; give each its own --name"):
        msds(load_labeled, [str(data / "crowdtruth")], "both", "crowdtruth")


def test_chemprot(data):
    pairs, rejects = read("chemprot", data / "chemprot")
    gold = sum(len(set(path.read_text().splitlines())) for path in (data / "chemprot").glob("*gold_standard.tsv"))
    assert sum(pair.label for pair in pairs) + len(rejects) == gold
    assert len(rejects) < 0.01 * gold
    assert {pair.split for pair in pairs} == {"train", "dev", "test"}
    assert ("dimemorfan", "sigma-1 receptor") in map(texts, pairs)


def test_i2b2(msds, tmp_path):
    for folder in "concept_assertion_relation_training_data/beth", "test":
        root = tmp_path / "i2b2" / folder
        write(root / "txt" / "r1.txt", "Header\r\n Her  fever fell with Tylenol after a CBC .\r\n")
        write(
            root / "concept" / "r1.con",
            'c="her fever" 2:1 2:2||t="problem"\nc="tylenol" 2:5 2:5||t="treatment"\n'
            'c="a cbc" 2:7 2:8||t="test"\nc="x" 9:0 9:0||t="test"\n',
        )
        write(root / "rel" / "r1.rel", 'c="tylenol" 2:5 2:5||r="TrIP"||c="her fever" 2:1 2:2\n')
    pairs, rejects = read("i2b2", tmp_path / "i2b2")
    expected = [("Tylenol", "Her  fever", "TrIP"), ("Her  fever", "a CBC", "NA"), ("Tylenol", "a CBC", "NA")]
    assert [(pair.split, *texts(pair), pair.relation) for pair in pairs] == [
        (split, *row) for split in ("train", "test") for row in expected
    ]
    assert len(rejects) == 2

    msds(load_labeled, [str(tmp_path / "i2b2")], "i2b2", "i2b2")
    assert (len(msds.rows(LABELED.clinical)), msds.lake.has(LABELED)) == (6, False)
    (root / "rel" / "r1.rel").unlink()
    with pytest.raises(UserError, match=r"no r1\.rel"):
        read("i2b2", tmp_path / "i2b2")


def line(text, subject, object_, relation):
    sides = ({"pos": [text.index(name), text.index(name) + len(name)], "type": "thing"} for name in (subject, object_))
    return json.dumps({"text": text, **dict(zip("ht", sides, strict=True)), "relation": relation}) + "\n"


def test_opennre(tmp_path):
    tokens = {"token": ["Big", "dose", "cures", "flu"], "h": {"pos": [0, 2]}, "t": {"pos": [3, 4]}, "relation": "Other"}
    write(
        tmp_path / "set_val.txt", json.dumps(tokens) + "\n\n" + line("a b", "a", "b", "r").replace("[2, 3]", "[2, 9]")
    )
    (pair,), (reject,) = read("opennre", tmp_path)
    assert (pair.split, texts(pair), pair.relation, reject.position) == ("dev", ("Big dose", "flu"), "NA", 3)
    with pytest.raises(UserError, match=r"bad\.jsonl: line 1"):
        read("opennre", write(tmp_path / "bad.jsonl", '{"text": "cut'))


def test_alignment(msds, tmp_path):
    held_out = "Budesonide was the one drug that eased her asthma in that long winter."
    train = [
        line("Budesonide eased ASTHMA.", "Budesonide", "ASTHMA", "treats"),
        line("Asthma: budesonide.", "budesonide", "Asthma", "treats"),
        line("Asthma, budesonide.", "Asthma", "budesonide", "NA"),  # outvoted
        line("Cough and heart failure.", "Cough", "heart failure", "NA"),
        line("Metformin, nausea.", "Metformin", "nausea", "causes"),
        line("Metformin or nausea.", "Metformin", "nausea", "NA"),  # a tie
    ]
    write(tmp_path / "set" / "train" / "a.jsonl", "".join(train))
    write(
        tmp_path / "set" / "test" / "a.jsonl",
        line(held_out, "Budesonide", "asthma", "treats") + line("Furosemide, edema.", "Furosemide", "edema", "treats"),
    )
    msds(load_labeled, [str(tmp_path / "set")], "mine", "opennre")
    sentences = [f"On day {day} her asthma, bad asthma, met budesonide." for day in range(6)]
    others = [
        "Heart-failure and cough.",
        "Cardiac failure and cough.",
        "Metformin and nausea.",
        "Furosemide for edema.",
        f"Yes, {held_out.upper()}",
    ]
    medline = write(
        tmp_path / "a.xml",
        article_set(*(article(pmid, text) for pmid, text in enumerate(sentences + sentences + others, 1))),
    )
    msds.load(medline=medline, notes=write(tmp_path / "n.txt", "Cough with heart\nfailure."))

    def aligned(table=EXAMPLES):
        return {(row["relation"], row["label"], row["sentence"]) for row in msds.rows(table, recipe="aligned:mine")}

    counts = msds(align, "mine")
    assert aligned() == {*(("treats", 1, text) for text in sentences), ("NA", 0, others[0])}
    assert aligned(EXAMPLES.clinical) == {("NA", 0, "Cough with heart\nfailure.")}
    assert [counts[name] for name in ("triplets", "NA_triplets", "instances", "NA_instances")] == [1, 1, 6, 2]
    assert {row["sentence"][: row["object_end"]][-10:] for row in msds.rows(EXAMPLES, label=1)} == {"bad asthma"}

    choices = []
    for seed, partitions in (0, 1), (0, 5), (1, 1):
        assert msds(align, "mine", align__cap=3, align__seed=seed, spark__partitions=partitions)["instances"] == 3
        choices.append(msds.rows(EXAMPLES))
    assert choices[0] == choices[1] != choices[2]

    msds.load(mesh=SAMPLE_KNOWLEDGE["mesh"])
    msds(align, "mine", align__match="concept")
    assert ("NA", 0, others[1]) in aligned()
    assert open_examples(msds.lake, "aligned:mine", "treats").count_rows() == 8
    with pytest.raises(UserError, match="choose the examples"):
        open_examples(msds.lake, None, "treats")


def test_what_is_aligned_from_a_clinical_set_is_clinical(msds, tmp_path):
    mine = write(tmp_path / "a.jsonl", line("Budesonide eased asthma.", "Budesonide", "asthma", "TrAP"))
    msds(load_labeled, [str(mine)], "ward", "opennre", clinical=True)
    medline = write(tmp_path / "a.xml", article_set(*(article(n, f"Budesonide for asthma {n}.") for n in (1, 2))))
    msds.load(medline=medline, notes=write(tmp_path / "n.txt", "Asthma, on budesonide."), **SAMPLE_KNOWLEDGE)
    assert msds(align, "ward")["instances"] == 3
    assert sorted(row["source"] for row in msds.rows(EXAMPLES.clinical)) == ["medline", "medline", "notes"]
    assert not (msds.root / "examples").exists()
    assert not (msds.root / "ledger").exists()

    msds(medline=write(tmp_path / "b.xml", article_set(deletion(1))))
    assert sorted(row["source"] for row in msds.rows(EXAMPLES.clinical)) == ["medline", "notes"]
