"""Finding where a text defines an abbreviation, and which words it stands for."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from msds_spark.annotate import roles
from msds_spark.annotate.batch import Batch, Candidates, is_at
from msds_spark.annotate.tokens import END_OF_TEXT

Definition = tuple[int, int, int, int]
"""The start and end of a short form in the batch's text, and then those of its long form."""

# A short form is one word with a capital in it, other than a Roman numeral.
_SHORT = r"(?P<short>(?=[\w-]{0,9}[A-Z])(?![IVX]{2,3}\b)\w[\w-]{1,9})"
_WORDING = r"(?:(?:here(?:in)?after|henceforth|abbreviated|referred to|also|known|termed|called|as|or|i\.e\.),? )*"
# More may follow the short form in its brackets: '(CsA, 5 mg/kg)'.
BRACKETED = re.compile(rf"""[(\[] *{_WORDING}["“'‘]?{_SHORT}["”'’]? *(?:(?P<alone>[)\]])|[,;:] )""")
SET_OFF = re.compile(rf"(?:[,;:=—] ?|(?=or )){_WORDING}{_SHORT}(?=[,.;)\]—\0]| [a-z(])")
SHORT_FIRST = re.compile(rf"(?<![\w-]){_SHORT} ?[(\[] *{_WORDING}(?P<long>[^\W\d_][\w'’ -]{{3,80}}\w) *[),;\]]")
LONGEST_SHORT_FORM, LONGEST_LONG_FORM = 10, 120

# These routes, schedules, formulations, statistics and places follow a name in brackets without standing for it.
NOT_NAMES = frozenset(
    """IV IM IP SC SQ PO ICV IT BID TID QID QD OD PRN SR ER XR XL CR IR OR HR RR CI SD SE SEM AUC MIC NS
    US USA UK FDA""".split()
)


def short_forms_after(batch: Batch, found: Candidates, names: Candidates, drugs: Candidates) -> Iterator[Definition]:
    """Find the short forms that follow their long forms. `names` are the disorders and drugs among `found`."""
    tokens, text = batch.tokens, batch.tokens.joined
    brackets, separators = batch.having(roles.OPEN), names.stop[batch.has(names.stop, roles.SEPARATOR)]
    # A definition changes nothing unless its long form or its short form is a term.
    brackets = brackets[
        is_at(brackets, found.stop) | is_at(brackets + 1, found.first) | is_at(brackets + 2, found.first)
    ]
    marks = np.union1d(
        brackets[batch.count(roles.ACRONYM, brackets + 1, brackets + 6) > 0],
        separators[batch.count(roles.ACRONYM, separators + 1, separators + 3) > 0],
    )
    marks = marks[marks > batch.first_tokens[batch.text[marks]]]
    name_first = np.full(batch.size, batch.size - 1, np.int32)
    np.minimum.at(name_first, names.stop, names.first.astype(np.int32))
    columns = tokens.start[marks], tokens.start[name_first[marks]], tokens.end[marks - 1], is_at(marks, drugs.stop)

    for mark, name_start, end, is_drug in zip(*(column.tolist() for column in columns), strict=True):
        if form := BRACKETED.match(text, mark):
            start = long_form_start(form["short"], text, end)
            if start is None and name_start < end and form["short"] not in NOT_NAMES:
                is_nickname = is_drug and form["alone"] and _is_nickname(form["short"], text[name_start - 1])
                start = name_start if is_nickname or shares_letters(form["short"], text[name_start:end]) else None
            if start is not None:
                yield *form.span("short"), start, end
        elif (form := SET_OFF.match(text, mark)) and long_form_start(form["short"], text, end) == name_start:
            yield *form.span("short"), name_start, end


def short_forms_before(batch: Batch) -> Iterator[Definition]:
    """Find the short forms that come first: 'RA (rheumatoid arthritis)'."""
    tokens, text, marks = batch.tokens, batch.tokens.joined, batch.having(roles.OPEN)
    ends_in_number = batch.has(marks - 1, roles.LABEL) & batch.has(marks - 2, roles.ACRONYM)
    marks = marks[batch.has(marks - 1, roles.ACRONYM) | ends_in_number]
    marks = marks[(tokens.end[marks + 1] - tokens.start[marks + 1] > 2) & ~batch.has(marks + 1, roles.ACRONYM)]
    for mark, is_drug in zip(tokens.start[marks].tolist(), batch.has(marks + 1, roles.DRUG).tolist(), strict=True):
        before = text[max(mark - LONGEST_SHORT_FORM - 2, 0) : mark].replace(END_OF_TEXT, " ")
        if form := SHORT_FIRST.match(text, mark - len(before) + before.rfind(" ", 0, -1) + 1):
            short, (start, end) = form["short"], form.span("long")
            # The initial tells a nickname from a class: 'CDDP (cisplatin)' but 'SSRI (fluoxetine)'.
            is_nickname = is_drug and short.isupper() and form["long"].isalpha() and short[0] == text[start].upper()
            if is_nickname or long_form_start(short, text, end) == start or shares_letters(short, form["long"]):
                yield *form.span("short"), start, end


def long_form_start(short: str, text: str, end: int) -> int | None:
    """Apply Schwartz and Hearst's test to the words before `end`.

    The short form's letters must occur in order, the first of them must open a word, and the words must be few.
    """
    window = text[max(end - LONGEST_LONG_FORM, 0) : end].replace("İ", "I").lower()  # 'İ' alone grows in lower case
    letters, at = _letters(short), len(window)
    for letter in letters[:0:-1]:
        if (at := window.rfind(letter, 0, at)) < 0:
            return None
    while (at := window.rfind(letters[0], 0, at)) > 0 and window[at - 1].isalpha():
        pass
    if at < 0 or END_OF_TEXT in window[at:] or window.count(" ", at) >= min(len(short) + 5, 2 * len(short)):
        return None
    return end - len(window) + at


def shares_letters(short: str, name: str) -> bool:
    """Whether the name has the short form's letters in any order, or three in four: 'myotonic dystrophy (DM)'."""
    letters, name = _letters(short), name.lower()
    initials = {word[0] for word in name.replace("-", " ").split()}
    has_initials = name[0] in letters and len(initials.intersection(letters)) >= min(len(initials), 2)
    return has_initials and sum(letter not in name for letter in letters) <= len(letters) // 4


def _is_nickname(short: str, before_name: str) -> bool:
    """A drug's short form may come from another of its names: 'doxorubicin (ADM)'. A codon is not one."""
    is_acronym = short[0].isalpha() and sum(map(str.isupper, short)) > 1
    return is_acronym and bool(short.strip("ACGT")) and before_name in " \0"


@lru_cache(maxsize=1 << 16)
def _letters(short: str) -> str:
    letters = short.removesuffix("s").lower()
    return letters if letters.isalpha() else "".join(filter(str.isalpha, letters))
