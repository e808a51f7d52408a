"""The user's own terms, and PubTator's mentions. All the text here is invented."""

import json
import tarfile

import pytest
from conftest import SAMPLE_KNOWLEDGE
from hypothesis import given
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, write, write_umls
from processes import BIN, run

from msds_spark.annotate.placing import Placer
from msds_spark.errors import UserError
from msds_spark.sources.pubtator import Document, Mention, read_pubtator
from msds_spark.sources.terms import read_terms
from msds_spark.tables import CONCEPTS, EXAMPLES, REJECTS, SENTENCES, TERMS

TITLE, ABSTRACT = "Pulmibud for asthma.", "RESULTS: TNF-alpha fell, and cough did not. Wheeze eased."
MENTIONS = [
    ("Pulmibud", "Chemical", "MESH:D900002"),
    ("asthma", "Disease", "MESH:D900001"),
    ("TNF-alpha", "Gene", "7124;7125"),
    ("fell", "Species", "9606"),
    ("Wheeze", "Disease", "-"),
]


def as_text(pmid=1, mentions=MENTIONS):
    text = f"{TITLE} {ABSTRACT}"
    lines = [(pmid, text.find(name), text.find(name) + len(name), name, *rest) for name, *rest in mentions]
    lines.append((pmid, "Negative_Correlation", "D900002", "D900001", "Novel"))
    return (
        f"{pmid}|t|{TITLE}\n{pmid}|a|{ABSTRACT}\n" + "".join("\t".join(map(str, line)) + "\n" for line in lines) + "\n"
    )


def as_bioc():
    def annotations(text, offset):
        for name, kind, ids in (mention for mention in MENTIONS if mention[0] in text):
            places = [{"offset": offset + text.index(name), "length": len(name)}]
            yield {"infons": {"type": kind, "identifier": ids}, "text": name, "locations": places}

    parts = (TITLE, 0), (ABSTRACT, len(TITLE) + 1)
    return {
        "id": "1",
        "passages": [{"offset": at, "text": text, "annotations": [*annotations(text, at)]} for text, at in parts],
    }


def as_xml(document):
    def annotation(one):
        infons = "".join(f'<infon key="{key}">{value}</infon>' for key, value in one["infons"].items())
        place = f'<location offset="{one["locations"][0]["offset"]}"/>'
        return f"<annotation>{infons}{place}<text>{one['text']}</text></annotation>"

    def passage(one):
        annotations = "".join(map(annotation, one["annotations"]))
        return f"<passage><offset>{one['offset']}</offset><text>{one['text']}</text>{annotations}</passage>"

    body = f"<document><id>1</id>{''.join(map(passage, document['passages']))}</document>"
    return f'<!DOCTYPE collection SYSTEM "BioC.dtd"><collection><key/>{body}</collection>'


@pytest.mark.parametrize(
    "content",
    [
        as_text(),
        "\ufeff" + as_text().replace("\n", "\r\n"),
        json.dumps(as_bioc()) + "\n",
        "\ufeff" + json.dumps({"PubTator3": [as_bioc()]}, indent=2),
        json.dumps([{"documents": [as_bioc()]}]),
        as_xml(as_bioc()),
    ],
    ids=["text", "windows", "lines", "api", "collection", "xml"],
)
def test_every_format_gives_the_same_mentions(tmp_path, content):
    with tarfile.open(tmp_path / "BioCXML.0.tar.gz", "w:gz") as archive:
        archive.add(write(tmp_path / "a.txt", content), "output/1.BioC.XML")
    for name in "a.txt", "BioCXML.0.tar.gz":
        (document,) = read_pubtator(tmp_path / name)
        assert document.doc_id == "1"
        assert [mention[:3] for mention in document.mentions] == [
            ("Pulmibud", "chemical", ["D900002"]),
            ("asthma", "disease", ["D900001"]),
            ("TNF-alpha", "gene", ["7124", "7125"]),
            ("Wheeze", "disease", []),
        ]


