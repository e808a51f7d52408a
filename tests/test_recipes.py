import random
import shutil

import naive
import numpy as np
import pyarrow as pa
import pytest
from conftest import SAMPLE_KNOWLEDGE
from hypothesis import given
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, deletion, write

from msds_spark.arrays import replace_two_spans
from msds_spark.demo import SAMPLE
from msds_spark.errors import UserError
from msds_spark.tables import ARTICLES, CONCEPTS, EXAMPLES, SENTENCES, TERMS


def spans(row):
    return tuple(row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]] for role in ("subject", "object"))


@pytest.fixture(scope="module")
def real_knowledge(data):
    pairs = data / "known_pairs" / "drug_indications.tsv.gz"
    return {"mesh": data / "mesh" / "desc2024.xml.gz", "semnet": data / "semnet", "pairs": pairs}


@pytest.mark.usefixtures("adaptive")
def test_real_citations_follow_the_formulas_with_any_partitioning(new_lake, data, real_knowledge):
    exports = data / "pubmed" / "exports"
    medline = [exports / "rct_*", exports / "alzheimer_3[0-3]*", exports / "general_efetch*", exports / "chol*"]
    one, seven = new_lake(), new_lake()
    for msds, partitions in (one, 1), (seven, 7):
        counts = msds(medline=medline, spark__partitions=partitions, **real_knowledge)
    for table in ARTICLES, SENTENCES, EXAMPLES:
        assert one.rows(table) == seven.rows(table)

    examples = seven.rows(EXAMPLES)
    assert naive.rows(examples) == naive.label(seven.lake, "paper")
    assert len({row["example_id"] for row in examples}) == len(examples) == counts["positives"] + counts["negatives"]
    assert min(counts["positives"], counts["negatives"]) > 500

    seven(recipe="tds")
    assert naive.rows(seven.rows(EXAMPLES, recipe="tds")) == naive.label(seven.lake, "tds")
    assert seven.rows(EXAMPLES, recipe="paper") == examples


def test_the_papers_own_sentence(msds, real_knowledge, tmp_path):
    sentence = (
        "A 15-year-old female adolescent developed drug hypersensitivity syndrome 4 weeks after "
        "starting minocycline therapy for acne vulgaris."
    )
    headings = ["Acne Vulgaris/drug therapy", "Minocycline/therapeutic use", "Drug Hypersensitivity/etiology"]
    msds(medline=write(tmp_path / "a.xml", article_set(article(1, "A case.", sentence, headings))), **real_knowledge)
    labels = {spans(row): row["label"] for row in msds.rows(EXAMPLES)}
    assert labels == {("minocycline", "acne vulgaris"): 1, ("minocycline", "drug hypersensitivity syndrome"): 0}


def test_random_articles_follow_the_formulas(msds, tmp_path):
    rng = random.Random(0)
    names = ["Asthma", "Cough", "Edema", "Budesonide", "Albuterol", "Furosemide", "Humans", "Tremor"]
    qualifiers = [*sorted(naive.USE), "drug therapy", "surgery", "prevention & control", "adverse effects"]
    # These give 'cough' and 'albuterol' a second, unpreferred concept.
    extra = "".join(
        f"*NEWRECORD\nMH = {name}\nENTRY = {term}\nMN = {tree}\nUI = {ui}\n"
        for name, term, tree, ui in [
            ("Other drug", "Cough", "D26", "D999998"),
            ("Other ill", "Albuterol", "C01", "D999999"),
        ]
    )
    records = [
        article(
            pmid,
            " and ".join(rng.choices(names, k=rng.randrange(6))),
            ". ".join(" or ".join(rng.choices(names, k=4)) for _ in range(rng.randrange(3))),
            [
                f"{name}/{rng.choice(qualifiers)}"
                for name in rng.choices([*names, "Other drug", "Other ill", "Unknown"], k=6)
            ],
        )
        for pmid in range(1, 300)
    ]
    msds.load(medline=write(tmp_path / "a.xml", article_set(*records)), **SAMPLE_KNOWLEDGE)
    for recipe in "paper", "tds":
        counts = msds(mesh=write(tmp_path / "extra.bin", extra), recipe=recipe)
        assert naive.rows(msds.rows(EXAMPLES, recipe=recipe)) == naive.label(msds.lake, recipe)
        dropped = [count for name, count in counts.items() if name.startswith("dropped")]
        assert min(dropped) > 0
        assert sum(dropped) + counts["negatives"] + counts["positives"] == counts["pairs_of_spans"]


def test_the_sample(sample_lake):
    labels = {(row["doc_id"][-1], *spans(row)): (row["label"], row["rule"]) for row in sample_lake.rows(EXAMPLES)}
    assert labels["6", "MTX", "RA"] == (1, "mesh_headings")  # the object comes first
    assert labels["6", "MTX", "anaemia"] == (0, "type_valid_unknown")
    assert ("1", "salbutamol", "Asthma") not in labels  # known, though the indexer did not mark it
    assert (sample_lake.counts["citations"], sample_lake.counts["kept"]) == (10, 8)


