"""RIS files and archives, as reference managers and people make them."""

import gzip
import io
import tarfile
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, medline_record, write

from msds_spark.errors import UserError
from msds_spark.sources import pubmed
from msds_spark.sources.files import find_files
from msds_spark.sources.headings import heading_lists
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.xml import LastResponseCutShort

ENDNOTE = """TY  - JOUR
AB  - Budesonide helped
in asthma.
AN  - 99000001
DP  - NLM
KW  - Asthma/*drug therapy
Budesonide/therapeutic use
LA  - eng
PY  - 2021
T2  - Invented Journal
TI  - A trial.
ID  - 1
ER  -
"""
OVID = """1.
TY  - JOUR
ID  - 99000001
T1  - A trial.
Y1  - 2021//
N2  - Budesonide helped in asthma.
JF  - Invented Journal
KW  - *Asthma/dt [Drug Therapy]
KW  - Budesonide/tu [Therapeutic Use]
KW  - 0 (Invented Agents)
LA  - English
DB  - Ovid MEDLINE(R)
ER  -
Link to the Ovid Full Text or citation: https://ovid.invalid/1
"""
ZOTERO = """\ufeffTY  - JOUR
TI  - A trial.
T2  - Invented Journal
AB  - <p>Budesonide helped in asthma.</p>
DA  - 2021/03//
DP  - PubMed
LA  - en
N1  - <p>PMID: 99000001</p>
KW  - Asthma/drug therapy
KW  - Budesonide/therapeutic use
ER  -
""".replace("\n", "\r\n")


def read(path):
    return list(read_pubmed(path))


def headings(citation):
    found = heading_lists(pa.array([citation.headings])).to_pylist()[0]
    return tuple("/".join(part["name"] for part in [heading, *heading["qualifiers"]]) for heading in found)


def one_record(tmp_path, fields):
    return read(write(tmp_path / "a.ris", f"TY  - JOUR\n{fields}\nER  - \n"))[0]


@pytest.mark.parametrize("text", [ENDNOTE, OVID, ZOTERO, ENDNOTE.replace("  - ", "\xa0 – ")])
def test_each_program_gives_the_same_citation(tmp_path, text):
    first, second = read(write(tmp_path / "a.txt", text * 2))
    expected = ("99000001", 1, None, "A trial.", "Budesonide helped in asthma.", 2021, "Invented Journal", ["eng"])
    assert (first[:8], headings(first), first.is_retracted, second) == (expected, THERAPY, False, first)


@pytest.mark.parametrize(
    ("fields", "pmid"),
    [
        ("UR  - PM:99000001", "99000001"),
        ("UR  - https://pubmed.ncbi.nlm.nih.gov/99000001/", "99000001"),
        ("L2  - http://www.ncbi.nlm.nih.gov/pubmed/99000001", "99000001"),
        ("AN  - 99000001", "99000001"),
        ("AN  - 99000001\nDB  - Embase", ""),
        ("ID  - 47\nDP  - PubMed", ""),
        ("N1  - Comment in: Invent J. PMID: 99000002", ""),
    ],
)
def test_only_a_pmid_is_taken_for_one(tmp_path, fields, pmid):
    assert one_record(tmp_path, fields).doc_id == pmid


def test_the_authors_own_keywords_are_not_headings(tmp_path):
    assert one_record(tmp_path, "KW  - wheeze\nKW  - HIV/AIDS").headings == ""


@pytest.mark.parametrize("fields", ["TI  - RETRACTED: A.", "M3  - Retracted Publication", "N1  - A\nRetraction in: B"])
def test_retracted_ris(tmp_path, fields):
    assert one_record(tmp_path, fields).is_retracted


@seed(0)
@given(st.integers(2, len(ENDNOTE) - 3))
def test_ris_cut_inside_a_record_keeps_those_before(tmp_path, size):
    found = []
    with pytest.raises(UserError, match=r"a\.ris: .*truncated"):
        found.extend(read_pubmed(write(tmp_path / "a.ris", ENDNOTE + ENDNOTE[: max(size, 5)])))
    assert len(found) == 1


@pytest.mark.parametrize("lost", ["ER  -\n", "TY  - JOUR\n"])
def test_ris_records_do_not_run_together(tmp_path, lost):
    with pytest.raises(UserError, match=r"malformed RIS.*line \d"):
        read(write(tmp_path / "a.ris", ENDNOTE + ENDNOTE.replace(lost, "") + ENDNOTE))


def packed(kind, members):
    buffer = io.BytesIO()
    members = {name: text if isinstance(text, bytes) else text.encode() for name, text in members.items()}
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return buffer.getvalue()
    with tarfile.open(fileobj=buffer, mode=f"w:{kind.partition('.')[2]}") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


KINDS = ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]
MEMBERS = {
    "./a.xml.gz": gzip.compress(article_set(article(1)).encode(), mtime=0),
    "b/b.nbib": medline_record(2, "A", "B", THERAPY),
    "c.ris": ENDNOTE,
    **dict.fromkeys(["README.txt", "__MACOSX/._a.xml", "paper.pdf"], "junk"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_is_read_as_a_folder_would_be(tmp_path, kind):
    path = write(tmp_path / f"search.{kind}", packed(kind, MEMBERS))
    assert [citation.doc_id for citation in read(path)] == ["1", "2", "99000001"]


def test_a_folder_gives_its_archives(tmp_path):
    paths = [write(tmp_path / name, "") for name in ("a.tar", "a.tar.gz", "a.tgz", "a.zip")]
    assert find_files([tmp_path], pubmed.SUFFIXES) == paths


@pytest.mark.parametrize("kind", KINDS)
def test_errors_name_the_archive_and_the_member(tmp_path, kind):
    with pytest.raises(UserError, match=r"search: b/bad\.xml: malformed XML"):
        read(write(tmp_path / "search", packed(kind, {"b/bad.xml": article_set("<a></b>")})))
    with pytest.raises(UserError, match=r"search: this archive has no \.xml"):
        read(write(tmp_path / "search", packed(kind, {"paper.pdf": "junk"})))


def test_an_interrupted_download_in_an_archive_hides_no_other_member(tmp_path):
    members, found = {"a.xml": article_set(article(1)) + article_set(article(2))[:-40], "b.ris": ENDNOTE}, []
    with pytest.raises(LastResponseCutShort, match=r"a\.zip: a\.xml"):
        found.extend(record.doc_id for record in read_pubmed(write(tmp_path / "a.zip", packed("zip", members))))
    assert found == ["1", "99000001"]


@seed(0)
@given(st.sampled_from(KINDS), st.floats(0, 1, exclude_max=True))
def test_a_truncated_archive_never_loses_records_in_silence(tmp_path, kind, share):
    content = packed(kind, MEMBERS)
    try:
        assert len(read(write(tmp_path / "cut", content[: int(len(content) * share)]))) == 3
    except UserError as error:
        assert str(error).startswith(str(tmp_path / "cut"))
