"""Text that spells a term but does not name its concept."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.tokens import HYPHENS, Tokens
from msds_spark.arrays import Bools, Ints

# Inside a longer term ('drug therapy', 'Down syndrome') these still match.
TOO_GENERAL = """
    disease disorder syndrome illness symptom sign complication condition injury injuries
    therapy therapies therapeutic treatment drug medication medicine pharmaceutical agent acid element
"""
# Their everyday sense is far commoner than the one in the vocabulary.
EVERYDAY_WORDS = """
    will who can may mine same past strain emergency emergencies retinal fit control advantage today
    counter perform monitor balance basis spectrum maintain arrest impact precede prevail
    pilot biologic methyl ethyl
"""
_STOP_TERM = rf"^(?i:{'|'.join((TOO_GENERAL + EVERYDAY_WORDS).split())})s?$|^\PL*\pL?\PL?$"

PARTICIPLE, PREFIX, VERB, PARTICLE = range(1, 5)


def is_stop_term(terms: pa.ChunkedArray) -> pa.ChunkedArray:
    """Also true of numbers and single letters, but not of acronyms such as 'WHO'."""
    acronym = pc.match_substring_regex(terms, r"^[A-Z]{2,4}$")
    return pc.and_not(pc.match_substring_regex(terms, _STOP_TERM), acronym)


def word_role(word: str) -> int:
    lower = word.lower()
    if lower.endswith("ed"):
        return PARTICIPLE
    if lower.endswith("yl") or lower == "non":
        return PREFIX
    return {"lead": VERB, "leads": VERB, "to": PARTICLE}.get(lower, 0)


def misread(tokens: Tokens, roles: Ints, first: Ints, stop: Ints) -> Bools:
    """Which of these spans their neighbours give another meaning. `roles` has each distinct word's role."""
    before, opening, after = (roles[tokens.word[at]] for at in (first - 1, first, stop))
    start = tokens.start[first]
    character = tokens.codes[start - 1]
    hyphenated = np.isin(character, [ord(hyphen) for hyphen in HYPHENS]) & (tokens.end[first - 1] + 1 == start)
    return (
        (hyphenated & (opening == PARTICIPLE))  # 'drug-induced hypotension' is not the procedure 'induced hypotension'
        | (hyphenated & (before == PREFIX))  # 'non-diabetic', '2-phenyl-pyridine'
        | (character == ord(")"))  # '(phenylethynyl)pyridine'
        | ((opening == VERB) & (after == PARTICLE))  # 'lead to'
    )
