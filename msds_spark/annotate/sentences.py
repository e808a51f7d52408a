"""Sentence splitting for titles and abstracts."""

import re
from collections.abc import Iterator

SPLITTER_VERSION = 1
"""Raise this with any change to the splitting of abstracts or notes, so that lakes annotate again."""

# A full stop after one of these never ends a sentence.
NEVER_FINAL = frozenset(
    "a.k.a approx ca cf dr drs e.g eg fig figs i.e ie mr mrs prof ref refs st subsp var viz vol vs".split()
)
# After these it ends one only if a common opening word follows: 'given i.v. The dose' but 'given i.v. GTN'.
SELDOM_FINAL = frozenset("al co corp etc inc jr ltd no nos resp sp spp v wt".split())
DOTTED = re.compile(r"(?:[a-z]\.)+[a-z]")
OPENING_WORDS = re.compile(
    r"(?:A|After|All|An|As|At|Both|By|For|Here|However|In|It|Its|No|Of|On|Our|Patients|The|There|These|They"
    r"|This|Thus|To|We|When|With)\b(?![.-])"
)

_SECTION_WORDS = (
    "ABSTRACT|AIM|ANALYS|BACKGROUND|CASE|CONCLUSION|CONTEXT|CRITERIA|DATA|DESIGN|DISCUSSION|FINDING|FUNDING"
    "|INTERPRETATION|INTERVENTION|INTRODUCTION|MATERIAL|MEASURE|METHOD|OBJECTIVE|OUTCOME|PARTICIPANT|PATIENT"
    "|PURPOSE|REGISTRATION|RESULT|SETTING|SIGNIFICANCE|SUBJECT|SUMMARY"
)
# Capitals before a colon are a label, unless they are short enough to be an acronym ('COPD: a review').
CAPITAL_LABEL = rf"(?=[A-Z ,&/()'’-]{{6}}|{_SECTION_WORDS}|GOAL|TRIAL)[A-Z][A-Z ,&/()'’-]{{2,80}}:"
TYPED_LABEL = rf"(?=[A-Z])(?i:(?:\w+ (?:and |& )?){{0,2}}(?:{_SECTION_WORDS})\w{{0,3}}(?: (?:and|&) \w+)?) ?:"
LABEL = re.compile(rf"(?:{CAPITAL_LABEL}|{TYPED_LABEL})(?:\s+|$)")

# The next sentence opens with a capital, a number or a name such as 'p53', 'mRNA' or 'beta-Blockers'.
_OPENING = r"""["'“‘(\[]?(?:[A-Z1-9À-ÞΑ-Ωα-ω]|0\.|[a-z]{1,5}-?[A-Z]|p\d)"""
_LOST_SPACE = r"(?<=[a-z]{4}\.)(?=[A-Z][a-z]+ [a-z])"  # 'monomers.These findings'
BOUNDARY = re.compile(rf"""[.?!]["'”’)\]]*(\s+(?={_OPENING})|{_LOST_SPACE})""")
# A section need not end with a full stop: 'DESIGN: Cohort study SETTING: A ward'.
LATER_LABEL = re.compile(rf" (?<=[a-z)] )(?=(?:[A-Z]+ )*(?:{_SECTION_WORDS}))(?={CAPITAL_LABEL} )")
TRANSLATED_TITLE = re.compile(r"\[(.*?)(?: ?\((?:author's )?transl\))?\.?\]\.?")


def split_title(title: str) -> list[str]:
    """PubMed puts a title that it has translated in brackets, which are not part of the sentence."""
    if title.startswith("[") and (found := TRANSLATED_TITLE.fullmatch(title)) and _balanced(found[1]):
        title = found[1] if found[1].endswith(("?", "!")) else f"{found[1]}."
    return _split(title)


def split_abstract(abstract: str) -> list[str]:
    """Section labels are left out."""
    sentences = []
    for sentence in _split(abstract):
        for section in LATER_LABEL.split(sentence) if ": " in sentence else (sentence,):
            while ":" in section and (label := LABEL.match(section)):
                section = section[label.end() :]
            if section:
                sentences.append(section)
    return sentences


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the sentences of some running text start and end."""
    end = 0
    for sentence in _split(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        yield start, end


def _split(text: str) -> list[str]:
    sentences, start = [], 0
    for boundary in BOUNDARY.finditer(text):
        stop = boundary.start()
        end, following = boundary.span(1)
        word = text[text.rfind(" ", 0, stop) + 1 : stop]
        if (len(word) > 7 or _ends_sentence(word, text, stop - start, following)) and not _in_brackets(
            text, start, end
        ):
            sentences.append(text[start:end].lstrip())
            start = following
    if last := text[start:].strip():
        sentences.append(last)
    return sentences


def _ends_sentence(word: str, text: str, length: int, following: int) -> bool:
    plain = word.lstrip("([").lower()
    if plain in NEVER_FINAL and not word.isupper():  # but 'CF.' and 'ST.' are acronyms
        return False
    if length == len(word) and (word.isdigit() or length == 1):  # the number of a list item
        return False
    if (plain in SELDOM_FINAL and not word.isupper()) or DOTTED.fullmatch(plain):
        return bool(OPENING_WORDS.match(text, following) or LABEL.match(text, following))
    return True


def _in_brackets(text: str, start: int, end: int) -> bool:
    """Whether a bracket is open here and closes soon: '(Sigma Chem. St. Louis)'."""
    if text.rfind("(", start, end) <= text.rfind(")", start, end):
        return False
    close = text.find(")", end, end + 80)
    return close >= 0 and "(" not in text[end:close]


def _balanced(text: str) -> bool:
    """False for what is inside '[3H]dopamine and [14C]', whose outer brackets are not one pair."""
    return text.find("[") <= text.find("]")