def test_a_full_text_gives_its_title_and_abstract_under_its_pmid(tmp_path):
    title, body = as_bioc()["passages"]
    title["infons"], body["infons"] = {"section_type": "TITLE", "article-id_pmid": "7"}, {"section_type": "RESULTS"}
    title["annotations"].pop(0)
    path = write(tmp_path / "a.json", json.dumps({"id": "PMC5", "passages": [title, body]}))
    assert list(read_pubtator(path)) == [
        Document("7", [Mention("asthma", "disease", ["D900001"], None, "Pulmibud for ", ".")])
    ]


@pytest.mark.parametrize(
    "content", ["1\tDisease\tMESH:D900001\tasthma\tPubTator3\n", '{"a": 1}', '{"id": "1", "pas', as_text()[:100]]
)
def test_other_files_are_named(tmp_path, content):
    with pytest.raises(UserError, match=r"bad\.txt: "):
        list(read_pubtator(write(tmp_path / "bad.txt", content)))


@given(st.lists(st.sampled_from(["β", "é", "gout", "IL-6", "Ca2+", "of", "the"]), min_size=6, max_size=30), st.data())
def test_a_mention_is_placed_on_its_own_words_though_the_texts_differ(words, data):
    words = [f"{word} n{at}" for at, word in enumerate(words)]
    at = data.draw(st.integers(0, len(words) - 1))
    mention, before, after = words[at].split()[0], "".join(f"{word} " for word in words[:at]), " ".join(words[at:])
    theirs = (
        text.replace("β", "beta").replace("é", "e") for text in (mention, f"AIM: {before}", after[len(mention) :])
    )
    assert Placer(before + after).place(*theirs) == (len(before), len(before) + len(mention))


def test_a_mention_that_our_text_lacks_is_not_put_elsewhere():
    assert Placer("A parameter rose.").place("RA", "In ", ", pain") is None


@pytest.mark.slow
def test_mentions_load_in_a_process_that_has_no_session_yet(tmp_path):
    summary = run(BIN / "msds", "load", "mentions", write(tmp_path / "a.txt", as_text()), "--lake", tmp_path / "lake")
    assert "1  documents loaded" in summary


def test_pubtators_mentions_are_used_and_followed(msds, tmp_path):
    def found(doc_id):
        rows = msds.rows(SENTENCES, doc_id=doc_id)
        return [
            (r["text"][m["start"] : m["end"]], m["concept_id"]) for r in rows for m in r["mentions"] if m["preferred"]
        ]

    abstract = "TNF‐α fell, and cough did not."
    medline = write(tmp_path / "a.xml", article_set(*(article(pmid, TITLE, abstract, THERAPY) for pmid in (1, 2))))
    counts = msds.annotate(
        medline=medline, mentions=write(tmp_path / "a.txt", as_text()), annotator="pubtator", **SAMPLE_KNOWLEDGE
    )
    assert [counts[f"pubtator_mentions_{outcome}"] for outcome in ("placed", "not_placed")] == [3, 1]
    assert found("1") == [("Pulmibud", "D900002"), ("asthma", "D900001"), ("TNF‐α", "7124")]
    assert [text for text, _ in found("2")] == ["asthma", "cough"]
    assert msds.rows(CONCEPTS, concept_id="7124")[0]["semantic_types"] == ["T028"]
    assert (msds()["positives"], counts["documents_that_pubtator_lacks"]) == (1, 1)

    counts = msds(mentions=write(tmp_path / "a.txt", as_text() + as_text(2, MENTIONS[:2])))
    assert (counts["new_or_revised"], counts["positives"]) == (1, 2)
    assert counts["mentions"] == counts["mentions_in_the_vocabulary"]


