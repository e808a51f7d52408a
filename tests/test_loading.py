import gzip
import random

import pytest
from conftest import slow
from invented import THERAPY, article, article_set, deletion, write

from msds_spark.errors import UserError
from msds_spark.tables import ARTICLES, REJECTS, RUNS, TABLES, TOMBSTONES

FILES = {
    "pubmed24n0001.xml": [article(pmid, "base") for pmid in range(1, 8)] + [article(8, "v2", version=2)],
    "pubmed24n0002.xml": [article(1, "first"), article(1, "second"), article(8, "later v1"), deletion(2), deletion(3)],
    "pubmed25n0001.xml": [article(3, "back again"), article(4, "next year")],
    "a_search.xml": [
        article(2, "old copy", revised=2020),
        article(5, "fresh", revised=2026),
        article(9, "new", revised=2022),
    ],
    "z_search.xml": [article(6, "stale", revised=2019), article(9, "old", revised=2021), deletion(7)],
}
WINNERS = {"1": "second", "3": "back again", "4": "next year", "5": "fresh", "6": "base", "8": "v2", "9": "new"}


def titles(msds):
    rows = msds.rows(ARTICLES)
    assert len({row["doc_id"] for row in rows}) == len(rows)
    return {row["doc_id"]: row["title"] for row in rows}


@pytest.fixture
def files(tmp_path):
    return [write(tmp_path / "in" / name, article_set(*records)) for name, records in FILES.items()]


def test_revisions_and_deletions_in_one_load(msds, files):
    counts = msds.load(medline=files)
    assert titles(msds) == WINNERS
    outcomes = ("rejected", "deletions", "not_needed", "repeated_or_superseded", "citations_loaded")
    assert sum(counts[name] for name in outcomes) == counts["records"] == sum(map(len, FILES.values()))

    before = msds.lake.versions([ARTICLES, TOMBSTONES])
    assert msds.load(medline=files)["citations_loaded"] == 0
    assert msds.lake.versions([ARTICLES, TOMBSTONES]) == before


@pytest.mark.parametrize("seed", [0, slow(1), slow(2)])
def test_the_order_of_loading_does_not_matter(msds, files, seed):
    for path in random.Random(seed).sample(files, len(files)):
        msds.load(medline=path)
    msds.load(medline=files[0])
    assert titles(msds) == WINNERS
    assert msds.spark.read.format("delta").load(f"{msds.root}/articles").count() == len(WINNERS)


def test_an_edited_file_replaces_itself_and_a_copy_adds_nothing(msds, tmp_path):
    for title in "one", "two", "one":
        msds.load(medline=[write(tmp_path / folder / "mine.xml", article_set(article(1, title))) for folder in "ab"])
        assert titles(msds) == {"1": title}


def test_an_edit_wins_though_it_moves_the_record_up(msds, tmp_path):
    for records in [article(1), article(2, "old")], [article(2, "new")]:
        msds.load(medline=write(tmp_path / "mine.xml", article_set(*records)))
    assert titles(msds)["2"] == "new"


def test_only_needed(msds, tmp_path):
    base = write(
        tmp_path / "pubmed24n0001.xml",
        article_set(article(1, "a", "", THERAPY), article(2, "b", "", THERAPY), article(3, "c")),
    )
    update = write(tmp_path / "pubmed24n0002.xml", article_set(article(2, "no longer about therapy")))
    assert msds.load(medline=update, only_needed=True)["not_needed"] == 1
    msds.load(medline=base, only_needed=True)
    assert titles(msds) == {"1": "a"}
    msds.load(medline=[base, update])
    assert titles(msds) == {"1": "a", "2": "no longer about therapy", "3": "c"}


def test_only_needed_tells_an_edited_record_from_one_that_is_stored(msds, tmp_path):
    records = [article(1, "a", "", THERAPY), article(2, "b", "", THERAPY), article(3, "c")]
    msds.load(medline=write(tmp_path / "mine.xml", article_set(*records)))
    msds.load(medline=tmp_path / "mine.xml", only_needed=True)
    assert titles(msds) == {"1": "a", "2": "b", "3": "c"}
    records[1:2] = [article(2, "edited")]
    write(tmp_path / "mine.xml", article_set(*records, article(4, "d", "", THERAPY), article(4, "repeated")))
    msds.load(medline=tmp_path / "mine.xml", only_needed=True)
    assert titles(msds) == {"1": "a", "3": "c"}
    msds.load(medline=tmp_path / "mine.xml")
    assert titles(msds) == {"1": "a", "2": "edited", "3": "c", "4": "repeated"}


def test_a_damaged_file_commits_nothing(msds, files, tmp_path):
    many = article_set(*(article(pmid, f"Title {pmid}") for pmid in range(100, 9000))).encode()
    cut = write(tmp_path / "cut.xml.gz", gzip.compress(many)[:-2000])
    with pytest.raises(UserError, match=r"cut\.xml\.gz: the file is truncated"):
        msds.load(medline=[*files, cut])
    assert msds.lake.versions(TABLES) == {"runs": 0}
    assert "truncated" in msds.rows(RUNS)[0]["error"]
    assert not (msds.root / "articles").exists()

    counts = msds.load(medline=cut, skip_damaged=True)
    (reject,) = msds.rows(REJECTS)
    assert reject["position"] - 1 == counts["citations_loaded"] == len(titles(msds)) > 0


def test_unusable_records_are_rejected_once(msds, tmp_path):
    interrupted = article_set(article(1), article("")) + article_set(article(2), article(3))[:-40]
    for _ in range(2):
        msds.load(medline=write(tmp_path / "efetch.xml", interrupted))
        assert [(row["file"], row["position"]) for row in msds.rows(REJECTS)] == [("efetch.xml", 2), ("efetch.xml", 4)]
    assert titles(msds).keys() == {"1", "2"}


def test_a_file_with_no_citations(msds, tmp_path):
    with pytest.raises(UserError, match=r"none\.xml: it has no citations"):
        msds.load(medline=write(tmp_path / "none.xml", article_set()))
