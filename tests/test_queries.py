import csv
import json
import subprocess

import pytest
from invented_facts import FORMULA, STATEMENTS, write_facts
from processes import BIN, cli


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return write_facts(tmp_path_factory.mktemp("queries") / "lake")


@pytest.fixture
def ask(lake, capsys):
    def columns(names, *arguments, lake=lake):
        assert cli("query", *arguments, "--lake", lake, "--format", "json") == 0
        rows = json.loads(capsys.readouterr().out)
        return [" / ".join(str(row[name]) for name in names.split()) for row in rows]

    return columns


def test_a_reader_that_stops_early_causes_no_traceback(lake):
    command = [BIN / "msds", "query", "novel-facts", "--lake", lake, "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_narrower_diseases_are_included_and_a_trial_outranks_three_laboratories(ask):
    assert ask("treatment disease documents", "what-treats", "dementia") == [
        "Donepezil / Alzheimer Disease / 2",
        "Estrogens / Dementia / 3",
    ]
    assert ask("treatment", "what-treats", "dementia", "--exact") == ["Estrogens"]


def test_a_fact_counts_for_and_against_and_quotes_its_strongest_support(ask):
    names = "documents negated uncertain randomized_trials human_studies first_year last_year evidence_score pmid"
    assert ask(names, "what-treats", "alzheimer disease") == ["2 / 1 / 1 / 1 / 1 / 1999 / 2015 / 3.25 / 1"]


@pytest.mark.parametrize("name", ["D800002", "mesh:d800002", " Alzheimer’s  DISEASE", "senile-dementia"])
def test_an_id_or_any_name_is_matched(ask, name):
    assert ask("matched", "what-treats", name) == ["Alzheimer Disease (D800002)"]


def test_a_class_stands_for_its_drugs(ask):
    assert ask("drug relation disease", "what-it-does", "anti cholinesterases") == [
        "Donepezil / causes / Nausea",
        "Donepezil / treats / Alzheimer Disease",
    ]
    assert ask("side_effect matched", "side-effects", "cholinesterase inhibitors") == [
        "Nausea / Cholinesterase Inhibitors (D800006) and 1 narrower concept"
    ]


def test_causes_tell_side_effects_and_conflicts_apart(ask):
    assert ask("cause is_side_effect is_conflicting", "what-causes", "dementia") == [
        "Estrogens / True / True",
        "Amyloid / False / False",
    ]
    assert ask("cause", "what-causes", "dementia", "--drugs-only") == ["Estrogens"]
    assert ask("drug", "side-effects", "amyloid") == []


def test_what_is_only_denied_is_evidence_but_no_treatment(ask):
    assert ask("verdict pmid", "evidence", "metformin", "dementia") == ["contraindicated / 11"]
    assert ask("documents contraindicated", "facts-about", "metformin") == ["0 / 1"]
    assert ask("drug", "what-it-does", "metformin") == []
    assert ask("verdict year", "evidence", "aricept", "dementia") == [
        *("asserted / 1999", "negated / 2004", "asserted / 2015", "uncertain / 2020")
    ]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("--since 2004", ["Donepezil / 1 / 1"]),
        ("--until 1999", ["Donepezil / 1 / 0", "Estrogens / 3 / 0"]),
        ("--humans", ["Donepezil / 1 / 1"]),
        ("--study laboratory", ["Estrogens / 3 / 0", "Donepezil / 1 / 0"]),
        ("--study Randomised-trial,case_report", ["Donepezil / 1 / 1"]),
    ],
)
def test_filters_count_and_rank_again(ask, filters, expected):
    assert ask("treatment documents negated", "what-treats", "dementia", *filters.split()) == expected


def test_novel_facts(ask):
    assert ask("subject_name relation some_pmids", "novel-facts", "--until", 1995) == [
        "Estrogens / treats / ['6', '7', '8']"
    ]
    assert "Donepezil" not in ask("subject_name", "novel-facts")


def test_models_and_notes_are_kept_apart(ask, tmp_path):
    lake = write_facts(tmp_path / "lake")
    write_facts(lake, STATEMENTS[5:6], model="other")
    write_facts(lake, STATEMENTS[:1], clinical=True)
    assert ask("model documents", "what-treats", "dementia", "--exact", lake=lake) == ["model / 3", "other / 1"]
    assert ask("documents", "what-treats", "dementia", "--model", "models/other", lake=lake) == ["1"]
    assert ask("treatment documents", "what-treats", "dementia", "--clinical", lake=lake) == ["Donepezil / 1"]


def test_text_says_what_matched_and_that_there_is_more(lake, capsys):
    assert cli("query", "what-treats", "dementia", "--study", "laboratory", "--limit", 1, "--lake", lake) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:3] == ["Matched Dementia (D800001) and 1 narrower concept.", "", "treatment Estrogens"]
    assert "conflict it is said both to treat or prevent this and to cause it" in lines
    assert lines[-1].startswith("There are more")


def test_csv_holds_no_formula_and_has_its_header_with_no_rows(lake, tmp_path, capsys):
    assert cli("query", "what-treats", "nausea", "--format", "csv", "--out", tmp_path / "a.csv", "--lake", lake) == 0
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (row["treatment"], row["evidence"][:2]) == (f"'{FORMULA}", "'=")
    capsys.readouterr()
    assert cli("query", "what-treats", "amyloid", "--format", "csv", "--lake", lake) == 0
    assert capsys.readouterr().out == ",".join(f'"{name}"' for name in row) + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["what-it-does", "metfromin"], "did you mean 'Metformin'?"),
        (["what-treats", "alzheimer"], "did you mean 'Alzheimer Disease'?"),
        (["what-treats", "x' OR '1'='1"], "no concept has the name or id \"x' OR '1'='1\"\n"),
        (["what-treats", "alzheimer", "disease"], "in quotes"),
        (["evidence", "donepezil"], "needs the name of a drug and then of a disease"),
        (["novel-facts", "donepezil"], "takes no name"),
        (["novel-facts", "--study", "randomized"], "the nearest valid one is 'randomized trial'"),
        (["novel-facts", "--since", "2020", "--until", "2010"], "is later than"),
        (["novel-facts", "--model", "x"], "it has no model x; it has model"),
        (["novel-facts", "--exact"], "--exact is for"),
        (["novel-facts", "--out", "x"], "--out is for"),
        (["novel-facts", "--clinical", "--humans"], "--humans is for"),
        (["what-treats", "dementia", "--drugs-only"], "--drugs-only is for"),
        (["labelled-treatments", "dementia", "--since", "2000"], "--since is for"),
        (["labelled-treatments", "dementia"], "run `msds extract` first"),
    ],
)
def test_a_mistake_is_explained(lake, capsys, arguments, message):
    assert cli("query", *arguments, "--lake", lake) == 1
    assert message in capsys.readouterr().err
