"""Labelling rules that read the wording around two mentions. They need no indexing, so they serve any abstract."""

# A pattern is easiest to read on one line.
# ruff: noqa: E501

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints
from msds_spark.supervise.assertion import matches
from msds_training.joint.documents import Documents
from msds_training.joint.sentences import CAUSES, CLASSES, DIAGNOSES, NONE, PREVENTS, TREATS

# The patterns read lower-case text in which S and O are the pair, X is another subject and Y another object.
_PARTS = {
    "<S>": r"S(?: ?\(X\)|\)|,? (?:and|or|plus) X|, X)*",
    "<to S>": r"(?:[a-z0-9.-]+ ){0,3}(?:X ?(?:,|and|or|plus|\() ?)*S(?:[^-]|$)",
    "<to O>": r"(?:(?:[a-z-]+|X-[a-z]+) ){0,4}(?:Y ?(?:,|and|or|, and|\() ?(?:[a-z-]+ ){0,2})*O",
    "<then>": r"[ ,][^;XYO]{0,70}?\b",
    "<after O>": r"O(?:\)| ?\(Y\)|,? (?:and|or) Y|, Y)*[ ,][^;XS]{0,40}?\b",
    "<help>": "(?:attenuat|ameliorat|alleviat|reliev|suppress|revers|inhibit|abolish|mitigat|antagoni[sz]|counteract|improv|reduc|decreas|diminish|block|rescu|cur|lessen|abrogat)",
    "<good>": "(?:effective|efficacious|beneficial|useful|protective|approved|used|prescribed|recommended|indicated|first-line|standard)",
    "<by>": "(?:induced by|caused by|due to|secondary to|produced by|provoked by|evoked by|attribut[a-z]+ to|resulting from)",
    "<harm>": "(?:side[- ]effects?|adverse (?:effects?|events?|reactions?)|complications?|toxicit(?:y|ies))",
}
_RULES = {
    TREATS: [
        r"<S><then><help>(?:e?[ds]|e)? <to O>",
        r"<S><then>(?:protect(?:s|ed)?|protection) (?:[a-z]+ ){0,3}(?:against|from) <to O>",
        r"<S><then><good> (?:[a-z-]+ ){0,3}(?:for|in|against|to treat|treatment of|patients with) <to O>",
        r"<after O>(?:<help>ed by|(?:treated|managed|controlled) with|respon(?:ded|ds) (?:well )?to) <to S>",
        r"\b(?:efficacy|effectiveness|benefits?|(?:protective|therapeutic|beneficial) (?:effects?|role|potential)) of <to S>[^;XY]{0,50}\b(?:on|in|for|against|with) <to O>",
        r"\b(?:treatment|therapy|management) of <to O> with <to S>",
    ],
    PREVENTS: [
        r"<S><then>(?:prevent(?:s|ed|ing)?|(?:prevention|prophylaxis) (?:of|against)) (?:[a-z]+ ){0,3}O",
        r"<S><then>(?:reduc|lower|decreas)[a-z]* (?:the )?(?:risk|incidence) of <to O>",
    ],
    CAUSES: [
        r"S\)?[- ](?:induced|associated|related|evoked) (?:[a-z-]+ ){0,3}(?:Y ?(?:,|and|\() ?(?:[a-z-]+ )?)*O",
        r"<after O><by> <to S>",
        r"<S><then>(?:caus(?:es?|ed)|induc(?:es?|ed)|produc(?:es|ed)|provok(?:es?|ed)|result(?:s|ed) in|leads? to|led to|exacerbate[ds]|aggravate[ds]) <to O>",
        r"<S><then>(?:increase[ds]|higher|elevated) (?:the )?(?:risk|incidence) of <to O>",
        r"<after O>(?:developed|occurred|appeared)[^;XY]{0,40}\b(?:after|following|during|receiving|taking|treated with) <to S>",
        r"\bdevelop(?:ed|s) <to O>[^;X]{0,60}\b(?:after|following|during|while) (?:[a-z]+ ){0,2}<to S>",
        r"\b(?:treated with|receiving|taking|given) <S><then>(?:developed|experienced) <to O>",
        r"<S><then>(?:higher|greater|increased) (?:odds|hazard|likelihood|rates?|frequency) (?:of|for) <to O>",
        r"<after O>(?:more (?:common|frequent)(?:ly)?|more often) (?:with|in|among) <to S>",
        r"<after O><harm> (?:of|associated with|related to) <to S>",
        r"<harm> (?:of|with|related to) <S><then>(?:were|are|includ[a-z]+|such as|is|was) <to O>",
    ],
    DIAGNOSES: [
        r"<S><then>(?:revealed|showed|confirmed|detected) <to O>",
        r"<after O>(?:diagnosed|confirmed|detected) (?:by|with|on) <to S>",
    ],
    NONE: [
        r"\b(?:serum|plasma|urinary|(?:levels?|concentrations?|expression|production|content|accumulation) of) (?:X ?(?:,|and|, and|\() ?)+S",
        r"S\)?(?:,? (?:and |or )?X)+ (?:levels|concentrations|expression|metabolism)",
        r"\b(?:dissolved|suspended|diluted) in (?:[a-z0-9.%]+ ){0,3}S",
        r"\b(?:adjust[a-z]+|controlling) for\b",
        r"\b(?:were|was) excluded\b",
    ],
}
# These tell of a result in a sentence that names only the subject.
_OUTCOMES = {
    TREATS: [
        r"<S><then>(?:<help>(?:e?[ds]|e)|protect[a-z]*|prevent(?:s|ed)?|effective|efficacious|beneficial|benefits?|superior)\b",
        r"\b(?:<help>ed|prevented) by <to S>",
    ],
    CAUSES: [r"<S><then>(?:caus(?:es?|ed)|induc(?:es?|ed)|produc(?:es|ed)|increase[ds]|developed|associated with)\b"],
}
_OUTCOMES[PREVENTS] = _OUTCOMES[TREATS]
# These also speak well of a treatment, in a sentence that names only the subject.
_PRAISE = r"\b(?:curative|correct(?:ed|ion)|satisfactory|optimal|best|excellent|favou?rable|worked|[a-z]+protective|should be treated)\b"
# Each of these names a benefit, and reports none.
_NO_RESULT = r"\b(?:is|are) (?:[a-z]+ )?(?:needed|required|warranted)\b[^;]*S|\bnot outweigh"
# This denies a benefit, unless "not" comes before the verb.
_OUTWEIGHED = r"\b(?:risks?|harms?|toxicit[a-z]+)\b[^;]{0,70}(?:[^t]|[^o]t) outweigh[a-z]* (?:[a-z]+ ){0,2}benefit"
# These are words for a result, or for accepted practice.
_RESULT = (
    r"\b(?:<help>(?:e?[ds]|e|ements?|tions?)?|<good>|success[a-z]*|respon[sd][a-z]*|remissions?|recover[a-z]*|resol[a-z]+|heal[a-z]*ed|superior|benefit[a-z]*"
    r"|relief|controlled|prevent(?:s|ed)?|protect(?:s|ed)?|prolong[a-z]+|better|lower[a-z]*|mainstay|of choice|options?|established|safe|fewer|treats?|treating)\b"
)
# A sentence with none of these names a topic or a method, and gives neither a result nor accepted practice.
_FINDING = (
    _RESULT
    + r"|\b(?:she|he|patient|man|woman|boy|girl|child) (?:[a-z]+ ){0,2}(?:received|given|started|treated)|S (?:[a-z]+ )?for O"
)
# These take a treatment for granted, whatever else the sentence asks, unless it is of an experiment.
_PRACTICE = [
    r"\b(?:treated with|receiv(?:ing|ed)|undergoing|underwent|taking|given|on|after|during|following) (?:[a-z-]+ ){0,2}<S>(?: treatment| therapy)? (?:for|to treat) (?:[a-z-]+ ){0,3}O",
    r"<S><then>(?:widely|commonly|routinely|frequently|often) (?:used|given|prescribed|administered) (?:[a-z-]+ ){0,5}O",
    r"\b(?:widespread|common|routine) (?:clinical )?use of <to S>(?:in the treatment of|to treat|for) <to O>",
]
_EXPERIMENT = r"\b(?:random|placebo|trial|whether|assigned|will|phase|novel|experimental)"
_TITLE_FINDING = r"\b(?:<help>(?:e?s|e|ed by)?|success[a-z]*|prevents|protects|prolongs|treats|(?:is|are) (?:an? )?(?:<good>|superior))\b"
_HARM = r"\b(?:induc|caus|due to|secondary to|after|following|during|associated|related|toxic|complicat|develop|risk|adverse|side.effect|poison|treated with|receiving|taking|provok|result|infect)"


