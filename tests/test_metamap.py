"""MetaMap itself is licensed. The parser runs on its real output, and the driver against a stand-in."""

import math
import pickle
import re
import socket
import subprocess
import sys

import numpy as np
import psutil
import pyarrow as pa
import pytest
from conftest import SAMPLE_KNOWLEDGE, predict_lake, wait_for
from hypothesis import given
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, write, write_metamap, write_umls

from msds_spark.annotate.kernel import AnnotationKernel
from msds_spark.annotate.metamap import MetaMap, to_ascii
from msds_spark.annotate.mmi import hits_in, record_of
from msds_spark.annotate.protocol import Mentions
from msds_spark.config import MetaMapConfig
from msds_spark.corpora import LITERATURE
from msds_spark.errors import UserError
from msds_spark.stages import annotators
from msds_spark.stages.pipeline import catch_up_and_extract
from msds_spark.tables import ARTICLES, EXAMPLES, REJECTS, SENTENCES, Reject


def test_real_output_points_at_the_text_that_it_quotes(data):
    checked = 0
    for capture in (data / "metamap" / "mm2016_mmi_fda").glob("*.MMI"):
        text = capture.with_suffix(".txt").read_text()
        for line in capture.read_text().splitlines():
            assert record_of(line) == "00000000"
            for hit in hits_in(line):
                assert " ".join(re.findall(r"[a-z]+", text[hit.start : hit.end].lower())[:1]) in line.lower()
                checked += 1
    assert checked > 100


def test_other_real_captures(data):
    def spans(name):
        lines = (data / "metamap" / name).read_text().splitlines()
        return [[hit[:2] for hit in hits_in(line)] for line in lines if record_of(line)]

    assert spans("mmi_pubmed_lines/MMI_sample.txt")[-3:] == [[], [(1351, 1359), (1437, 1445)], []]
    assert spans("mmi_pubmed_lines/MMI_sample.txt")[0] == [(228, 234), (136, 143)]
    assert not any(spans("mmi_pubmed_lines/AA_sample.txt"))
    assert len(spans("mm2020_banner/spinal_tap.stdout")) == 10
    assert all(spans("kpwhri/metamap_anaphylaxis.mmi"))


@given(st.text())
def test_ascii_keeps_every_offset(text):
    plain = to_ascii(text)
    assert len(plain) == len(text)
    assert all(
        " " <= new <= "~" and (old == new or not " " <= old <= "~") for old, new in zip(text, plain, strict=True)
    )


@pytest.fixture
def home(tmp_path):
    return write_metamap(tmp_path / "public_mm").parent


def metamap(home, timeout=30):
    return MetaMap(MetaMapConfig(binary=str(home / "metamap"), timeout=timeout, release="2020AA"))


def annotate(annotator, sentences):
    """Each sentence is a document."""
    found = annotator.annotate(sentences, np.arange(len(sentences)))
    lists = found.by_sentence(len(sentences)).to_pylist()
    return [
        [(s[m["start"] : m["end"]], m["concept_id"], m["preferred"]) for m in ms]
        for s, ms in zip(sentences, lists, strict=True)
    ], found.failed


def assert_children_end(home):
    def living():
        pids = map(int, (home / "children").read_text().split())
        return [pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE]

    wait_for(lambda: not living())


def test_a_batch_is_two_processes_with_exact_offsets(home):
    sentences = ["° 𝛼ß\r\nasthma | asthma", "文", "A cold.", "Nothing.", "chest and back pain (CBP)"]
    found, failed = annotate(metamap(home), sentences)
    assert found == [
        [("asthma", "C9000001", True)] * 2,
        [],
        [("cold", "C9000004", False), ("cold", "C9000005", True)],
        [],
        [],
    ]
    assert not failed
    without_wsd, with_wsd = (home / "started").read_text().splitlines()
    assert ("-y" in without_wsd, "-y" in with_wsd, "-Z 2020AA" in with_wsd) == (False, True, True)


