import gzip
import re
import zlib

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, deletion, medline_record, write

from msds_spark.errors import UserError
from msds_spark.sources import files, xml
from msds_spark.sources.citation import Citation, Deletion, Omission, says_retracted
from msds_spark.sources.headings import heading_lists
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.semmeddb import read_predications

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
    assert citation[:-2] == ("7", 2, "20200309", title, abstract, 1998, "Invented & Co", ["eng", "fre"], ["Review"])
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
    monkeypatch.setattr(files, "SMALL_BLOCK_BYTES", width * 8)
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
        ("@article{a, title={BibTeX}}", "not PubMed XML, MEDLINE text or RIS"),
        ("PMID,Title,Authors,Citation\n1,A,B,C\n", "CSV export.*format 'PubMed'"),
        ("\n1. Invent J. 2020 Jan;1(2):3-4.\n\nA title.\n\nText.\n\nPMID: 1\n", "'Abstract'.*format 'PubMed'"),
        ("Invent J. 2020 Jan;1(2):3-4.\r\n\r\nA title.\r\n\r\nPMID: 1 [Indexed for MEDLINE]", "'Abstract'"),
        ("99000001\n99000002\n", "list of PMIDs"),
        ('<?xml version="1.0"?><xml><records><record/></records></xml>', "EndNote XML.*RIS"),
        ('<?xml version="1.0"?>\n<!DOCTYPE article PUBLIC "a" "b">\n<article a="b"/>', "JATS.*format 'PubMed'"),
        ("<pmc-articleset><article/></pmc-articleset>", "JATS"),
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


def abstract_of(tmp_path, markup):
    return read(write(tmp_path / "a.xml", article_set(article(1, abstract="TEXT").replace("TEXT", markup))))[0].abstract


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>6</sup> cells, 10<sup>-5</sup> M, 10<sup><i>3</i></sup>-fold", "10^6 cells, 10^-5 M, 10^3-fold"),
        ("gout<sup>1,2</sup> and <i>HIV</i><sup>3</sup><sup>-</sup><sup>5</sup>.", "gout^1,2 and HIV^3-5."),
        ("vitamin D<sup>3</sup>, COVID-19<sup>4</sup>, (AD)<sup>5</sup>", "vitamin D^3, COVID-19^4, (AD)^5"),
        ("It rose in 2019.<sup>1</sup> Then,<sup>2, 3</sup> it fell.", "It rose in 2019. Then, it fell."),
        ("Ca<sup>2+</sup>, vitamin B<sub>12</sub>, [<sup>18</sup>F]FDG", "Ca2+, vitamin B12, [18F]FDG"),
        ("kg/m<sup>2</sup>, cm<sup>3</sup>, R<sup>2</sup>, h<sup>-1</sup>", "kg/m2, cm3, R2, h-1"),
        ("CD8<sup>+</sup>, 25<sup>th</sup>, N<sup>6</sup>-methyl, <sup>13</sup>C", "CD8+, 25th, N6-methyl, 13C"),
        ("SO<sub>4</sub><sup>2-</sup>, gp100<sub>209</sub>", "SO4^2-, gp100_209"),
        ("BRAF<sup>V600E</sup>, gout<sup>a</sup>, Brand<sup>TM</sup>", "BRAF^V600E, gout^a, Brand™"),
        ('<m:msup xmlns:m="http://www.w3.org/1998/Math/MathML"><m:mn>10</m:mn><m:mn>6</m:mn></m:msup>', "10^6"),
        ("&lt;p&gt;Gout is common.&lt;/p&gt;&lt;P class='a'&gt;It hurts.&lt;br/&gt;", "Gout is common. It hurts."),
        ("&lt;i&gt;E. coli&lt;/i&gt; at 10&lt;SUP&gt;6&lt;/SUP&gt;", "E. coli at 10^6"),
        ("Heart&amp;nbsp;failure, &amp;#945;, P&amp;amp;lt;0.05", "Heart failure, α, P<0.05"),
        ("p &lt; 0.05 and x &gt; 2, a&lt;b and c&gt;d, &lt;u&gt;", "p < 0.05 and x > 2, a<b and c>d, <u>"),
        ("R&amp;D; A&amp;not B, &lt;human&gt;", "R&D; A&not B, <human>"),
    ],
)
def test_markup_becomes_text_that_means_the_same(tmp_path, markup, text):
    assert abstract_of(tmp_path, markup) == text


