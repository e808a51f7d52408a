"""The built-in annotator's rules for names that are rearranged, coordinated, abbreviated or meant in another sense."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import terms

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.word_lists import read_lists

NAMES = """
    Lung; Neoplasms|Cancer|Tumors; Carcinoma; Lung Neoplasms; Prostatic Neoplasms; Breast Neoplasms; Stomach Neoplasms
    Colorectal Neoplasms; Kidney Diseases; Rare Diseases; Hypertension; Hip Fractures; Chest Pain; Tay-Sachs Disease
    Hepatitis; Hepatitis A; Hepatitis B; Hepatitis C; Hepatitis, Drug-Induced; Vitamin A; Vitamin D
    Diabetes Mellitus, Type 1; Diabetes Mellitus, Type 2; Atrial Fibrillation; Atrial Flutter; Myotonic Dystrophy
    Ventricular Fibrillation; Arthritis, Rheumatoid; Multiple Sclerosis|MS; Alzheimer Disease
    beta-Adrenergic Blockers; Cisplatin; Doxorubicin; Fluoxetine; Methionine; Valproic Acid; Levodopa|L-Dopa
    Depression; Gold; Lead; Burns; Seizures; Nausea; Vomiting; Dyspnea; Urinary Tract Infections; Pulmonary Embolism
    Academic Dissertation|Theses; News; Association; Rosa|Rose; Military Personnel|Marines; Potassium
"""
CONCEPTS = [names.strip().split("|") for line in NAMES.strip().splitlines() for names in line.split(";")]
ANNOTATOR = BuiltinAnnotator(terms(**{f"D {names[0]}": names for names in CONCEPTS}))


def mentions(*sentences, annotator=ANNOTATOR):
    """List the last sentence's preferred mentions as 'text=concept'."""
    found = annotator.annotate(sentences, np.zeros(len(sentences), np.int64)).by_sentence(len(sentences))[-1].as_py()
    return [f"{sentences[-1][m['start'] : m['end']]}={m['concept_id'][2:]}" for m in found if m["preferred"]]


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("lung tumours", "Lung Neoplasms"),
        ("cancer of the prostate", "Prostatic Neoplasms"),
        ("gastric carcinoma", "Stomach Neoplasms"),
        ("carcinoma of the stomach", "Stomach Neoplasms"),
        ("fracture of the hip", "Hip Fractures"),
        ("pain in his chest", "Chest Pain"),
        ("renal damage", "Kidney Diseases"),
        ("Tay-Sachs", "Tay-Sachs Disease"),
        ("Tay-Sachs (TS) disease", "Tay-Sachs Disease"),
        ("β-blockers", "beta-Adrenergic Blockers"),
        ("valproate", "Valproic Acid"),
        ("l-dopa", "Levodopa"),
        ("carcinoma", "Carcinoma"),
        ("HTN", "Hypertension"),
        ("uti", "Urinary Tract Infections"),
    ],
)
def test_other_names(text, concept):
    assert mentions(f"With {text}, then.") == [f"{text}={concept}"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lung and prostate cancer", "lung=Lung Neoplasms|prostate cancer=Prostatic Neoplasms"),
        (
            "breast, lung, and/or gastric carcinoma",
            "breast=Breast Neoplasms|lung=Lung Neoplasms|gastric carcinoma=Stomach Neoplasms",
        ),
        ("cancer of the lung or breast", "cancer of the lung=Lung Neoplasms|breast=Breast Neoplasms"),
        ("atrial fibrillation and flutter", "atrial fibrillation=Atrial Fibrillation|flutter=Atrial Flutter"),
        ("hepatitis A, B and C", "hepatitis A=Hepatitis A|B=Hepatitis B|C=Hepatitis C"),
        ("vitamins A and D", "vitamins A=Vitamin A|D=Vitamin D"),
        ("type 1 or 2 diabetes", "type 1=Diabetes Mellitus, Type 1|2 diabetes=Diabetes Mellitus, Type 2"),
        ("type 1 and type 2 diabetes", "type 1=Diabetes Mellitus, Type 1|type 2 diabetes=Diabetes Mellitus, Type 2"),
        ("hypertension and renal disease", "hypertension=Hypertension|renal disease=Kidney Diseases"),
        ("SOB and n/v", "SOB=Dyspnea|n=Nausea|v=Vomiting"),
    ],
)
def test_coordination(text, expected):
    assert mentions(text) == expected.split("|")