@pytest.mark.parametrize(
    "faults",
    [["FATAL"], ["CRASH"], ["EXHAUST"], ["HANG"], ["EXHAUST", "CRASH"], ["CRASH", "FATAL", "EXHAUST"]],
    ids="+".join,
)
def test_a_bad_document_is_isolated(home, faults):
    sentences = ["cough", *(text for fault in faults for text in (f"asthma {fault}", "cough")), "Nothing."]
    found, failed = annotate(metamap(home, timeout=3 if "HANG" in faults else 30), sentences)
    assert failed.keys() == {at for at, text in enumerate(sentences) if "asthma" in text}
    assert found == [[("cough", "C9000003", True)] * (text == "cough") for text in sentences]
    if "HANG" in faults:
        assert_children_end(home)


def test_no_child_outlives_a_batch(home):
    assert annotate(metamap(home), ["ORPHAN cough"]) == ([[("cough", "C9000003", True)]], {})
    assert_children_end(home)


def test_no_child_outlives_a_killed_worker(home):
    job = write(home / "job", pickle.dumps((metamap(home, timeout=600).annotate, ["HANG"], np.zeros(1, int))))
    code = "import pickle, sys; call, *arguments = pickle.load(open(sys.argv[1], 'rb')); call(*arguments)"
    with subprocess.Popen([sys.executable, "-c", code, job]) as worker:
        wait_for(lambda: (home / "children").exists() and (home / "children").read_text())
        worker.kill()
    assert_children_end(home)


@pytest.fixture
def licensed(msds, home, tmp_path):
    def load(*texts):
        records = [article(pmid, "A title.", text, THERAPY) for pmid, text in enumerate(texts, 1)]
        medline = write(tmp_path / "a.xml", article_set(*records, article(99, "UNREAD asthma.")))
        msds.load(medline=medline, umls=write_umls(tmp_path / "META"), semnet=SAMPLE_KNOWLEDGE["semnet"])
        return {"annotator": "metamap", "metamap__binary": home / "metamap", "metamap__release": "2020AA"}

    return load


def test_from_metamap_to_examples(msds, home, licensed):
    counts = msds(
        **licensed("Budesonide for asthma, not a cold or unheard.", "CRASH asthma."),
        notes=write(home / "heading.txt", "Plan:"),
    )
    labels = {(row["subject_id"], row["object_id"]): row["label"] for row in msds.rows(EXAMPLES)}
    assert labels == {("C9000002", "C9000001"): 1}  # WSD took the cold for a temperature, so it is no negative
    assert counts["mentions"] - counts["mentions_in_the_vocabulary"] == 1
    assert [(row["doc_id"], row["position"]) for row in msds.rows(REJECTS)] == [("2", 2), ("public_mm/heading", 1)]
    assert "UNREAD" not in (home / "records").read_text()

    # Without the settings, nothing is annotated or thrown away.
    assert msds(catch_up_and_extract) == counts | {"new_or_revised": 0}
    msds.load(pairs=write(home / "pairs.csv", "subject,object\nC9000002,C9000001\n"))
    with pytest.raises(UserError, match="1 documents wait for metamap"):
        msds(catch_up_and_extract, recipe="tds")


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [("no_tagger", "skrmedpostctl start"), ("no_wsd", "wsdserverctl start"), ("metamap", "set metamap.binary")],
)
def test_preflight_names_the_host_and_the_remedy(msds, home, licensed, fault, remedy):
    settings = licensed("Asthma.")
    write(home / fault, "").chmod(0o644)
    with pytest.raises(UserError, match=rf"^{re.escape(socket.gethostname())}: .*{remedy}"):
        msds(**settings)
    assert not msds.lake.has(SENTENCES)