def test_medline_text_loses_its_html_too(tmp_path):
    (citation,) = read(write(tmp_path / "a.nbib", medline_record(1, "<em>A</em>&nbsp;b", "<p>10<sup>6</sup></p>", ())))
    assert (citation.title, citation.abstract) == ("A b", "10^6")


@pytest.mark.parametrize(
    ("title", "is_retracted"),
    [
        *(
            (title, True)
            for title in (
                *("RETRACTED: A b.", "RETRACTED ARTICLE: A b.", "WITHDRAWN: A b.", "Retracted: A b.", "REMOVED: A b."),
                *("[Retracted] A b.", "WITHDRAWN Aspirin for gout.", "Retraction: A b.", "Retraction.", "Withdrawn."),
                *("Retraction Note to: A b.", 'Retraction notice to "A b"', "Retraction of 'A b'.", "A b [Retracted]."),
                *("Notice of Retraction: A b.", "Retraction for Doe et al., A b.", "A b (a trial): Retraction."),
                "A b (Retracted article. See vol. 2, pg. 9, 2022)",
            )
        ),
        *(
            (title, False)
            for title in (
                *("Retraction of the eyelid.", "Retraction and degeneration of neurites.", "Lid retraction: a test."),
                *(
                    "Retracted nipples.",
                    "Withdrawn behaviour in children.",
                    "Withdrawal: a review.",
                    "Clot retraction.",
                ),
                *("RETRACTED NIPPLES IN THE NEWBORN.", "Retraction-induced injury.", "[Retraction of the eyelid].", ""),
            )
        ),
    ],
)
def test_retraction_by_title(title, is_retracted):
    assert says_retracted(title, []) == is_retracted


def test_retraction_by_type_or_link(tmp_path):
    def linked(kind):
        link = f'<CommentsCorrections RefType="{kind}"><PMID>9</PMID></CommentsCorrections>'
        return article(1).replace("</Article>", f"</Article><CommentsCorrectionsList>{link}</CommentsCorrectionsList>")

    typed = article(1).replace("</Article>", "<PublicationType>Retracted Publication</PublicationType></Article>")
    as_xml = article_set(typed, linked("RetractionIn"), linked("RetractionOf"), linked("ErratumIn"))
    fields = "PT  - Retraction Notice", "RIN - Invent J.", "ROF - Invent J.", "EIN - Invent J."
    for text in as_xml, "".join(f"PMID- 1\n{field}\n\n" for field in fields):
        assert [citation.is_retracted for citation in read(write(tmp_path / "a", text))] == [True, True, True, False]


def full_article(pmid):
    """A record with the elements that are cut out before parsing."""
    authors = f'<AuthorList CompleteYN="Y">\n<Author><LastName>Doe {pmid}</LastName></Author>\n</AuthorList>'
    return (
        article(pmid, f"Title {pmid}.", f"Text {pmid}.", THERAPY)
        .replace("</Article>", f"{authors}<Language>eng</Language></Article>\n<ChemicalList><Chemical/></ChemicalList>")
        .replace("</MedlineCitation>", "</MedlineCitation><PubmedData>\n<History><Year>1</Year></History></PubmedData>")
    )


def read_until_damage(path):
    pmids = []
    with pytest.raises(UserError) as error:
        pmids.extend(int(record.doc_id) for record in read_pubmed(path))
    return pmids, str(error.value)


