import pytest
from hypothesis import given
from hypothesis import strategies as st

from msds_spark.annotate.note_sentences import split_note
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
        # A citation number stays with its sentence.
        ["Gout is common in men.1", "Allopurinol lowers urate.2,3", "Sepsis kills.12-14", "Rash is rare."],
        ["Migraine is disabling.¹", "It is common.²,³", "It recurs.[4]", "It is costly. [5]", "It ends.(6)", "So."],
        ["It was 1.5 vs. 2.", "The rest were in Fig. 3.", "None had 2.5 Gy."],
        # Names of species and of people have stops in them.
        ["An extract of Curcuma longa L. (Zingiberaceae) eased colitis.", "Aloe vera (L.) Burm. did not."],
        ["It was given for C. Difficile colitis.", "H. Pylori and Staph. Aureus grew."],
        ["Leaves of Camellia sinensis cv. Yabukita were dried by Ms. Smith on Jan. 5."],
        ["Ondansetron was given i.v.", "Headache was due to Candida spp.", "Fluconazole helped."],
        ["Candida spp. were seen for 10 min. before it, as Smith et al. showed."],
        ["It ran in two families.", "de novo variants were few.", "ob/ob mice were well.", "mdx mice were not."],
    ],
)
def test_boundaries(sentences):
    assert split_abstract(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["We enrolled adults with COPD.", "Tiotropium was given."],
        ["The cure rate was 82%.", "The drug was safe."],
        ["Follow-up ended in 2019.", "Most had recovered (n=3).", "A few died.", "COPD was rare."],
        ["See ClinicalTrials.Gov for p.Arg12 and S.Typhi data."],
    ],
)
def test_lost_spaces(sentences):
    assert split_abstract("".join(sentences)) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "BACKGROUNDGout is common.METHODSWe gave it.RESULTS12 had flares.",
        "OBJECTIVEGout is common. MATERIALS AND METHODSWe gave it. CONCLUSIONS 12 had flares.",
        "BackgroundGout is common.MethodsWe gave it. Results: 12 had flares.",
        "AIM:Gout is common. DESIGN We gave it. 12 had flares.",
    ],
)
def test_labels_without_a_colon_or_a_space(text):
    assert split_abstract(text) == ["Gout is common.", "We gave it.", "12 had flares."]


@pytest.mark.parametrize(
    "sentences",
    [
        ["pt stable overnight.", "bp 120/80.", "any pain?", "will continue furosemide."],
        ["c/o headache.", "seen by dr. smith.", "given 5 mg.", "will cont. lasix 40 mg. p.o. daily."],
    ],
)
def test_notes_in_lower_case(sentences):
    assert split_note(" ".join(sentences)) == sentences


def test_a_list_mark_may_touch_its_item():
    note = "Plan:\n-continue furosemide\n*Start heparin\n2)repeat films\n\n-5 on the scale"
    assert split_note(note) == ["continue furosemide", "Start heparin", "repeat films", "-5 on the scale"]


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


@given(st.lists(st.sampled_from(["gout", "Rash", "RESULTS", ".", "1", "²", "[2]", " ", "(", ")", ":", "?", "İ", "\n"])))
def test_sentences_are_stretches_of_the_abstract_in_order(pieces):
    text, at = "".join(pieces), 0
    for sentence in split_abstract(text):
        assert sentence == sentence.strip() != ""
        at = text.index(sentence, at) + len(sentence)