@pytest.mark.parametrize(
    ("definition", "short", "concept"),
    [
        ("Rheumatoid arthritis [RA] hurts.", "RA", "Arthritis, Rheumatoid"),
        ("RA (rheumatoid arthritis) hurts.", "RA", "Arthritis, Rheumatoid"),
        ("Rheumatoid arthritis(RA) hurts.", "RA", "Arthritis, Rheumatoid"),
        ("One drug (valproic acid [ VPA ]) helps.", "VPA", "Valproic Acid"),
        ('Valproic acid (hereafter "VPA") helps.', "VPA", "Valproic Acid"),
        ("Doxorubicin, or DOX, helps.", "DOX", "Doxorubicin"),
        ("Metastatic colorectal cancer (mCRC) kills.", "mCRC", "Colorectal Neoplasms"),
        ("Liposomal doxorubicin (LD) helps.", "LD", "Doxorubicin"),
        ("Myotonic dystrophy (DM) is rare.", "DM", "Myotonic Dystrophy"),
        ("Doxorubicin (ADM) helps.", "ADM", "Doxorubicin"),
        ("CDDP (cisplatin) helps.", "CDDP", "Cisplatin"),
        ("Ventricular fibrillation kills.", "VF", "Ventricular Fibrillation"),
        ("MS (mass spectrometry) was used.", "MS", None),
        ("An SSRI (fluoxetine) helps.", "SSRI", None),
        ("Cisplatin (IV) helps.", "IV", None),
        ("It codes for methionine (ATG).", "ATG", None),
        ("Chest pain (VAS) fell.", "VAS", None),
        ("The Registry for Alzheimer disease (RAD) grew.", "RAD", None),
    ],
)
def test_abbreviations(definition, short, concept):
    assert mentions(definition, f"Then {short} again.") == ([f"{short}={concept}"] if concept else [])


@pytest.mark.parametrize(
    "text",
    [
        "These new marine data rose, with no association.",
        "ST-segment depression resolved.",
        "The Beck Depression Inventory is the gold standard.",
        "The lead author chose a burn-in period.",
        "Customs reported the seizure of counterfeit tablets.",
        "It is a rare complication of renal surgery.",
        "PE was normal at 300 K.",
    ],
)
def test_words_in_another_sense(text):
    assert mentions(text) == []


def test_the_same_words_in_their_medical_sense():
    assert mentions("Lead exposure gave depression, a seizure and burns.") == [
        "Lead=Lead",
        "depression=Depression",
        "seizure=Seizures",
        "burns=Burns",
    ]
    assert mentions("Heparin for PE; serum K fell.") == ["PE=Pulmonary Embolism", "K=Potassium"]


def test_a_drugs_harm_is_of_the_drug_induced_kind():
    assert mentions("It was induced by fluoxetine.", "The hepatitis passed.") == ["hepatitis=Hepatitis, Drug-Induced"]
    assert mentions("It was induced by a virus.", "The hepatitis passed.") == ["hepatitis=Hepatitis"]


def test_the_lists_serve_any_ids_and_spare_the_users_own_terms():
    table = terms(C0020538=["Hypertension"], C0027989=["News"], X_1=["Examplex", "Rose", "XY-123"])
    annotator = pickle.loads(pickle.dumps(BuiltinAnnotator(table)))
    assert mentions("New HTN on Rose and XY123.", annotator=annotator) == ["HTN=020538", "Rose=1", "XY123=1"]


def test_the_lists_are_well_formed():
    for pairs in read_lists("written", "learned"):
        assert all(text and text == text.strip() for pair in pairs for text in pair)


pieces = st.sampled_from(
    """lung prostate cancer carcinoma of the and or / , ( ) [ ] hepatitis A B 1 2 type diabetes RA rheumatoid arthritis
    cisplatin CDDP induced lead exposure n/v Tay-Sachs disease TS renal damage İ β \0 -
    atrial fibrillation AF""".split()
)
sentences = st.lists(st.tuples(pieces, st.sampled_from([" ", " ", ""])).map("".join), max_size=12).map("".join)


@given(st.lists(st.lists(sentences, min_size=1, max_size=3), min_size=1, max_size=4))
def test_mentions_are_disjoint_and_do_not_depend_on_the_batch(documents):
    def annotate(batch):
        texts = [text for document in batch for text in document]
        numbers = np.repeat(np.arange(len(batch)), list(map(len, batch)))
        return list(zip(texts, ANNOTATOR.annotate(texts, numbers).by_sentence(len(texts)).to_pylist(), strict=True))

    together = annotate(documents)
    assert together == [row for document in documents for row in annotate([document])]
    for text, found in together:
        spans = [(one["start"], one["end"]) for one in found if one["preferred"]]
        assert spans == sorted({(one["start"], one["end"]) for one in found})
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert edges == sorted(edges)
        assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
