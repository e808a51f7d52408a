"""All notes here are invented."""

import csv
import io
import re
import subprocess
import sys
import traceback

import pytest
from conftest import SAMPLE_KNOWLEDGE
from hypothesis import given
from hypothesis import strategies as st
from invented import write, write_metamap, write_umls

from msds_spark import Msds
from msds_spark.annotate.note_sentences import split_note
from msds_spark.errors import UserError, withholding_text
from msds_spark.sources.notes import read_notes
from msds_spark.tables import EXAMPLES, NOTES, REJECTS, RUNS, SENTENCES

NOTE = """Admission Date:  [**2101-1-2**]

HISTORY OF PRESENT ILLNESS: Seen by Dr. [**Cough Jr. Asthma 12**] for worsening heart
failure, treated with furosemide.  Now short of breath.
Hypertension: on lisinopril.
-----
Medications:
1. Metformin 500 mg p.o. b.i.d.
2) Albuterol
Aspirin 81 mg
"""


def table(header, *rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue()


def test_splitting():
    assert split_note(NOTE) == [
        "Admission Date:  [**2101-1-2**]",
        "Seen by Dr. [**Cough Jr. Asthma 12**] for worsening heart\nfailure, treated with furosemide.",
        "Now short of breath.",
        "Hypertension: on lisinopril.",
        "Metformin 500 mg p.o. b.i.d.",
        "Albuterol",
        "Aspirin 81 mg",
    ]


@given(
    st.lists(
        st.sampled_from(["Word", "word", "end. ", " ", "\n", "\n\n", "[**", "**]", "1. ", "PLAN:", "é", "\r"])
    ).map("".join)
)
def test_sentences_are_stretches_of_the_note_in_order(note):
    at = 0
    for sentence in split_note(note):
        assert sentence == sentence.strip() != ""
        at = note.index(sentence, at) + len(sentence)


@given(
    st.lists(st.text(st.sampled_from('ab,"\n é\\'), min_size=1).map("a{}b".format), min_size=1, max_size=4),
    st.sampled_from([str.upper, str.lower]),
    st.sampled_from(["row_id", "note_id"]),
)
def test_csv_gives_back_any_text(tmp_path, texts, case, id_column):
    path = write(
        tmp_path / "n.csv",
        table(case(f"{id_column},subject_id,text"), *((at, 7, text) for at, text in enumerate(texts))),
    )
    assert [note.text for note in read_notes(path, "")] == texts


def test_loading_and_labelling(msds, tmp_path):
    mimic = table(
        "ROW_ID,SUBJECT_ID,CATEGORY,ISERROR,TEXT",
        (1, 5, "Physician ", "", NOTE),
        (2, 5, "", 1, "Wrong."),
        (3, 5, "", "", " "),
        (4,),
    )
    write(tmp_path / "in" / "NOTEEVENTS.csv", mimic)
    write(tmp_path / "in" / "ward" / "a.txt", "\ufeffAsthma, on\r\nbudesonide.\r\n")
    counts = msds.load(notes=tmp_path / "in")
    assert [counts[name] for name in ("notes_loaded", "marked_as_errors", "empty", "rejected")] == [2, 1, 1, 1]
    assert [(row["doc_id"], row["category"]) for row in msds.rows(NOTES)] == [("1", "Physician"), ("in/ward/a", None)]

    msds(notes=tmp_path / "in", recipe="tds", **SAMPLE_KNOWLEDGE)
    assert msds.lake.versions([NOTES]) == {"clinical/notes": 1}
    found = {
        (row["sentence"][row["object_start"] : row["object_end"]], row["label"]) for row in msds.rows(EXAMPLES.clinical)
    }
    assert found == {("heart\nfailure", 0), ("Hypertension", 1), ("Asthma", 1)}  # nothing from inside the mask
    assert not msds.lake.has(SENTENCES)
    assert not msds.lake.has(EXAMPLES)


def test_an_id_means_one_note(msds, tmp_path):
    msds.load(notes=write(tmp_path / "a" / "n.csv", table("note_id,text", (1, "Old."))))
    other = write(tmp_path / "b" / "n.csv", table("note_id,text", (1, "Corrected.")))
    with pytest.raises(UserError, match=r"n\.csv: the note at line 2 has the id of another"):
        msds.load(notes=other)
    assert msds.load(notes=other, replace_notes=True)["earlier_notes_replaced"] == 1
    assert [row["text"] for row in msds.rows(NOTES)] == ["Corrected."]


def test_a_spreadsheets_text_file_is_a_table_and_an_unquoted_note_is_not_cut_short(tmp_path):
    whole, spilled = read_notes(write(tmp_path / "n.txt", "id\ttext\n1\tFever.\n2\tFever,\tthen cough.\n"), "n.txt")
    assert (whole.doc_id, whole.text, spilled.position) == ("1", "Fever.", 3)
    assert "columns" in spilled.reason


def test_an_unforeseen_error_quotes_nothing():
    secret = "".join(["MARK", "ER"])
    with pytest.raises(UserError, match=r"ValueError in test_notes\.py") as caught, withholding_text(True):
        int(secret)
    assert secret not in "".join(traceback.format_exception(caught.value))


def test_a_planted_marker_stays_in_the_clinical_tables(msds, tmp_path, capfd):
    marker, said = "Zyxwvut", []
    header = "ROW_ID,ISERROR,TEXT"
    damaged = {
        "unclosed.csv": f'{header}\n1,,"{marker} and',
        "stray_quote.csv": f'{header}\n1,,"{marker}" {marker}\n',
        "no_header.csv": f"1,,{marker}\n",
        "latin.txt": f"{marker} \xe9".encode("latin-1"),
    }
    for name, content in damaged.items():
        with pytest.raises(UserError, match=name) as caught:
            msds.load(notes=write(tmp_path / name, content))
        said.append("".join(traceback.format_exception(caught.value)))

    faults = [(at, "", f"{marker} asthma {fault}") for at, fault in enumerate(["", "FATAL", "EXHAUST", "CRASH"])]
    notes = write(tmp_path / "notes.csv", table(header, *faults, (f"{marker} spilled", "", "over"), (marker,)))
    options = [
        "--umls",
        write_umls(tmp_path / "META"),
        "--notes",
        notes,
        "--semnet",
        SAMPLE_KNOWLEDGE["semnet"],
        "--recipe",
        "tds",
    ]
    options += ["--pairs", write(tmp_path / "pairs.csv", "subject,object\nC9000002,C9000001\n")]
    options += ["--annotator", "metamap", "--metamap", write_metamap(tmp_path / "mm")]
    for command in ["run", *options], ["status"]:
        done = subprocess.run(
            [sys.executable, "-m", "msds_spark", *command, "--lake", msds.root], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        said += [done.stdout, done.stderr]

    assert len(msds.rows(REJECTS)) == 5
    assert marker in msds.rows(SENTENCES.clinical)[0]["text"]
    said += [repr(msds.rows(REJECTS)), repr(msds.rows(RUNS)), *capfd.readouterr()]
    said += [path.read_text() for path in msds.root.rglob("*.json")]
    assert not re.search(marker, "".join(said), re.IGNORECASE)


def test_sparks_own_error_about_a_note_is_not_repeated(msds, spark):
    notes = spark.range(1).selectExpr("cast(concat('Zyxwvut', id) AS int) AS doc_id", "'text' AS text")
    with pytest.raises(UserError, match="CAST_INVALID_INPUT") as caught:
        Msds(msds.root, spark).load_notes(notes)
    assert "Zyxwvut" not in str(caught.value) + repr(msds.rows(RUNS))
