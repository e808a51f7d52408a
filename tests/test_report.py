import json
import shutil
from types import SimpleNamespace

import pyarrow as pa
import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import THERAPY, article, article_set, write
from invented_facts import FORMULA, STATEMENTS, write_facts
from playwright.sync_api import expect, sync_playwright
from processes import cli

from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.report import facts, slices
from msds_spark.supervise.recipe import load_recipe
from msds_spark.tables import EVIDENCE, EXAMPLES

PHONE = {"width": 390, "height": 800}
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def report(browser, tmp_path):
    """The page, opened offline. It must raise no error and ask for nothing."""
    page, troubles = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request))

    def open_report(lake, *options):
        assert cli("report", "--lake", lake.root, "--out", tmp_path / "r.html", *options) == 0
        page.goto((tmp_path / "r.html").as_uri())
        return page

    yield open_report
    assert troubles == []


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return SimpleNamespace(root=write_facts(tmp_path_factory.mktemp("report") / "lake"))


def listed(page):
    """Each group's heading, with the subjects of its facts."""
    groups = page.locator("#fact-groups > section").all()
    return {one.locator("h4").inner_text(): one.locator("summary b:first-child").all_inner_texts() for one in groups}


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_it_opens_on_the_facts_and_a_fact_opens_on_its_sentences(known, report):
    page = report(known)
    expect(page.locator("summary").first).to_be_in_viewport()
    assert listed(page)["Treatments"] == ["Donepezil", FORMULA, "Estrogens"]
    page.fill("#find", "DEMENTIA")
    page.press("#find", "Enter")
    assert listed(page) == {
        "What treats it": ["Donepezil", "Estrogens"],
        "Drugs that cause it": ["Estrogens"],
        "What else causes it": ["Amyloid"],
        "Only denied or contraindicated": ["Metformin"],
    }
    assert page.locator(".badge").all_inner_texts() == [
        *("also said to cause it", "also said to treat or prevent it", "no document asserts this")
    ]

    fact = page.locator("details").first
    assert fact.locator("summary .number").all_inner_texts() == ["2", "1", "1"]
    fact.locator("summary").press("Enter")
    assert fact.locator("blockquote b").all_inner_texts() == ["For", "For", "Against", "Aim or hypothesis"]
    assert fact.locator("mark").all_inner_texts() == ["Donepezil", "Alzheimer Disease"] * 4
    assert fact.locator("figure title").all_text_contents() == ["1999: 1 for", "2004: 1 against", "2015: 1 for"]
    assert fact.locator("blockquote a").first.get_attribute("href") == "https://pubmed.ncbi.nlm.nih.gov/1/"
    page.reload()
    assert page.locator("details[open] blockquote").count() == 4


def test_facts_are_found_by_any_words_and_back_undoes_a_choice(known, report):
    page = report(known)
    for words in "donepezil Alzheimer", "alzheimer’s aricept":
        page.fill("#find", words)
        assert listed(page) == {"Treatments": ["Donepezil"]}
    page.fill("#find", "zebra's")
    assert "No fact on this page matches" in page.inner_text("#left-out")
    page.fill("#find", "cholinesterase")
    page.click("#concepts a")
    assert listed(page) == {"What it treats": ["Donepezil"], "Its side effects": ["Donepezil"]}
    page.go_back()
    expect(page.locator("#find")).to_have_value("cholinesterase")
    page.go_back()
    expect(page.locator("#find")).to_have_value("")
    assert len(listed(page)["Treatments"]) == 3


def test_the_commands_that_it_gives_return_what_it_left_out(known, report, monkeypatch, capsys):
    monkeypatch.setattr(facts, "MOST_FACTS", 2)
    monkeypatch.setattr(facts, "MOST_QUOTED_BYTES", 450)
    monkeypatch.chdir(known.root.parent)
    page = report(known)
    assert "the 2 facts with the most evidence, of the lake's 6" in page.inner_text("#left-out")
    for typed in "donepezil alzheimer", "donep":
        page.fill("#find", typed)
        assert cli(*page.inner_text("#left-out code").split()[1:]) == 0
        assert "Alzheimer Disease" in capsys.readouterr().out
    page.fill("#find", "dementia")
    page.press("#find", "Enter")
    page.click("summary")
    assert "holds 1 of its 4 facts" in page.inner_text("#left-out")
    assert page.locator("blockquote b").all_inner_texts() == ["For", "Against"]
    for holder, rows in ("#left-out", 5), ("details", 4):
        capsys.readouterr()
        assert cli(*page.inner_text(f"{holder} code").split()[1:]) == 0
        assert len(capsys.readouterr().out.splitlines()) == 1 + rows


def test_many_facts_on_a_phone_and_by_keyboard(report, tmp_path):
    many = [(f"Drug{'x' * 60}{at:02}", *STATEMENTS[0][1:]) for at in range(30)]
    page = report(SimpleNamespace(root=write_facts(tmp_path / "lake", many)))
    page.set_viewport_size(PHONE)
    page.press("#fact-groups button", "Enter")
    page.keyboard.press("Enter")
    assert page.inner_text("details[open] mark.subject") == many[10][0]
    assert all(page.locator(part).bounding_box()["width"] > 300 for part in ("blockquote", "h4"))
    assert fits(page)