def worded(documents: Documents) -> Bools:
    """Tell, for each pair and class, whether a rule of that class holds."""
    texts, found = (
        _masked(documents, documents.pairs.subject, documents.pairs.object),
        np.zeros((len(documents.pairs), len(CLASSES)), bool),
    )
    for label, patterns in _RULES.items():
        found[:, label] = matches(texts, patterns, _PARTS)
    is_passive = matches(texts, [r"S<then>(?:was|were|is|are|been) (?:[a-z]+ly )?<help>ed in"], _PARTS)
    found[:, TREATS] &= ~(is_passive | found[:, PREVENTS])
    found[found[:, NONE], 1:] = False
    return found & documents.allowed(documents.pairs)


def gives_a_finding(documents: Documents, is_of_harm: Bools, is_title: Bools) -> Bools:
    """Tell whether each pair's sentence has any word for a result or for accepted practice."""
    texts = _masked(documents, documents.pairs.subject, documents.pairs.object)
    harm, in_title, elsewhere = (matches(texts, [pattern], _PARTS) for pattern in (_HARM, _TITLE_FINDING, _FINDING))
    return np.select([is_of_harm, is_title], [harm | ~is_title, in_title], elsewhere)


def names_a_practice(documents: Documents, pairs: Ints) -> Bools:
    """Tell whether the sentences of these pairs take for granted that the subject is given for the object."""
    texts = _masked(documents, documents.pairs.subject[pairs], documents.pairs.object[pairs])
    return matches(texts, _PRACTICE, _PARTS) & ~matches(texts, [_EXPERIMENT], _PARTS)