@pytest.mark.parametrize("separator", ["\n", ""])
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("</Abstract>", "</Abstrxct>"),
        ("<PubmedArticle>", "<<PubmedArticle>"),
        ("<PubmedArticle>", "<PubmedArtxcle>"),
        ("</PubmedArticle>", "</PubmedArtxcle>"),
        ("Text", "&nbsp;"),
        ("Text", "\0"),
        ("</Author>", ""),
        ("</QualifierName>", "</QualifierNxme>"),
        ("<MeshHeadingList>", "<MeshHeadxngList>"),
    ],
)
def test_the_records_before_malformed_xml_are_kept(tmp_path, good, bad, separator):
    records = [full_article(pmid).strip() + separator for pmid in range(1, 61)]
    records[49] = records[49].replace(good, bad, 1)
    pmids, message = read_until_damage(write(tmp_path / "a.xml", article_set(*records)))
    assert pmids == list(range(1, 50))
    first_line = article_set(*records[:49]).count("\n")
    assert first_line <= int(re.findall(r"line (\d+)", message)[-1]) <= first_line + records[49].count("\n")


@seed(0)
@given(st.integers(1, 30), st.sampled_from(["xml", "medline"]), st.sampled_from([b"", b"\xff" * 9]))
def test_the_records_before_gzip_damage_are_kept(tmp_path, count, kind, junk):
    if kind == "xml":
        text = article_set(*map(full_article, range(1, count + 1))).removesuffix("</PubmedArticleSet>\n")
    else:
        text = "".join(medline_record(pmid, "A", "B", THERAPY) for pmid in range(1, count + 1))
    packer = zlib.compressobj(wbits=31)
    content = packer.compress(text.encode()) + packer.flush(zlib.Z_FULL_FLUSH) + junk
    assert read_until_damage(write(tmp_path / "a.gz", content))[0] == list(range(1, count + 1))


@pytest.mark.parametrize(
    "damage",
    [b"junk\n", b"PMID- 3\nTI  - A\0\0\n", b"PMID- 3\njunk\n", b"PMID- 3\nTI  - caf\xe9\n", b"PMID- 3\nTI  - A"],
)
def test_the_records_before_damaged_medline_text_are_kept(tmp_path, damage):
    text = "".join(medline_record(pmid, "A", "B", THERAPY) for pmid in (1, 2))
    assert read_until_damage(write(tmp_path / "a.nbib", text.encode() + damage))[0] == [1, 2]


@seed(0)
@given(st.lists(st.sampled_from(range(6)), max_size=12), st.integers(200, 4000))
def test_thinning_changes_no_record(tmp_path, monkeypatch, kinds, block_bytes):
    other = "<OtherAbstract><AbstractText>Other.</AbstractText></OtherAbstract></MedlineCitation>"
    book = "<PubmedBookArticle><BookDocument><PMID>5</PMID><AuthorList></AuthorList></BookDocument></PubmedBookArticle>"
    comment = full_article(3).replace("<Language>", "<!-- </AuthorList> --><Language>")
    choices = [full_article(1), article(2).replace("</MedlineCitation>", other), comment, deletion(4), book, RICH]
    text = article_set(*(choices[kind] for kind in kinds))
    monkeypatch.setattr(files, "SMALL_BLOCK_BYTES", block_bytes)
    thinned, whole = (
        [found._replace(headings=headings(found)) if isinstance(found, Citation) else found for found in read(path)]
        for path in (
            write(tmp_path / "a.xml", text),
            write(tmp_path / "b.xml", text.replace("<PubmedArticle>", "<PubmedArticle >")),
        )
    )
    assert thinned == whole


def test_records_that_are_not_wanted_are_omitted(tmp_path):
    path = write(tmp_path / "a.xml", article_set(article(1, revised=2020), full_article(2), article(3)))
    found = list(read_pubmed(path, lambda pmids, qualifiers: np.array(["drug therapy" in one for one in qualifiers])))
    assert found == [Omission("1", 1, "20200102"), read(path)[1], Omission("3", 1, None)]


def test_a_semmeddb_pmid_may_have_a_version(tmp_path):
    row = "1,1,'99000102 [2]','TREATS','C9000002','a','phsu',1,'C9000001','b','dsyn',1"
    for name, text in ("a.csv", row.replace("'", '"')), ("a.sql", f"INSERT INTO `PREDICATION` VALUES ({row});"):
        (block,) = read_predications(write(tmp_path / name, text + "\n"))
        assert (block.rows["doc_id"].to_pylist(), len(block.corrupt)) == (["99000102"], 0)
