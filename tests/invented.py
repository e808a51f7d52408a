"""Builders of invented PubMed records and vocabularies."""

import textwrap
from xml.sax.saxutils import escape

import pyarrow as pa

DOCTYPE = '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD" "https://dtd.invalid/pubmed.dtd">'
THERAPY = ("Asthma/drug therapy", "Budesonide/therapeutic use")


def article(pmid, title="A title.", abstract="", headings=(), version=1, revised=None):
    def name(kind, text):
        return f'<{kind}Name MajorTopicYN="{"NY"[text[0] == "*"]}">{escape(text.lstrip("*"))}</{kind}Name>'

    marked = "".join(
        f"<MeshHeading>{name('Descriptor', first)}{''.join(name('Qualifier', other) for other in others)}</MeshHeading>"
        for first, *others in (heading.split("/") for heading in headings)
    )
    date = f"<DateRevised><Year>{revised}</Year><Month>01</Month><Day>02</Day></DateRevised>" if revised else ""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID>{date}<Article>'
        f"<ArticleTitle>{escape(title)}</ArticleTitle><Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>"
        f"</Article><MeshHeadingList>{marked}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
    )


def deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>\n'


def article_set(*records):
    return f'<?xml version="1.0"?>\n{DOCTYPE}\n<PubmedArticleSet>\n{"".join(records)}</PubmedArticleSet>\n'


def medline_record(pmid, title, abstract, headings, width=80):
    fields = [("PMID", str(pmid)), ("TI", title), ("AB", abstract), *(("MH", heading) for heading in headings)]
    wrapper = {"subsequent_indent": " " * 6, "break_long_words": False, "break_on_hyphens": False}
    lines = [textwrap.fill(text, width, initial_indent=f"{tag:<4}- ", **wrapper) for tag, text in fields if text]
    return "\n".join([*lines, "SO  - Invented.", "", ""])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def terms(**concepts):
    """Each concept's first term is its name."""
    return pa.Table.from_pylist(
        [
            {"concept_id": concept, "term": term, "preferred": at == 0}
            for concept, names in concepts.items()
            for at, term in enumerate(names)
        ]
    )
