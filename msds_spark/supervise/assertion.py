"""Telling from cue words and their scope whether a sentence asserts a relation, denies it or doubts it."""

# A pattern is easiest to read on one line.
# ruff: noqa: E501

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, to_numpy

ASSERTED, NEGATED, CONTRAINDICATED, UNCERTAIN = range(4)
"""These are positions in the names of the assertions."""
MASKS = ("\x01", "\x02")
VERSION = 2
"""Increase this whenever a cue changes, so that existing lakes are scored again."""

# The patterns read lower-case text in which S and O are the two mentions, and `;` ends a cue's scope.
_PARTS = {
    "<x>": r"\b[SO]\b",
    "<clause>": "[^;]*",
    "<near>": "[^;]{0,60}",
    "<words>": r"(?:[a-z0-9-]+ ){0,3}",
    "<gain>": "(?:effect|efficacy|benefi|advantage|improve|reduc|decrease|increase|differen|change|impact|influence"
    "|associat|relation|correlat|role|value|activity|evidence|protect|respon|relief|proof|support|link|risk|use\\b)",
    "<studied>": "(?:investigat|evaluat|examin|assess|test|stud[iy]|compar|explor|determin|analy[sz]|review|discuss)",
}
_REWRITES = [
    (r"\((?:[^()SO<]*[ ;,])?(?:ns|p ?> ?0?\.05|p ?= ?0?\.[1-9]\d*)\)", " not significant"),
    (r"\([^()SO]*\)", ""),
    (r"\bnot (?:only|just|merely|least|surprising\w*|uncommon\w*|infrequent\w*|inferior)\b|\bno doubt\b", ""),
    (r"\b(?:whether or not|if not|with (?:or|and) without|not (?:previously |yet )?been (?:reported|described))\b", ""),
    (r"\b(?:who|that|which) (?:[a-z]+ ){0,2}(?:not|failed|no)\b(?: [a-z-]+){1,4}", ""),
    (r",? (?:but|and|though) not [^,;SO]{1,40},| but not [a-z-]+\b", " "),
    (r"\bnot (?:to )?(?:respon\w+|controlled|tolera\w+|receiv\w+|taking|eligible)\b", "lacking"),
    (r"\b(?:but|though) not\b", "; and not"),
    (
        r"\b(?:but|whereas|while|although|though|however|because|since|yet|suggesting|indicating)\b|, (?:and|which) ",
        ";",
    ),
]
_CUES = {
    CONTRAINDICATED: [
        r"<x><clause>\b(?:contra-?indicat|(?:should|must|to) be (?:avoided|withheld)|is unsafe)",
        r"<x><clause>\b(?:should|must) (?:not|never) (?:be )?(?:given|used|prescribed|administered|take|receive)",
        r"\b(?:contra-?indications? (?:to|for|of)|(?:^|; ?)avoid|(?:do not|never) (?:give|use|prescribe)) <words>S\b",
    ],
    NEGATED: [
        r"(?:\band not|, not|\brather than|\bunlike|\bneither|\bnor) (?:(?:by|with|for|in|to|of|the|that) ){0,2}<x>",
        r"<x><clause>(?:\b(?:not|never|cannot|neither|fail(?:s|ed)? to|unable to|ineffective|unrelated)|n't)\b<clause><x>",
        r"<x><clause>\b(?:no|little|without|lack(?:s|ed)?) <words><gain><clause><x>",
        r"<x><clause>\bno (?:better|more)\b<clause><x>",
        r"\b(?:no|little|insufficient|lack of|absence of) <words><gain><clause><x><clause><x>",
        r"\b(?:none of|neither|no patients?|inefficacy of|ineffectiveness of)\b<clause><x><clause><x>",
        r"(?:^|\bthe )failure of <words>S\b",
        r"\b(?:not|failed to) <words>(?:find|show|support|recommend|demonstrate|confirm|observe)<clause><x><clause><x>",
        r"<x><clause><x><near>\b(?:ineffective|unsuccessful|disappointing|(?:has |have )?failed\b|of no\b|no <words><gain>)",
        r"<x><clause><x><near>\bnot (?:be |been )?(?:[a-z]+ly )?(?:<gain>|signific|reach|recommend|success|observ|seen|found|confirm)",
        r"<x><clause><x><near>\b(?:did|does|do) not (?:[a-z]+ly )?(?:delay|slow|prolong|prevent|affect|alter|lower|meet|result|show|halt)",
        r"\b(?:no|without|den(?:y|ies|ied)|negative for|free (?:of|from)|absence of|ruled? out) (?:(?:any|signs?|symptoms?"
        r"|evidence|history|cases?|of|causing|inducing|producing|significant|serious|or|[a-z-]+(?: [a-z-]+)?(?:,| or)) )*O\b",
    ],
    UNCERTAIN: [
        r"^(?:in order )?to (?:[a-z]+ )?(?:<studied>|describ|report|identif|establish|clarif|elucidat|verif|estimat)",
        r"\b(?:aim(?:s|ed)?|objectives?|purpose|goal|sought|designed to|undertaken to|conducted to|hypothes\w+)\b<clause><x>",
        r"\b(?:whether|we (?:[a-z]+ )?<studied>|(?:study|trial|review|paper|article) (?:[a-z]+ )?<studied>\w*(?:ed|es|s)\b)<clause><x>",
        r"<x><clause>\b(?:was|were|been|being|is|are|be) (?:[a-z]+ly |also |then )?<studied>\w*ed\b",
        r"<x><clause>\b(?:may|might|could|possibl[ey]|potential(?:ly)?|promising|promise|candidates?|proposed|suspected)\b<clause><x>",
        r"\b(?:potential|possib\w+|promising|suspected)\b<near><x><clause><x>",
        r"<x><clause>\b(?:unclear|unknown|uncertain|controversial|debated|inconclusive|remains? to be|(?:is|are) (?:needed|warranted))",
        r"\b(?:randomi[sz]ed|randomly|assigned|allocated)\b<near>\b(?:to|into)\b<clause>\bS\b",
        r"\?|\bwill (?:be|receive)\b|\b(?:study|trial) protocol\b|\bprotocol (?:for|of) an?\b",
    ],
}
# "We studied S-induced O" takes the relation for granted, whatever else the sentence doubts or denies.
_PRESUPPOSED = (
    r"\bS\)?[- ](?:induced|associated|related|evoked) <words>O\b|\bO (?:induced|caused|produced) by <words>S\b"
)


def assertions(masked: pa.Array) -> Ints:
    """Classify sentences in which the two `MASKS` stand for the mentions."""
    masked = pc.utf8_lower(masked)
    for pattern, replacement in (*zip(MASKS, "SO", strict=True), *_REWRITES):
        masked = pc.replace_substring_regex(masked, pattern, replacement)
    found = np.full(len(masked), ASSERTED)
    for assertion in UNCERTAIN, NEGATED, CONTRAINDICATED:
        found[matches(masked, _CUES[assertion])] = assertion
    found[matches(masked, [_PRESUPPOSED])] = ASSERTED
    return found


def matches(texts: pa.Array, patterns: list[str], parts: Mapping[str, str] = _PARTS) -> Bools:
    """Tell whether each text has any of the patterns, in which the names of `parts` stand for their values."""
    found = np.zeros(len(texts), bool)
    for pattern in patterns:
        for name, part in parts.items():
            pattern = pattern.replace(name, part)
        found |= to_numpy(pc.match_substring_regex(texts, pattern))
    return found
