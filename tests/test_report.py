import shutil

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import THERAPY, article, article_set, as_lines, invented_pairs, write
from playwright.sync_api import sync_playwright
from processes import IN_CI, cli

from msds_spark.report import slices
from msds_spark.tables import EXAMPLES

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and not IN_CI, reason="install chromium")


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


def test_the_page_counts_searches_and_filters(trained, report, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "SAMPLED_EXAMPLES", 90)
    test = write(tmp_path / "test.jsonl", as_lines(invented_pairs(20)))
    assert cli("load", "labeled", test, "--name", "mine", "--format", "opennre", "--lake", trained.root) == 0
    assert cli("evaluate", trained.model, "--labeled", "mine", "--lake", trained.root) == 0
    page = report(trained)
    positives = len(trained.rows(EXAMPLES, label=1))
    assert f"positives\t{positives:,}" in page.inner_text("#funnel")
    assert page.locator("#curves polyline").count() == 2
    assert 50 < int(page.inner_text("#shown").split()[-1]) <= 180

    page.fill("#search", "TREMOR")
    page.select_option("#rule", "side_effect")
    assert set(page.locator("#sample mark.object").all_inner_texts()) == {"Tremor"}
    assert page.locator("#sample a").first.get_attribute("href").startswith("https://pubmed.ncbi.nlm.nih.gov/")
    page.select_option("#label", "1")
    assert page.locator("#sample tr").count() == 0


def test_text_stays_text_and_clinical_text_stays_out(msds, report, tmp_path):
    sentence = '𝛽 </script><svg onload="x()"> {{data}} budesonide for asthma'
    medline = write(tmp_path / "a.xml", article_set(article(1, sentence, "", THERAPY)))
    msds(
        medline=medline,
        notes=write(tmp_path / "ward7.txt", "Zebulon took budesonide for asthma."),
        recipe="tds",
        **SAMPLE_KNOWLEDGE,
    )
    page = report(msds)
    assert page.locator("#sample td").nth(1).inner_text() == sentence
    assert page.locator("#sample mark").all_inner_texts() == ["budesonide", "asthma"]
    assert "Zebulon" not in page.content()
    assert "ward7" not in page.content()

    page = report(msds, "--clinical")
    page.select_option("#slice", "1")
    assert "Zebulon" in page.inner_text("#sample")
    assert page.locator("#sample a").count() == 0


def test_a_lake_with_no_examples(msds, report):
    msds.load(**SAMPLE_KNOWLEDGE)
    assert "run msds extract" in report(msds).inner_text("#slices")
