"""A lake that is kept up to date, with its examples and predictions."""

import json
import random
import shutil
from unittest import mock

import pyarrow as pa
import pytest
import torch
from conftest import SAMPLE_KNOWLEDGE, predict_lake
from invented import (
    THERAPY,
    article,
    article_set,
    deletion,
    invented_pairs,
    invented_trials,
    write,
    write_umls,
)
from processes import cli
from safetensors.torch import save_file

from msds_spark import predicting
from msds_spark.spark import dataframes
from msds_spark.stages import extract, pipeline, predict
from msds_spark.stages.align import align
from msds_spark.tables import (
    ARTICLES,
    EVIDENCE,
    EXAMPLES,
    FACTS,
    PREDICATIONS,
    PREDICTIONS,
    RUNS,
    SENTENCES,
    TABLES,
    VERDICTS,
)
from msds_training.predictor import Predictor
from msds_training.text import Extractor

DERIVED = (ARTICLES, SENTENCES, EXAMPLES, PREDICTIONS, VERDICTS, EVIDENCE, FACTS)


def nlm_file(folder, number, *records):
    return write(folder / f"pubmed24n{number:04}.xml", article_set(*records))


@pytest.mark.usefixtures("adaptive")
def test_updates_in_any_order_give_the_lake_that_one_run_does(new_lake, trained, tmp_path, monkeypatch):
    rng, files = random.Random(1), []
    for number in range(3):
        unindexed = [article(pmid, "Budesonide for asthma.") for pmid in rng.sample(range(1, 40), 3)]
        records = [
            *invented_trials(rng.sample(range(1, 40), 15), number),
            *unindexed,
            *map(deletion, rng.sample(range(1, 40), 3)),
        ]
        files.append(nlm_file(tmp_path, number, *records))
    updated, fresh = new_lake(), new_lake()
    for msds, loads in (fresh, [files]), (updated, [files[1], files[2], files[0]]):
        if msds is updated:  # It takes the routes that a large lake would.
            monkeypatch.setattr(predict, "DOCUMENTS_PER_WAVE", 9)
            monkeypatch.setattr(predict, "SENTENCES_AT_ONCE", 2)
            for module in dataframes, extract:
                monkeypatch.setattr(module, "MOST_ROWS_TO_BROADCAST", 0)
        for medline in loads:
            counts = msds(predicting.run, medline=medline, recipe="default", model=trained.model, **SAMPLE_KNOWLEDGE)
        msds.counts = counts | {"documents_scored_now": None}
    assert updated.counts == fresh.counts
    assert not [run["stage"] for run in updated.rows(RUNS) if run["stage"].startswith("sweep")]
    for table in DERIVED:
        assert updated.rows(table) == fresh.rows(table) != []


def test_only_what_changed_is_done_again_and_nothing_stale_survives(msds, trained, tmp_path):
    msds(medline=nlm_file(tmp_path, 1, *invented_trials(range(1, 21))), recipe="tds", **SAMPLE_KNOWLEDGE)
    pairs = [{"text": "Cough and budesonide", "h": {"pos": [10, 20]}, "t": {"pos": [0, 5]}, "relation": "it's R:1"}]
    assert (
        cli(
            "load",
            "labeled",
            write(tmp_path / "a.jsonl", json.dumps(pairs[0])),
            "--name",
            "a",
            "--format",
            "opennre",
            "--lake",
            msds.root,
        )
        == 0
    )
    assert msds(align, "a")["instances"] > 0
    assert msds()["new_or_revised"] == msds(predict_lake, trained.model, None)["documents_scored_now"] == 20

    kept = [table for table in TABLES if table != RUNS]
    before = msds.lake.versions(kept)
    assert msds()["new_or_revised"] == msds(predict_lake, trained.model, None)["documents_scored_now"] == 0
    msds(align, "a")
    assert msds.lake.versions(kept) == before

    aligned = msds.rows(EXAMPLES, recipe="aligned:a")[0]["doc_id"]
    revised = "1" if aligned != "1" else "2"
    update = nlm_file(
        tmp_path,
        2,
        deletion(aligned),
        article(revised, "Asthma and budesonide.", "", THERAPY),
        article(99, "Not indexed."),
    )
    assert msds(medline=update)["new_or_revised"] == 1
    for table in EXAMPLES, PREDICTIONS, VERDICTS, EVIDENCE:
        assert {row["sentence"] for row in msds.rows(table) if row["doc_id"] in (aligned, revised)} <= {
            "Asthma and budesonide."
        }
    assert not any({aligned, revised} & set(row["doc_ids"]) for row in msds.rows(FACTS))
    counts = msds(predict_lake, trained.model, None)
    assert counts["documents_scored_now"] == 2  # No recipe reads one of them, so it is annotated now.
    assert msds(pairs=write(tmp_path / "more.csv", "subject,object\nD900002,D900007\n"))["new_or_revised"] == 20


