"""The patterns that find where a sentence ends. Group 1 of a match is the gap before the next sentence.

They expect a text in which question and exclamation marks are full stops, because a search for one character is
faster. Every rule is part of one regular expression, because testing each full stop in Python is slower.
"""

import re
from itertools import groupby

from msds_spark.annotate.labels import LABEL

# A full stop after one of these never ends a sentence.
NEVER_FINAL = """
    a.k.a approx bv ca cf cv cvs dr drs e.g eg eq fig figs i.e ie incl mr mrs Ms mt prof pv ref refs ssp st staph str
    strep subsp suppl syn Tab var viz vol vs
"""
# After these it ends one only before a word that commonly opens a sentence: 'Acme Inc. We' but 'Acme Inc. Boston'.
SELDOM_FINAL = "co corp dept inc jr linn ltd no nos univ v wt jan feb aug sept oct nov dec"
# After these, and after 'i.v.' and its like, it ends one before a capitalised word: 'i.v. Pain' but 'i.v. GTN'.
SOMETIMES_FINAL = "al etc resp sp spp"
# These may end a sentence, but not before a word in lower case.
OTHER_ABBREVIATIONS = """
    abd appt aq avg conc cont diam dx equiv esp exam ext fam gen hr hrs hx inj max mcg meq mg min mins ml mol mos nov
    pt pts rx sec soln tab tabs temp wk wks yr yrs
"""
OPENING_WORDS = """
    A After All Although Among An As At Both By Each For From Furthermore Here However In It Its Moreover Most No Of On
    Only Our Patients Some The There These They This Thus To We When With
"""
LOWER_CASE_OPENING_WORDS = "continue denies he no patient plan pt she will"
CONTINUING_WORDS = "and or of was were is are has have had than to for with from by as which per twice daily"
PREPOSITIONS = "against by for from in of on to with"
# Some authors capitalise the second half of a species' name: 'H. Pylori'.
SPECIES = """
    Aeruginosa Albicans Aureus Cerevisiae Coli Difficile Elegans Epidermidis Faecalis Falciparum Gondii Influenzae
    Jejuni Pneumoniae Pylori Pyogenes Subtilis Trachomatis Tuberculosis Typhi Typhimurium Vivax
"""


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


def _after(words: str, ending: str = r"\.") -> str:
    """Match just after one of the words, in lower case or capitalised, and its ending. 'CF.' and 'ST.' are acronyms."""
    by_length = groupby(sorted(words.split(), key=len), len)  # a look-behind must have a fixed width
    choices = ("|".join(f"[{word[0]}{word[0].upper()}]{re.escape(word[1:])}" for word in same) for _, same in by_length)
    return "(?:" + "|".join(rf"(?<=(?<![\w.])(?:{choice}){ending})" for choice in choices) + ")"


def _only_before(abbreviation: str, opening: str) -> str:
    return rf"(?:(?!{abbreviation})|(?=\W*(?:{opening}|{LABEL.pattern})))"


_COMMON_OPENING = rf"{_any_of(OPENING_WORDS)}(?![.-])"
_CAPITAL = r"[A-Z]\."
_INITIAL = rf"(?<=\b{_CAPITAL})(?:{_after(PREPOSITIONS, f' {_CAPITAL}')}|(?= ?(?:{_any_of(SPECIES)}|{_CAPITAL})))"
_LIST_NUMBER = r"(?<=^\w\.)|(?<=^\d\d\.)|(?<=: \w\.)|(?<=[a-z)]{4}\. \w\.)|(?<=[a-z)]{4}[.:] \d\d\.)"
_AUTHORITY = r"(?<=\([A-Z]\.)\)"  # 'Aloe vera (L.) Burm.'
_NO_ABBREVIATION = (
    rf"(?:(?<=[a-z]{{7}}\.)|(?!{_after(NEVER_FINAL)}|{_LIST_NUMBER}|{_AUTHORITY})"
    + _only_before(rf"{_after(SELDOM_FINAL)}|(?<=\b[A-Z]\.[A-Z]\.)|{_INITIAL}", _COMMON_OPENING)
    + _only_before(rf"{_after(SOMETIMES_FINAL)}|(?<=\b[a-z]\.[a-z]\.)", rf"(?<= )[A-Z][a-z]|{_COMMON_OPENING}")
    + ")"
)

_NUMBERS = r"\d{1,3}(?:(?:[-–]|, ?)\d{1,3})*"
_CITATION = rf"(?<=[A-Za-z)%]\.)(?<!\b[A-Za-z]\.){_NUMBERS}|\^?\({_NUMBERS}\)| ?\[{_NUMBERS}\]|\^{_NUMBERS}"
_CITATION += r"|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,˒⁻–-]*"
_CLOSING = rf"""["'”’)\]]*(?:(?:{_CITATION})(?=\s+[A-Z]))?"""

# A sentence opens with a capital, a number, or a name such as 'p53', 'mRNA' or 'beta-Blockers'.
_OPENING = r"""["'“‘(\[]?(?:[A-Z1-9À-ÞΑ-Ωα-ω]|0\.|[a-z]{1,5}-?[A-Z]|p\d)"""
_ASIDE = r"\((?:[A-Z][a-z]{2}|[A-Z]{2}|\d{4})[^()]{0,60}\)(?:[,.;]| [a-z])"  # 'Curcuma longa L. (Zingiberaceae) eased'
_LOST_SPACE = (
    r"(?<!\b[a-z]\.)(?:(?=(?!Gov|Com\b|Org\b|Net\b)[A-Z][a-z]+[ ,-]|A [a-z])(?<!\b[A-Z]\.)"
    rf"|(?<=[a-z]{{3}}\.)(?=[A-Z]{{2}}[\w-]* [a-z])|(?={_COMMON_OPENING} |{LABEL.pattern}))"
)


def _boundary(before_lower_case: str) -> re.Pattern[str]:
    lower_case = rf"(?=\s+(?!{_any_of(CONTINUING_WORDS)})[a-z]){before_lower_case}"
    lower_case += rf"(?:(?!{_after(OTHER_ABBREVIATIONS)})|(?=\s+{_any_of(LOWER_CASE_OPENING_WORDS)}))"
    gap = rf"\s+(?={_OPENING})(?!{_ASIDE})|{lower_case}\s+|(?=[A-Z]){_LOST_SPACE}"
    return re.compile(rf"\.(?!(?<=\d\.)\d){_NO_ABBREVIATION}{_CLOSING}({gap})")


# In an abstract, a short word before a stop and a lower-case word is usually an abbreviation. In a note it is not.
_LOWER_CASE_NAME = r"de novo|(?:in|ex) (?:vi|si)|von |[a-z]+[/\d]|[a-z]{1,3}-\w"
IN_ABSTRACTS = _boundary(rf"(?:(?<=[a-z]{{5}}\.)|(?<=\b[a-z]{{4}}\.)|(?<=[\w)%]{{2}}\.)(?= (?:{_LOWER_CASE_NAME})))")
IN_NOTES = _boundary(r"(?<=[\w)%]\.)(?<!\b[A-Za-z]\.)")
