"""The keys that the variants of a word share. Terms and text both go through them, so a key need not be a word."""

import re
import unicodedata

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau"
SYMBOLS = {
    **dict(zip("αβγδεζηθικλμνξοπρστυφχψω", f"{_GREEK} upsilon phi chi psi omega".split(), strict=True)),
    **{"[": "(", "]": ")", "&": "and", "ii": "2", "iii": "3", "iv": "4"},
}

AMERICAN = {"ae": "e", "oe": "e", "our": "or", "isation": "ization", "ising": "izing", "ised": "ized"}
AMERICAN |= {"sulph": "sulf", "leuco": "leuko", "tre": "ter", "bre": "ber"}
BRITISH = re.compile(
    r"ae(?=[^r].)|oe(?=...|a)|our(?<=.{6})|is(?<=.{5})(?:ation|ing$|ed$)|sulph|leuco|[tb]re(?<=.{5})(?=s?$)"
)

# The longest ending that fits is replaced, if at least two letters come before it.
PLURAL_ENDINGS = {"s": "", "ss": "ss", "us": "us", "is": "is", "ies": "y", "ae": "a", "omata": "oma"}
PLURAL_ENDINGS |= {"sses": "ss", "shes": "sh", "xes": "x", "uses": "us", "yses": "ysis"}
# An adjective names its condition as often as the noun does: 'hypertensive patients'.
NOUN_ENDINGS = {
    "tensive": "tension",
    "vulsive": "vulsion",
    "pressive": "pression",
    "otic": "osis",
    "biotic": "biotic",
    "itic": "itis",
    "toxic": "toxicity",
    "hagic": "hage",
    "omatous": "oma",
    "kinetic": "kinesia",
    "mmatory": "mmation",
    "mbolic": "mbolism",
    "lestatic": "lestasis",
}
NOUN_ENDINGS |= {f"{stem}ic": f"{stem}y" for stem in ("path", "troph", "megal", "cephal", "lerg")}
NOUN_ENDINGS |= {
    f"{stem}ic": f"{stem}ia" for stem in ("em", "pen", "pleg", "phren", "therm", "kines", "ox", "inur", "rhythm", "ax")
}

SAME_WORD = {
    "diabetic": "diabete",
    "epileptic": "epilepsy",
    "asthmatic": "asthma",
    "manic": "mania",
    "parkinsonian": "parkinsonism",
    "obese": "obesity",
    "septic": "sepsis",
    "neurologic": "neurological",
    "metastase": "metastasis",
}

# Within a term of several words, the words of each group may stand for one another: 'renal tumor', 'kidney cancer'.
RELATED_WORDS = """
    neoplasm tumor cancer malignancy, disease disorder, abnormality anomaly malformation, deficiency deficient,
    infection infected, injury trauma, hemorrhage bleeding bleed, hereditary inherited familial heritable,
    agent drug medication, antagonist blocker, obstruction occlusion, palsy paralysis, pain ache,
    embolism embolus emboli, kidney renal, liver hepatic, heart cardiac, lung pulmonary, stomach gastric,
    brain cerebral, skin cutaneous, eye ocular, muscle muscular, artery arterial, vein venous, colon colonic,
    rectum rectal, prostate prostatic, pancreas pancreatic, ovary ovarian, uterus uterine, testis testicular,
    esophagus esophageal, mouth oral, intestine intestinal bowel, duodenum duodenal, spleen splenic, larynx laryngeal,
    pharynx pharyngeal, nasopharynx nasopharyngeal, trachea tracheal, bronchus bronchial, pleura pleural,
    peritoneum peritoneal, endometrium endometrial, vagina vaginal, vulva vulvar, penis penile,
    ureter ureteral ureteric, urethra urethral, retina retinal, cornea corneal, cerebellum cerebellar, aorta aortic,
    abdomen abdominal, pelvis pelvic, spine spinal, femur femoral, tibia tibial, humerus humeral, mandible mandibular,
    thymus thymic, nose nasal, myocardium myocardial, bone skeletal, hearing auditory, vision visual,
    cognition cognitive, face facial, mitochondria mitochondrial, chromosome chromosomal, bacteria bacterial,
    virus viral, psychiatric mental
"""


class _Endings:
    def __init__(self, replacements: dict[str, str]) -> None:
        self._replacements = replacements
        self._longest_first = tuple(sorted(replacements, key=len, reverse=True))

    def replace(self, word: str) -> str:
        if word.endswith(self._longest_first):
            for ending in self._longest_first:
                if word.endswith(ending, 2):
                    return word[: -len(ending)] + self._replacements[ending]
        return word


_PLURALS, _NOUNS = _Endings(PLURAL_ENDINGS), _Endings(NOUN_ENDINGS)


def fold(word: str) -> str:
    """Remove case and accents."""
    if not word.isascii():
        word = "".join(part for part in unicodedata.normalize("NFKD", word) if not unicodedata.combining(part))
    return word.casefold()


def word_key(word: str) -> str:
    """The key that a word shares with its plural, its other spellings and its adjective."""
    key = fold(word)
    if len(key) > 3:
        key = _NOUNS.replace(_PLURALS.replace(BRITISH.sub(lambda found: AMERICAN[found[0]], key)))
        return SAME_WORD.get(key, key)
    return SYMBOLS.get(key, key)


GROUP_OF = {word_key(word): group.split()[0] for group in RELATED_WORDS.split(",") for word in group.split()}
"""For the key of each related word, the first word of its group."""