class OutcomeWords(NamedTuple):
    """This is what the words of each subject's sentence say of its outcome."""

    tells_one: Bools
    has_a_result: Bools
    """The sentence has a word for a result, and does more than name one."""
    is_outweighed: Bools
    """The sentence says that the risks outweigh the benefits."""


def outcome_words(documents: Documents, subjects: Ints, relations: Ints) -> OutcomeWords:
    texts, tells_one = _masked(documents, subjects, subjects), np.zeros(len(subjects), bool)
    for label, patterns in _OUTCOMES.items():
        tells_one |= (relations == label) & matches(texts, patterns, _PARTS)
    has_a_result = matches(texts, [_RESULT, _PRAISE], _PARTS) & ~matches(texts, [_NO_RESULT], _PARTS)
    return OutcomeWords(tells_one, has_a_result, matches(texts, [_OUTWEIGHED], _PARTS))


def _masked(documents: Documents, subjects: Ints, objects: Ints) -> pa.Array:
    mentions, marked, texts = documents.mentions, documents.marked, []
    first, stop = (
        np.searchsorted(mentions.sentence[marked], mentions.sentence[subjects], side) for side in ("left", "right")
    )
    sentences = mentions.sentences["text"].take(mentions.sentence[subjects]).to_pylist()
    for sentence, subject, object_, at, end in zip(sentences, subjects, objects, first, stop, strict=True):
        parts, done = [], 0
        for one in marked[at:end].tolist():
            letter = "S" if one == subject else "O" if one == object_ else "X" if documents.is_subject[one] else "Y"
            parts += [sentence[done : mentions.start[one]].lower(), letter]
            done = max(done, mentions.end[one])
        texts.append("".join([*parts, sentence[done:].lower()]))
    return pc.replace_substring_regex(pa.array(texts, pa.string()), r" ?\([^()SOXY]*\)", "")
