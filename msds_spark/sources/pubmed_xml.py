"""PubMed XML: NLM's baseline and update files, and efetch output."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lxml import etree

from msds_spark.errors import UserError
from msds_spark.sources.citation import (
    Citation,
    Deletion,
    Record,
    choose_abstract,
    clean_title,
    says_retracted,
    year_in,
)
from msds_spark.sources.files import read_blocks
from msds_spark.sources.markup import one_line, plain_text
from msds_spark.sources.thinning import OMITTED, Thinner, Wanted, omissions
from msds_spark.sources.xml import Element, read_records

SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet")
RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation")
DELETIONS = ("DeleteCitation", "DeleteDocument")
# Apart from PMID and Title, which references have too, each of these means one thing wherever it is in a record.
FIELDS = (
    *("PMID", "DateRevised", "ArticleTitle", "BookTitle", "Abstract", "OtherAbstract", "PubDate", "Title"),
    *("Language", "PublicationType", "MeshHeadingList", "CommentsCorrections"),
)
RETRACTION_LINKS = ("RetractionIn", "RetractionOf")
MATHML_SUPERSCRIPT = "{http://www.w3.org/1998/Math/MathML}msup"


def read_pubmed_xml(path: Path, wanted: Wanted | None = None) -> Iterator[Record]:
    count = 0
    try:
        for record in _records(path, Thinner(wanted)):
            count += 1
            yield record
    except UserError:
        # Thinning shifts line numbers, so the original file is parsed again to locate the damage.
        yield from islice(_records(path, None), count, None)


def _records(path: Path, thinner: Thinner | None) -> Iterator[Record]:
    blocks, headings = (thinner.thinned(read_blocks(path)), thinner.headings) if thinner else (None, {})
    for record in read_records(path, SETS, (*RECORDS, OMITTED), "PubMed XML", blocks, salvage=not thinner):
        tag = record.tag
        if tag in RECORDS:
            yield _citation(record, headings)
        elif tag in DELETIONS:
            yield from (Deletion(*_pmid(pmid)) for pmid in record.iter("PMID"))
        elif tag == OMITTED and thinner:
            yield from omissions(record.text)
        else:
            raise UserError(f"{path}: this is not PubMed XML, or records a failed request: it has <{tag}>")


def _citation(record: Element, headings_set_aside: dict[str, str]) -> Citation:
    doc_id, version = "", 1
    title = book_title = abstract = headings = ""
    revised = year = journal = None
    languages, types, others = [], [], []
    is_retracted = False
    for field in record.iter(FIELDS):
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
            title = clean_title(_prose(field))
        elif tag == "Abstract":
            abstract = _abstract(field)
        elif tag == "MeshHeadingList":
            headings = headings_set_aside.pop(field.text, "") or etree.tostring(field, encoding=str, with_tail=False)
        elif tag == "CommentsCorrections":
            is_retracted |= field.get("RefType") in RETRACTION_LINKS
        elif tag == "BookTitle":
            book_title = _prose(field)
        elif field.get("Language", "eng") == "eng":
            others.append(_abstract(field))
    title, text = title or book_title, choose_abstract(abstract, others)
    is_retracted = is_retracted or says_retracted(title, types)
    return Citation(doc_id, version, revised, title, text, year, journal, languages, types, headings, is_retracted)


def _pmid(element: Element) -> tuple[str, int]:
    version = element.get("Version", "1")
    return (_text(element), int(version)) if version.isdecimal() and len(version) < 10 else ("", 1)


def _text(element: Element) -> str:
    return one_line("".join(element.itertext()) if len(element) else element.text or "")


def _prose(element: Element) -> str:
    return plain_text(_with_scripts(element) if len(element) else element.text or "")


def _with_scripts(element: Element) -> str:
    """Return the element's text, keeping only the superscript and subscript tags."""
    parts = [element.text or ""]
    for position, child in enumerate(element):
        if isinstance(tag := child.tag, str):
            tag = "sup" if position and element.tag == MATHML_SUPERSCRIPT else tag
            text = _with_scripts(child)
            parts.append(f"<{tag}>{text}</{tag}>" if tag in ("sup", "sub") else text)
        parts.append(child.tail or "")
    return "".join(parts)


def _abstract(abstract: Element) -> str:
    """Join the sections as MEDLINE text joins them: 'BACKGROUND: ... METHODS: ...'."""
    sections = []
    for section in abstract:
        if section.tag == "AbstractText" and (text := _prose(section)):
            label = section.get("Label", "").upper().strip(" :")
            sections.append(f"{label}: {text}" if label not in ("", "UNLABELLED") else text)
    return " ".join(sections)
