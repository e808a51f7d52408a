import gzip
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import article, article_set, deletion, medline_record, write

from msds_spark.errors import UserError
from msds_spark.sources import xml
from msds_spark.sources.citation import Citation, Deletion
from msds_spark.sources.headings import heading_lists
from msds_spark.sources.pubmed import read_pubmed

RICH = """<PubmedArticle><MedlineCitation><PMID Version="2">7</PMID>
<DateRevised><Year>2020</Year><Month>3</Month><Day>09</Day></DateRevised>
<Article><Journal><JournalIssue><PubDate><MedlineDate>Winter 1998-1999</MedlineDate></PubDate></JournalIssue>
<Title>Invented &amp; Co</Title></Journal>
<ArticleTitle><i>S. aureus</i> <i>in vitro</i> and CO<sub>2</sub>.</ArticleTitle>
<Abstract><AbstractText Label="Aims" NlmCategory="OBJECTIVE">One
    line<!-- unseen -->.</AbstractText><AbstractText Label="METHODS"/>
<AbstractText Label="UNLABELLED">p &lt; 0.05.(ABSTRACT TRUNCATED AT 250 WORDS)</AbstractText>
<CopyrightInformation>Ours.</CopyrightInformation></Abstract><Language>eng</Language><Language>fre</Language>
<PublicationTypeList><PublicationType UI="D1">Review</PublicationType></PublicationTypeList></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID Version="1">8</PMID></CommentsCorrections></CommentsCorrectionsList>
<MeshHeadingList><MeshHeading><DescriptorName MajorTopicYN='Y' UI='D2'>M&#233;ni&#232;re</DescriptorName>
<QualifierName UI="Q3" MajorTopicYN="N">administration &amp; dosage</QualifierName></MeshHeading></MeshHeadingList>
<OtherAbstract Language="fre"><AbstractText>Autre.</AbstractText></OtherAbstract></MedlineCitation></PubmedArticle>"""


def read(path):
    return list(read_pubmed(path))


def headings(citation):
    return heading_lists(pa.array([citation.headings])).to_pylist()[0]


def test_every_field(tmp_path):
    citation, deleted = read(write(tmp_path / "a.xml", article_set(RICH, deletion(9, version=3))))
    title, abstract = "S. aureus in vitro and CO2.", "AIMS: One line. p < 0.05."
    assert citation[:-1] == ("7", 2, "20200309", title, abstract, 1998, "Invented & Co", ["eng", "fre"], ["Review"])
    qualifier = {"qualifier_id": "Q3", "name": "administration & dosage", "major": False}
    assert headings(citation) == [{"descriptor_id": "D2", "name": "Ménière", "major": True, "qualifiers": [qualifier]}]
    assert deleted == Deletion("9", 3)


words = st.text(st.sampled_from("abcXYZ09é<>&'\"β𝛼-.:"), min_size=1, max_size=9)
lines = st.lists(words, min_size=1, max_size=25).map(" ".join)
names = st.tuples(st.sampled_from(["", "*"]), st.sampled_from(["Asthma", "Pain, Chest", "administration & dosage"]))
records = st.tuples(
    lines, lines, st.lists(st.lists(names.map("".join), min_size=1, max_size=4).map("/".join), max_size=4)
)


@given(st.lists(records, min_size=1, max_size=12), st.integers(20, 90), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_both_formats_give_what_was_written(tmp_path, monkeypatch, written, width, newline, bom):
    monkeypatch.setattr(xml, "CHUNK_BYTES", width)
    as_xml = "".join(article_set(article(pmid, *record)) for pmid, record in enumerate(written, 1))
    as_text = "\n" + "".join(medline_record(pmid, *record, width) for pmid, record in enumerate(written, 1))
    for text in as_xml, as_text:
        found = read(write(tmp_path / "saved.txt", "\ufeff" * bom + text.replace("\n", newline)))
        assert [(c.title, c.abstract, [_as_written(h) for h in headings(c)]) for c in found] == written


def _as_written(heading):
    return "/".join("*" * part["major"] + part["name"] for part in [heading, *heading["qualifiers"]])


@given(st.data())
def test_xml_cut_anywhere_is_refused(tmp_path, data):
    whole = article_set(RICH, RICH).encode().rstrip()
    content = data.draw(st.sampled_from([whole, gzip.compress(whole, mtime=0)]))
    with pytest.raises(UserError, match=r"cut\.xml"):
        read(write(tmp_path / "cut.xml", content[: data.draw(st.integers(0, len(content) - 1))]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (article_set(RICH.replace("</Journal>", "")), "malformed XML.*line"),
        (article_set(RICH) + "<PubmedArticleSet></Oops>", "malformed XML"),
        ("<html><body>Not found</body></html>", "not PubMed XML.*<html>"),
        (article_set("<ERROR>Too many requests</ERROR>"), "not PubMed XML.*<ERROR>"),
        ("TY  - JOUR\nTI  - A real RIS file\nER  - \n", "neither PubMed XML nor MEDLINE text"),
        ("PMID- 1\nTI  - A title\nstray words\n", "line 3"),
        ("PMID- 1\nTI  - A title that sto", "truncated"),
        ("PMID- 1\nTI  - caf\xe9\n".encode("latin-1"), "not UTF-8"),
        (" \n", "empty"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=rf"bad\.xml: .*{cause}"):
        read(write(tmp_path / "bad.xml", content))


def test_no_entity_or_dtd_is_read(tmp_path):
    secret = write(tmp_path / "secret.txt", "SECRET")
    dtd = write(tmp_path / "outside.dtd", '<!ENTITY e "SECRET">')
    body = f"<PubmedArticleSet>{article(1, 'TITLE').replace('TITLE', '&e;')}</PubmedArticleSet>"
    for doctype in f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"':
        with pytest.raises(UserError) as error:
            read(write(tmp_path / "a.xml", f"<!DOCTYPE PubmedArticleSet {doctype}>{body}"))
        assert "SECRET" not in str(error.value)


def test_a_declared_encoding_is_honoured(tmp_path):
    text = article_set(article(1, "Café")).replace('version="1.0"', 'version="1.0" encoding="ISO-8859-1"')
    assert read(write(tmp_path / "a.xml", text.encode("latin-1")))[0].title == "Café"


def test_another_abstract_in_english_stands_in_for_a_missing_one(tmp_path):
    text = "PMID- 1\nOAB - Autre.\nOABL- fre\nOAB - Other.\nOABL- eng\n\nPMID- 2\nAB  - Own.\nOAB - Other.\n"
    assert [citation.abstract for citation in read(write(tmp_path / "a.nbib", text))] == ["Other.", "Own."]


def test_every_quirk_gives_all_its_records(data):
    for path in sorted((data / "pubmed" / "quirks").iterdir()):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        found = []
        try:
            found.extend(record for record in read_pubmed(path) if isinstance(record, Citation))
        except xml.LastResponseCutShort:
            assert "concatenated" in path.name
        assert len(found) == len(re.findall(rb"</MedlineCitation>|</BookDocument>|^PMID-", content, re.M)), path
        assert sum(len(headings(citation)) for citation in found) == len(
            re.findall(rb"<DescriptorName|^MH  -", content, re.M)
        )
        assert all(citation.doc_id.isdigit() and citation.title and citation.year for citation in found), path