def test_a_stopped_run_resumes_without_repeating_itself(msds, home, licensed):
    settings = licensed("First asthma.", "Second asthma.", "OUTAGE asthma.", "Last asthma.")
    settings |= {"metamap__batch_size": 1, "spark__partitions": 1}
    with pytest.raises(UserError, match="skrmedpostctl start"):
        msds.annotate(**settings)
    assert {row["doc_id"] for row in msds.rows(SENTENCES)} == {"1", "2"}

    (home / "no_tagger").rename(home / "repaired")
    (home / "records").unlink()
    assert msds.annotate(**settings)["documents_annotated"] == 2
    assert not re.search("First|Second", (home / "records").read_text())
    assert len(msds.rows(SENTENCES)) == 8
    assert msds.rows(REJECTS) == []


def test_a_failed_batch_does_not_cancel_the_others():
    class Failing:
        def annotate(self, sentences, document):
            if sentences == ["Bad."]:
                raise UserError("a server is down")
            return Mentions.of([], {})

    documents = {
        "doc_id": ["1", "2"],
        "title": ["Bad.", "Good."],
        "abstract": ["", ""],
        "file": ["a", "a"],
        "position": [1, 2],
    }
    failed, done = AnnotationKernel(Failing, LITERATURE, "x", 1).until(math.inf, "")(pa.record_batch(documents))
    assert (failed["failure"].to_pylist(), done["text"].to_pylist()) == (["a server is down"], ["Good."])


def test_no_change_discards_its_work_without_reannotate(msds, licensed, monkeypatch, tmp_path):
    settings = licensed("First asthma.", "Second asthma.")
    msds.annotate(**settings)
    before, pruned = msds.rows(SENTENCES), settings | {"metamap__options": ["--prune", "30"]}
    for changed in {}, pruned, {"annotator": "builtin"}:
        with pytest.raises(UserError, match="pass --reannotate"):
            msds.annotate(**changed)
    monkeypatch.setattr(annotators, "SPLITTER_VERSION", 99)
    more = write(tmp_path / "b.xml", article_set(article(3, "Third asthma.", "", THERAPY)))
    assert msds.annotate(medline=more, **settings)["documents_annotated"] == 1
    assert [row for row in msds.rows(SENTENCES) if row["doc_id"] != "3"] == before

    assert msds.annotate(reannotate=True, **pruned)["documents_annotated"] == 3
    assert [row["annotator"] for row in msds.rows(SENTENCES)] == ["metamap/99/-Z 2020AA --prune 30"] * 5


def test_batches_are_committed_in_waves(msds, home, licensed):
    settings = licensed(*(f"Asthma {number}." for number in range(6))) | {"metamap__batch_size": 1}
    msds.annotate(**settings)
    assert (msds.lake.version(SENTENCES), len(msds.lake.delta(SENTENCES).file_uris())) == (1, 1)

    (home / "records").unlink()
    msds.annotate(
        **settings | {"metamap__batch_size": 2, "metamap__release": "2021AA"},
        reannotate=True,
        wave_minutes=1e-9,
        spark__partitions=1,
    )
    assert msds.lake.version(SENTENCES) == 4
    assert len(msds.rows(SENTENCES, annotator=msds.rows(SENTENCES)[0]["annotator"])) == 12
    assert (home / "records").read_text().count("Asthma") == 12  # Each went once through each of the two processes.


def test_a_rejected_note_does_not_excuse_an_article(msds, home, licensed, trained):
    settings = licensed("Asthma.")
    msds.annotate(notes=write(home / "notes.csv", "id,text\n99,CRASH\n"), **settings)
    assert [(row["doc_id"], row["source"]) for row in msds.rows(REJECTS)] == [("99", "notes")]
    with pytest.raises(UserError, match="1 documents wait for metamap; run `msds annotate --scope all`"):
        msds(predict_lake, trained.model)
    msds(predict_lake, trained.model, scope="recipe")


def test_a_document_that_was_once_rejected_keeps_its_sentences(msds, licensed):
    msds.annotate(**licensed("Budesonide for asthma."))
    (stored,) = msds.rows(ARTICLES, doc_id="1")
    msds.lake.add_missing(REJECTS, [Reject("a.xml", 1, "it hung", "1", "medline", stored["text_digest"])])
    assert msds(catch_up_and_extract)["positives"] == 1
