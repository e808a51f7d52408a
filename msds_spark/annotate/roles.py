"""The parts that a word can play in a name. Each role is one bit of a number.

A vocabulary's terms come with no types, so the rules for disorders and for drugs recognise them by their words.
"""

import re
from collections import defaultdict
from itertools import count

from msds_spark.annotate.words import word_key

_BITS = (1 << bit for bit in count())
_ROLES_OF_KEY: dict[str, int] = defaultdict(int)


def _role(words: str = "") -> int:
    bit = next(_BITS)
    for word in words.split():
        _ROLES_OF_KEY[word_key(word)] |= bit
    return bit


# These, and words with the endings below, are the last word of a disorder's name.
DISORDER = _role("""
    disease disorder syndrome illness neoplasm tumor cancer malignancy abnormality anomaly malformation defect
    deficiency deficient infection infected injury trauma hemorrhage bleeding pain ache failure insufficiency
    fracture dislocation rupture ulcer cyst polyp abscess infarction infarct obstruction occlusion palsy paralysis
    edema inflammation degeneration hypertension hypotension fibrillation tachycardia arrhythmia seizure epilepsy
    diabetes dementia fever spasm aneurysm embolism hernia metastasis calcification toxicity poisoning loss
    retardation disability deafness blindness cataract asthma stroke migraine headache depression ataxia
    palate flutter
""")
_DISORDER_ENDINGS = tuple("oma itis osis iasis emia pathy trophy plasia penia uria algia plegia kinesia xicity".split())
DRUG = _role()
_DRUG_ENDINGS = tuple("in ine ol ole ide one ate ene am an il el mab nib mus vir dopa".split())

# A kind of tumour in an organ is at least a neoplasm of that organ, and harm to it is at least a disease of it.
TUMOUR = _role("carcinoma adenocarcinoma metastasis carcinogenesis tumorigenesis")
HARM = _role("damage dysfunction impairment toxicity injury lesion abnormality disturbance deficit complication defect")
# These name no organ, so 'a rare complication' is not one of the Rare Diseases.
VAGUE = _role("rare acute chronic infectious critical undiagnosed secondary primary late")
# These narrow a drug without making it another: 'liposomal doxorubicin'.
FORMULATION = _role("recombinant human liposomal pegylated oral intravenous inhaled topical dose release bound")
# A disorder before one of these is part of another name: 'Beck Depression Inventory'.
INSTRUMENT = _role("inventory scale subscale questionnaire rating association society foundation institute")
INDUCED = _role("induced")

LINK = _role("of in to")
PREPOSITION = _role("of in to for with without on by from after")
ARTICLE = _role("the his her their")
CONJUNCTION = _role("and or /")
COMMA = _role(",")
SEPARATOR = _role(", ; : = — or")
OPEN = _role("(")
CLOSE = _role(")")
PREFIX = _role("non anti")
PARTICIPLE = _role()
ADJECTIVE = _role()

CAPITALISED = _role()
# This word may be a short form or a part of one: 'CHF', 'mCRC', 'Dox'.
ACRONYM = _role()
# This word tells one of a series from the others: 'B', '2', 'III', 'beta'.
LABEL = _role()
_LABEL = re.compile(r"[A-Z]|\d{1,2}|[IVX]{2,4}|[α-ω]|alpha|beta|gamma|delta")


def word_roles(word: str, key: str) -> int:
    """`key` is the word's `word_key`."""
    roles = _ROLES_OF_KEY.get(key, 0)
    if len(key) > 5 and key.endswith(_DISORDER_ENDINGS):
        roles |= DISORDER
    elif len(key) > 5 and key.endswith(_DRUG_ENDINGS) and not key.endswith("protein"):
        roles |= DRUG
    elif key.endswith("ed"):
        roles |= PARTICIPLE
    elif key.endswith("yl"):
        roles |= PREFIX
    if word.endswith(("al", "ic", "ular", "ous")):
        roles |= ADJECTIVE
    if len(word) <= 5 and _LABEL.fullmatch(word):
        roles |= LABEL
    if word.isalpha() and not word.islower():
        is_capitalised = word[1:].islower()
        roles |= CAPITALISED * is_capitalised | ACRONYM * (len(word) < (5 if is_capitalised else 10))
    return roles
