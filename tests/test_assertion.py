"""The cue rules for assertion, and how a document's sentences settle its verdict. The sentences are invented."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msds_spark.supervise.assertion import MASKS, assertions
from msds_spark.tables import ASSERTIONS

CASES = {
    "asserted": [
        "[S] is effective in [O].",
        "[S], but not aspirin, improved [O].",
        "[S] but not aspirin improved [O].",
        "[S] not only prevented [O], but also cured it.",
        "Aspirin did not help, whereas [S] relieved [O].",
        "[S] helped adults with [O] who had not responded to aspirin.",
        "[S] cured [O] without side effects.",
        "We investigated whether zinc prevents [S]-induced [O].",
        "[S] lowered the rate of [O] from 9% to 4% (P = 0.01).",
        "[S] reduced [O] (aspirin did not).",
    ],
    "negated": [
        "[S] did not improve [O].",
        "Giving [S] to patients with [O] did not delay their decline.",
        "Aspirin, but not [S], improved [O].",
        "[S] improved pain but not [O].",
        "Neither aspirin nor [S] prevented [O].",
        "There is no evidence that [S] treats [O].",
        "[S] lowered the rate of [O] from 9% to 8% (P = 0.41).",
        "[S] had no significant effect on [O].",
        "Treatment of [O] with [S] was ineffective.",
        "She takes [S] and denies fever, nausea or [O].",
    ],
    "contraindicated": [
        "[S] is contraindicated in [O].",
        "In patients with [O], [S] should be avoided.",
        "[S] must never be given to patients with [O].",
    ],
    "uncertain": [
        "To evaluate the efficacy of [S] in [O].",
        "We examined whether [S] prevents [O].",
        "[S] may be useful in [O].",
        "Does [S] cause [O]?",
        "The effect of [S] on [O] was studied.",
    ],
}


def classify(sentence):
    masked = sentence.replace("[S]", MASKS[0]).replace("[O]", MASKS[1])
    return ASSERTIONS[assertions(pa.array([masked]))[0]]


@pytest.mark.parametrize("wanted", CASES)
def test_cues_and_their_scope(wanted):
    assert {sentence: found for sentence in CASES[wanted] if (found := classify(sentence)) != wanted} == {}


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.sampled_from(CASES["asserted"][:4]), st.sampled_from(["No S was seen", "It is not O", "None failed"]))
def test_a_cue_in_another_clause_changes_nothing(sentence, other):
    assert classify(f"{other}; {sentence}") == classify(f"{sentence[:-1]}; {other}.") == "asserted"