def test_types_go_by_id_name_or_abbreviation(tmp_path):
    names = {"phsu": "T121", "amino acid, peptide, or protein": "T116"}
    rows = ['mesh:d900002; Pulmi  bud ;"phsu, t109"', "X-1;;Amino Acid, Peptide, or Protein|T121", "X-2;Y;drug", ";Z;"]
    terms, rejects = read_terms(
        write(tmp_path / "a.csv", "\r\n".join(["\ufeffConcept ID;Term;Semantic types", *rows])), names
    )
    assert [term[:3] for term in terms] == [("D900002", "Pulmi bud", ["T109", "T121"]), ("X-1", None, ["T116", "T121"])]
    assert [reject.position for reject in rejects] == [4, 5]


def test_the_users_terms_are_found_and_survive_a_new_vocabulary(msds, tmp_path):
    rows = "concept_id,term,semantic_types\nD900002,Pulmibud,T200\nLAB:compound-0001,ZX-4471,Pharmacologic Substance\n"
    medline = write(tmp_path / "a.xml", article_set(article(1, "Pulmibud or ZX 4471 for asthma.", "", THERAPY)))
    pairs = write(tmp_path / "pairs.csv", "subject,object\nLAB:compound-0001,D900001\n")
    msds(medline=medline, terms=write(tmp_path / "mine.csv", rows), **SAMPLE_KNOWLEDGE | {"pairs": pairs}, recipe="tds")
    assert {(row["subject_id"], row["label"]) for row in msds.rows(EXAMPLES)} == {
        ("LAB:compound-0001", 1),
        ("D900002", 0),
    }
    assert msds.rows(REJECTS) == []

    msds.load(mesh=write(tmp_path / "d2099.bin", SAMPLE_KNOWLEDGE["mesh"].read_text()))
    (budesonide,) = msds.rows(CONCEPTS, concept_id="D900002")
    assert {"T121", "T200"} <= set(budesonide["semantic_types"])
    msds.load(umls=write_umls(tmp_path / "META"))
    assert msds.rows(TERMS, term="Pulmibud")[0]["concept_id"] == "C9000002"
    msds.load(terms=write(tmp_path / "mine.csv", "concept_id,term\nD900002,Budelix\n"))
    assert [row["term"] for row in msds.rows(TERMS, vocabulary="user")] == ["Budelix"]
    assert msds.rows(CONCEPTS, vocabulary="user") == []


def test_the_user_says_what_is_generic_and_that_survives_a_new_vocabulary(msds, tmp_path):
    def generic(vocabulary):
        return {row["name"] for row in msds.rows(CONCEPTS, vocabulary=vocabulary, is_generic=True)}

    patients = "\n*NEWRECORD\nRECTYPE = D\nMH = Patients\nMN = M01.643\nUI = D010361\n"
    mesh = SAMPLE_KNOWLEDGE["mesh"].read_text() + patients
    msds.load(mesh=write(tmp_path / "d2024.bin", mesh))
    by_rule = generic("mesh")
    assert "Patients" in by_rule and "Budesonide" not in by_rule

    rows = "Concept ID,Is generic\r\nD900002,TRUE\r\nD010361,no\r\nD999999,1\r\nD900001,perhaps\r\nD900001,\r\n"
    counts = msds.load(terms=write(tmp_path / "mine.csv", rows))
    assert [counts[name] for name in ("rejected", "ids_marked", "ids_marked_in_the_vocabulary")] == [2, 3, 2]
    msds.load(mesh=write(tmp_path / "d2099.bin", mesh))
    assert generic("mesh") == by_rule - {"Patients"} | {"Budesonide"}
    assert msds.rows(CONCEPTS, vocabulary="user") == []

    msds.load(umls=write_umls(tmp_path / "META"))
    assert generic("umls") == {"Budesonide", "Inventicort"}
    msds.load(terms=write(tmp_path / "mine.csv", "concept_id,term\nD900002,Budelix\n"))
    assert generic("umls") == set()
