import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import terms

from msds_spark.annotate.builtin import BuiltinAnnotator

ANNOTATOR = BuiltinAnnotator(
    terms(
        D01=["Heart Failure"],
        D02=["Heart"],
        D03=["Anemia"],
        D04=["Alzheimer Disease"],
        D05=["Interferon-gamma"],
        D06=["Leukemia, Myeloid, Acute"],
        D07=["Acquired Immunodeficiency Syndrome", "AIDS"],
        D08=["Common Cold", "Cold"],
        D09=["Cold Temperature", "Cold"],
        D10=["Non-Steroidal Agents"],
        D11=["Sjogren's Syndrome"],
        D12=["Neoplasms", "Tumor"],
        D13=["Pain, Chest"],
        D14=["Interleukin-6", "IL-6"],
        D15=["Hypertension"],
        D16=["Hypotension, Induced"],
        D17=["Hypotension"],
        D18=["Multiple Sclerosis", "MS"],
        D19=["Lead"],
        D20=["Therapeutics", "Treatment"],
        D21=["Kidney Diseases"],
        D22=["Diabetes Mellitus, Type 2"],
        D23=["Allergies"],
    )
)


def annotate(*documents):
    """For each sentence, (text, concept, preferred) of each mention."""
    sentences = [sentence for document in documents for sentence in document]
    numbers = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
    found = ANNOTATOR.annotate(sentences, numbers).by_sentence(len(sentences)).to_pylist()
    return [
        [(sentence[m["start"] : m["end"]], m["concept_id"], m["preferred"]) for m in mentions]
        for sentence, mentions in zip(sentences, found, strict=True)
    ]


VARIANTS = {
    "heart failure": "D01",
    "HEART-FAILURE": "D01",
    "cardiac failure": "D01",
    "anaemias": "D03",
    "Alzheimer’s disease": "D04",
    "interferon γ": "D05",
    "acute myeloid leukaemia": "D06",
    "AIDS": "D07",
    "nonsteroidal agent": "D10",
    "Sjögren syndrome": "D11",
    "Sjo\u0308gren's syndrome": "D11",
    "tumours": "D12",
    "chest\npain": "D13",
    "IL6": "D14",
    "hypertensive": "D15",
    "renal dysfunction": "D21",
    "type II diabetes": "D22",
    "allergy": "D23",
}


@pytest.mark.parametrize(("text", "concept"), VARIANTS.items())
def test_variants(text, concept):
    assert annotate([f"On {text}, then."]) == [[(text, concept, True)]]


@pytest.mark.parametrize(
    "text",
    [
        "hearing aids",
        "in 5 ms",
        "back pain, chest wall",
        "hearth",
        "IL-60",
        "IL6R",
        "can lead to",
        "treatment",
        "non-hypertensive",
        "",
    ],
)
def test_lookalikes(text):
    assert annotate([text]) == [[]]


def test_a_term_neither_starts_inside_a_compound_nor_spans_sentences():
    assert annotate(["drug-induced hypotension"]) == [[("hypotension", "D17", True)]]
    assert annotate(["The heart", "failure"]) == [[("heart", "D02", True)], []]


def test_every_candidate_is_kept_and_the_document_decides():
    alone, named, supported = annotate(["A cold."], ["At a cold temperature.", "It was cold."])
    assert alone == [("cold", "D08", True), ("cold", "D09", False)]
    assert named == [("cold temperature", "D09", True)]
    assert supported == [("cold", "D08", False), ("cold", "D09", True)]


def test_abbreviations_hold_within_their_document():
    found = annotate(
        ["HF in a title.", "In heart failure (HF) and HFs."],
        ["HF elsewhere, and MS."],
        ["By mass spectrometry (MS). MS!"],
    )
    assert [[text for text, *_ in sentence] for sentence in found] == [
        ["HF"],
        ["heart failure", "HF", "HFs"],
        ["MS"],
        [],
    ]
    assert {concept for _, concept, _ in found[1]} == {"D01"}


fillers = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)


@given(st.lists(st.lists(st.tuples(fillers, st.sampled_from(sorted(VARIANTS))), max_size=4), min_size=1, max_size=4))
def test_offsets_are_exact_in_any_unicode_text(plans):
    texts, expected = [], []
    for plan in plans:
        texts.append("")
        for filler, term in plan:
            start = len(texts[-1] + f"{filler} ; ")
            texts[-1] += f"{filler} ; {term} ; "
            expected.append((len(texts) - 1, start, start + len(term), VARIANTS[term]))
    found = ANNOTATOR.annotate(texts, np.arange(len(texts)))
    assert set(expected) <= set(zip(found.sentence, found.start, found.end, found.concept_id.to_pylist(), strict=True))


pieces = st.sampled_from([*VARIANTS, "cold", "heart", "(HF)", "HF", "(AML)", "AML", "common", "-", ",", "'s", "\0"])


@given(st.lists(st.lists(st.lists(pieces, max_size=8).map(" ".join), min_size=1, max_size=3), min_size=1, max_size=4))
def test_a_document_does_not_depend_on_its_batch(documents):
    assert annotate(*documents) == [sentence for document in documents for sentence in annotate(document)]


@given(st.lists(pieces, max_size=12).map(" ".join))
def test_spans_are_disjoint_and_each_has_one_preferred_concept(text):
    found = ANNOTATOR.annotate([text], np.zeros(1, np.int64))
    spans = list(zip(found.start, found.end, strict=True))
    assert [span for span, preferred in zip(spans, found.preferred, strict=True) if preferred] == sorted(set(spans))
    assert (found.end[found.preferred][:-1] <= found.start[found.preferred][1:]).all()