def test_the_examples_are_explained_counted_and_searched(trained, report, monkeypatch):
    monkeypatch.setattr(slices, "SAMPLED_EXAMPLES", 90)
    page = report(trained)
    assert f"positives\t{len(trained.rows(EXAMPLES, label=1)):,}" in page.inner_text("#funnel")
    remainders = []
    for row in page.locator("#funnel tr").all():
        count = int(row.locator(".number").inner_text().replace(",", ""))
        remainders.append(count if row.get_attribute("class") == "whole" else remainders.pop() - count)
    assert remainders == [0, 0]

    page.click("#rules a:text-is('side effect')")
    (rule,) = (rule for rule in load_recipe("default", "treats").rules if rule.name == "side_effect")
    assert rule.description in page.inner_text("#rules")
    assert set(page.locator("#sample td:nth-child(3)").all_inner_texts()) == {"side effect"}
    page.fill("#search", "TREMOR salbutamol’s")
    assert "No example in the sample matches. Only a sample of" in page.inner_text("#shown")
    page.fill("#search", "TREMOR albuterol’s")
    assert set(page.locator("#sample mark").all_inner_texts()) == {"Tremor", "Albuterol"}
    for pair in page.locator("#pairs a").all():
        pair.click()
        assert page.locator("#sample tr").count() > 0

    page.fill("#search", "")
    page.set_viewport_size(PHONE)
    assert page.locator("#sample .sentence").first.bounding_box()["width"] > 300
    assert fits(page)
    page.press("#more", "Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#sample a").nth(15)).to_be_focused()


def test_the_year_chart_has_years_a_unit_and_a_key(report, tmp_path):
    lake = ArrowLake(str(write_facts(tmp_path / "lake")))
    own = {"example_id": "0", "rule": "reversed", "recipe": "default", "relation": "treats"}
    rows = [row | own | {"label": at % 2} for at, row in enumerate(lake.read(EVIDENCE).to_pylist()[:2])]
    lake.append(EXAMPLES, pa.Table.from_pylist(rows, EXAMPLES.schema))
    chart = report(lake).locator("#years")
    assert chart.locator("title").all_text_contents() == ["1999: 1 negative", "2015: 1 positive"]
    assert {"2000", "2005", "2010", "2015"} < set(chart.locator("text").all_text_contents())
    assert chart.locator("figcaption").inner_text() == "Examples a year: ■ positive above the line, ■ negative below it"


def test_a_copied_lake_keeps_its_models_and_each_curve_has_its_own_colour(trained, report, tmp_path):
    copy = SimpleNamespace(root=shutil.copytree(trained.root, tmp_path / "renamed"))
    description = json.loads((trained.model / "model.json").read_text()) | {"model": "joint", "relation": "all"}
    write(tmp_path / "joint" / "model.json", json.dumps(description | {"classes": ["NA", "treats", "causes"]}))
    for at in range(8):
        write(tmp_path / "joint" / "evaluations" / f"{at}.json", '{"pr_auc": NaN, "curve": [[0, 1], [1, 0.5]]}')
    write(tmp_path / "joint" / "evaluations" / "raw.json", '{"f1": 0.5}')
    write(tmp_path / "foreign" / "model.json", json.dumps(description | {"trained_on": {"lake": "/elsewhere"}}))
    page = report(copy)
    assert "joint (treats, causes), on raw\t–\t50.0" in page.inner_text("#scores")
    assert len({line.get_attribute("stroke") for line in page.locator("#curves polyline").all()}) == 9
    assert "foreign is left out" in page.inner_text("#remarks")
    assert "the model model was not found" in page.inner_text("#remarks")


def test_text_stays_text_and_clinical_text_stays_out(msds, report, tmp_path):
    sentence = '𝛽 </script><svg onload="x()"> {{data}} budesonide for asthma'
    medline = write(tmp_path / "a.xml", article_set(article(1, sentence, "", THERAPY)))
    msds(
        medline=medline,
        notes=write(tmp_path / "ward7.txt", "Zebulon took budesonide for asthma."),
        recipe="tds",
        **SAMPLE_KNOWLEDGE,
    )
    write_facts(msds.root, [("Zebulon", *STATEMENTS[0][1:])], clinical=True)
    page = report(msds)
    assert page.inner_text("#sample .sentence") == sentence
    assert page.locator("#sample mark").all_inner_texts() == ["budesonide", "asthma"]
    assert "Zebulon" not in page.content()
    assert "ward7" not in page.content()

    page = report(msds, "--clinical")
    page.click("summary")
    assert "Zebulon" in page.inner_text("blockquote")
    page.select_option("#slice", index=1)
    assert page.locator("#sample a, blockquote a").count() == 0
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#slice")).to_have_value("tds · treats · notes")
    assert "Zebulon" in page.inner_text("#sample")
    page.go_back()
    expect(page.locator("#slice")).to_have_value("tds · treats")
    assert "Zebulon" not in page.inner_text("#sample")


def test_a_lake_with_no_examples_and_no_facts(msds, report):
    msds.load(**SAMPLE_KNOWLEDGE)
    page = report(msds)
    assert "run msds extract" in page.inner_text("#slices")
    assert "no facts yet" in page.inner_text("#facts")