@pytest.mark.slow
def test_an_updated_lake_equals_a_new_one(new_lake, tmp_path):
    def about(pmid, text, headings=THERAPY):
        return article(pmid, "A title.", text, headings)

    base = [about(pmid, "Budesonide eased asthma but not cough.") for pmid in range(1, 6)]
    changes = [
        about(1, "Asthma and budesonide."),
        about(2, "Budesonide eased asthma but not cough.", ()),
        about(6, "Budesonide for asthma."),
        deletion(3),
    ]
    files = [write(tmp_path / f"pubmed24n000{at}.xml", article_set(*part)) for at, part in enumerate([base, changes])]
    updated, fresh = new_lake(), new_lake()
    updated(medline=files[0], **SAMPLE_KNOWLEDGE)
    assert updated.annotate(medline=files[1])["documents_annotated"] == 2
    counts = updated()
    fresh(medline=files, **SAMPLE_KNOWLEDGE)
    assert updated.rows(EXAMPLES) == fresh.rows(EXAMPLES)
    assert {row["doc_id"] for row in updated.rows(EXAMPLES)} == {"1", "4", "5", "6"}

    tables = [ARTICLES, CONCEPTS, TERMS, SENTENCES, EXAMPLES]
    before = updated.lake.versions(tables)
    assert updated(medline=files, **SAMPLE_KNOWLEDGE) == counts | {"new_or_revised": 0}
    assert updated.lake.versions(tables) == before

    more_terms = write(tmp_path / "more.bin", "*NEWRECORD\nMH = Title\nMN = L01\nUI = D999999\n")
    assert updated.annotate(mesh=more_terms)["documents_annotated"] == 5  # The recipe no longer reads one of them.
    assert all(row["mentions"] for row in updated.rows(SENTENCES))


def test_a_slice_that_has_become_empty_is_cleared(msds, tmp_path):
    msds(
        medline=write(tmp_path / "a.xml", article_set(article(1, "Budesonide in asthma", "", THERAPY))),
        **SAMPLE_KNOWLEDGE,
    )
    assert len(msds.rows(EXAMPLES)) == 1
    assert msds(medline=write(tmp_path / "b.xml", article_set(deletion(1))))["positives"] == 0
    assert msds.rows(EXAMPLES) == msds.rows(SENTENCES) == []


def test_known_pairs_that_were_deleted_and_loaded_anew_are_noticed(msds, tmp_path):
    assert msds(medline=SAMPLE / "citations.nbib", **SAMPLE_KNOWLEDGE)["known_pairs"] == 7
    shutil.rmtree(msds.root / "known_pairs")
    assert msds(pairs=write(tmp_path / "one.csv", "subject,object\nD900002,D900001\n"))["known_pairs"] == 1


def test_missing_knowledge_is_named(msds, tmp_path):
    msds.load(medline=SAMPLE / "citations.nbib")
    with pytest.raises(UserError, match="no vocabulary; run `msds load mesh"):
        msds.annotate()
    with pytest.raises(UserError, match="no Semantic Network"):
        msds(mesh=SAMPLE_KNOWLEDGE["mesh"])
    with pytest.raises(UserError, match="no known pairs of treats"):
        msds(semnet=SAMPLE_KNOWLEDGE["semnet"], recipe="tds")
    with pytest.raises(UserError, match=r"cuis\.csv: .*CUIs"):
        msds(pairs=write(tmp_path / "cuis.csv", "subject,object\nC9000001,C9000002\n"))
    assert not msds.lake.has(SENTENCES)
    assert msds()["positives"] > 0  # the refused file did not stay in the lake


def test_retracted_articles_give_no_examples(msds, tmp_path):
    records = [article(pmid, "Budesonide in asthma.", "", THERAPY) for pmid in (1, 2)]
    msds(medline=write(tmp_path / "pubmed24n0001.xml", article_set(*records)), **SAMPLE_KNOWLEDGE)
    kind = "<PublicationTypeList><PublicationType>Retracted Publication</PublicationType></PublicationTypeList>"
    update = article_set(records[1].replace("</Article>", f"{kind}</Article>"))
    assert msds(medline=write(tmp_path / "pubmed24n0002.xml", update), recipe="tds")["retracted"] == 1
    assert [(row["recipe"], row["doc_id"]) for row in sorted(msds.rows(EXAMPLES), key=lambda row: row["recipe"])] == [
        ("paper", "1"),
        ("tds", "1"),
    ]


@given(st.lists(st.tuples(st.text("aé𝛼 ", max_size=9), st.lists(st.integers(0, 9), min_size=4, max_size=4))))
def test_masking_counts_characters(rows):
    rows = [(text, sorted(min(edge, len(text)) for edge in edges)) for text, edges in [("skipped", [0] * 4), *rows]]
    texts, edges = pa.array([text for text, _ in rows]), np.array([edges for _, edges in rows])
    masked = replace_two_spans(texts[1:], edges[1:], ["X", "Y"], np.tile([1, 0], (len(rows) - 1, 1)))
    assert masked.to_pylist() == [f"{text[:a]}Y{text[b:c]}X{text[d:]}" for text, (a, b, c, d) in rows[1:]]
