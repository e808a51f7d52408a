import pytest
from hypothesis import given
from hypothesis import strategies as st

from msds_spark.annotate.sentences import split_abstract, split_title


@pytest.mark.parametrize(
    "sentences",
    [
        ["It was given i.v. at 2.5 mg.", "S. aureus grew (12% vs. 3%).", "None died."],
        ["They had i.v. GTN or placebo i.m.", "The dose was low."],
        ["Smith et al. (1999) saw it, e.g. In Fig. 2.", "p53 was absent.", "mRNA was not."],
        ["We bought it (Acme Chem. Springfield) and used it.", "Did it work?", "Yes."],
        ['They said "stop."', "12 patients did.", "β-Blockers helped."],
        ["All had vitamin D.", "Nine had CF.", "St. John's wort was no use."],
        ["1. The first point holds.", "2. So does the second."],
        ["COPD: this is not a label."],
    ],
)
def test_boundaries(sentences):
    assert split_abstract(" ".join(sentences)) == sentences


def test_spaces_lost_and_added_in_typesetting():
    assert split_abstract("It was monomers.These differ at P = 0. 013 too.") == [
        "It was monomers.",
        "These differ at P = 0. 013 too.",
    ]


def test_labels_are_left_out_and_end_a_sentence():
    text = "AIM: To test it. DESIGN, SETTING, AND PARTICIPANTS: A trial in the U.S. Results: None."
    assert split_abstract(text) == ["To test it.", "A trial in the U.S.", "None."]
    assert split_abstract("DESIGN: Cohort study SETTING: A ward MAIN OUTCOME MEASURES: Death.") == [
        "Cohort study",
        "A ward",
        "Death.",
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("[A translated title (author's transl)].", "A translated title."),
        ("[Uptake of [3H]dopamine]", "Uptake of [3H]dopamine."),
        ("[3H]dopamine and [14C]", "[3H]dopamine and [14C]"),
    ],
)
def test_translated_titles(title, expected):
    assert split_title(title) == [expected]


@given(
    st.lists(st.sampled_from(["a", "Word", "vs.", "i.v.", "end.", "(", ")", "?", "2.5", "β", '"', " ", "\n"])).map(
        " ".join
    )
)
def test_nothing_but_white_space_is_lost(text):
    sentences = split_abstract(text)
    assert " ".join(sentences).split() == text.split()
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
