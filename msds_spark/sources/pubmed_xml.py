"""PubMed XML: NLM's baseline and update files, and efetch output."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lxml import etree

from msds_spark.errors import UserError
from msds_spark.sources.citation import (
    Citation,
    Deletion,
    Record,
    choose_abstract,
    clean_title,
    one_line,
    year_in,
)
from msds_spark.sources.thinning import OMITTED, Wanted, omissions, thinned
from msds_spark.sources.xml import Element, read_records

SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet")
RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation")
DELETIONS = ("DeleteCitation", "DeleteDocument")
# Apart from PMID, which cited articles have too, each of these means one thing wherever it is in a record.
FIELDS = (
    *("PMID", "DateRevised", "ArticleTitle", "BookTitle", "Abstract", "OtherAbstract", "PubDate", "Title"),
    *("Language", "PublicationType", "MeshHeadingList"),
)


def read_pubmed_xml(path: Path, wanted: Wanted | None = None) -> Iterator[Record]:
    blocks = partial(thinned, wanted=wanted) if wanted else None
    for record in read_records(path, SETS, (*RECORDS, OMITTED), "PubMed XML", blocks):
        if wanted and record.tag == OMITTED:
            yield from omissions(record.text)
        elif record.tag in DELETIONS:
            yield from (Deletion(*_pmid(pmid)) for pmid in record.iter("PMID"))
        elif record.tag in RECORDS:
            yield _citation(record)
        else:
            raise UserError(f"{path}: this is not PubMed XML, or records a failed request: it has <{record.tag}>")


def _citation(record: Element) -> Citation:
    doc_id, version = "", 1
    title = book_title = abstract = headings = ""
    revised = year = journal = None
    languages, types, others = [], [], []
    # The citation is a record's first child; the second, with the references, has nothing that we read.
    for field in (record if record.tag == "MedlineCitation" else next(record.iterchildren("*"), record)).iter(FIELDS):
        tag = field.tag
        if tag == "PublicationType":
            types.append(_text(field))
        elif tag == "PMID":
            if not doc_id and field.getparent().tag in ("MedlineCitation", "BookDocument"):
                doc_id, version = _pmid(field)
        elif tag == "Language":
            languages.append(_text(field))
        elif tag == "DateRevised":
            revised = "".join([(part.text or "").strip().zfill(2) for part in field[:3]])
        elif tag == "PubDate":
            year = year_in(_text(field[0]) if len(field) else "")
        elif tag == "Title":
            if field.getparent().tag == "Journal":
                journal = _text(field)
        elif tag == "ArticleTitle":
            title = clean_title(_text(field))
        elif tag == "Abstract":
            abstract = _abstract(field)
        elif tag == "MeshHeadingList":
            headings = etree.tostring(field, encoding=str, with_tail=False)
        elif tag == "BookTitle":
            book_title = _text(field)
        elif field.get("Language", "eng") == "eng":
            others.append(_abstract(field))
    text = choose_abstract(abstract, others)
    return Citation(doc_id, version, revised, title or book_title, text, year, journal, languages, types, headings)


def _pmid(element: Element) -> tuple[str, int]:
    version = element.get("Version", "1")
    return (_text(element), int(version)) if version.isdecimal() and len(version) < 10 else ("", 1)


def _text(element: Element) -> str:
    return one_line("".join(element.itertext()) if len(element) else element.text or "")


def _abstract(abstract: Element) -> str:
    """Sections joined as MEDLINE text joins them: 'BACKGROUND: ... METHODS: ...'."""
    sections = []
    for section in abstract.iterchildren("AbstractText"):
        if text := _text(section):
            label = section.get("Label", "").upper().strip(" :")
            sections.append(f"{label}: {text}" if label not in ("", "UNLABELLED") else text)
    return " ".join(sections)