def test_a_bad_model_is_refused_before_any_work(trained, tmp_path, capsys):
    before = trained.lake.versions(TABLES)
    for command in ["run", "--medline", nlm_file(tmp_path, 1, article(999))], ["update", "--to", tmp_path / "new"]:
        with mock.patch("msds_spark.fetch.fetch_pubmed", side_effect=AssertionError):
            assert cli(*command, "--model", tmp_path, "--lake", trained.root) == 1
        assert "there is no finished model here" in capsys.readouterr().err
    assert trained.lake.versions(TABLES) == before


def test_a_lake_and_a_model_agree_with_a_text(trained, capsys):
    (fact,) = trained.rows(FACTS, subject_name="Budesonide", object_name="Asthma")
    stated = [
        row for row in trained.rows(PREDICTIONS, subject_id="D900002", object_id="D900001") if row["score"] >= 0.5
    ]
    assert (fact["sentences"], fact["doc_ids"], fact["is_novel"]) == (
        len(stated),
        sorted({row["doc_id"] for row in stated}),
        False,
    )
    assert trained.rows(FACTS, subject_name="Metformin", object_name="Asthma")[0]["is_novel"]
    assert not trained.rows(FACTS, object_name="Cough")

    (found,) = Extractor(trained.model)(f"{stated[0]['sentence']} Cough developed after budesonide.")
    assert (*found[:3], found.score) == ("Budesonide", "treats", "Asthma", pytest.approx(stated[0]["score"]))
    assert cli("predict", trained.model, "--text", "Nothing here.") == 0
    assert "It names no concept" in capsys.readouterr().out


def test_a_placebo_is_not_said_to_treat_anything(msds, trained, tmp_path):
    placebo = "\n*NEWRECORD\nRECTYPE = D\nMH = Placebos\nENTRY = Placebo\nMN = D26.660\nUI = D010919\n"
    mesh = write(tmp_path / "mesh.bin", SAMPLE_KNOWLEDGE["mesh"].read_text() + placebo)
    text = "We gave budesonide or placebo to 5 people with asthma."
    msds(medline=nlm_file(tmp_path, 1, article(7, text, "", THERAPY)), **SAMPLE_KNOWLEDGE | {"mesh": mesh})
    msds(predict_lake, trained.model, None)
    assert "D010919" in [mention["concept_id"] for mention in msds.rows(SENTENCES)[0]["mentions"]]
    assert [row["subject_id"] for row in msds.rows(PREDICTIONS)] == ["D900002"]
    assert [found.subject for found in Extractor(trained.model, msds.root)(text, 0)] == ["budesonide"]


def test_notes_are_scored_into_the_clinical_tables_and_predications_load_as_semmeddb(msds, trained, tmp_path):
    text = "We gave budesonide to 5 people with asthma."
    inputs = {
        "medline": nlm_file(tmp_path, 1, article(7, text, "", THERAPY)),
        "notes": write(tmp_path / "a.txt", f"{text} Secret."),
    }
    msds(umls=write_umls(tmp_path / "umls"), semnet=SAMPLE_KNOWLEDGE["semnet"], **inputs)
    msds(predict_lake, trained.model, None)
    assert [[row["source"] for row in msds.rows(table)] for table in (PREDICTIONS, PREDICTIONS.clinical)] == [
        ["medline"],
        ["notes"],
    ]

    write(
        tmp_path / "umls" / "MRCONSO.RRF",
        (tmp_path / "umls" / "MRCONSO.RRF").read_text().replace("Inventicort", "Secret"),
    )
    msds(lambda job: (pipeline.load(job), pipeline.catch_up_and_extract(job)), umls=tmp_path / "umls")
    assert msds(predict_lake, trained.model, None)["documents_scored_now"] == 1

    assert cli("export", "--format", "predication", "--out", tmp_path / "p.csv", "--lake", msds.root) == 0
    msds.load(semmeddb=tmp_path / "p.csv")
    (row,) = msds.rows(PREDICATIONS)
    assert [row[name] for name in ("doc_id", "predicate", "subject_ids", "subject_type", "object_name")] == [
        "7",
        "TREATS",
        ["C9000002"],
        "phsu",
        "Asthma",
    ]
    before = msds.lake.versions([PREDICATIONS])
    msds.load(semmeddb=tmp_path / "p.csv")
    assert msds.lake.versions([PREDICATIONS]) == before


def test_predications_take_the_ids_of_a_vocabulary_loaded_later(trained, msds, tmp_path):
    shutil.copytree(trained.root, msds.root)
    msds.load(umls=write_umls(tmp_path / "umls"))
    assert cli("export", "--format", "predication", "--out", tmp_path / "p.csv", "--lake", msds.root) == 0
    assert '"C9000001","Asthma"' in (tmp_path / "p.csv").read_text()


def test_a_model_of_the_first_release_opens(tmp_path):
    write(tmp_path / "model.json", json.dumps({"format": 1, "sizes": {}, "model": "logistic", "relation": "treats"}))
    save_file(
        {"weight": torch.zeros(1 << 18), "bias": torch.tensor(1.0), "idf": torch.ones(1 << 18)},
        tmp_path / "model.safetensors",
    )
    relations, scores = Predictor(tmp_path).best(invented_pairs(1).to_batches()[0])
    assert (relations, scores.tolist()) == (pa.array(["treats"]), pytest.approx([0.731], abs=1e-3))
