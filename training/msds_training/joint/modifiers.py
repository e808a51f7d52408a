"""What the words around a substance say: that it only modifies a noun ("insulin levels"), or that it was given."""

# A pattern is easiest to read on one line.
# ruff: noqa: E501

import pyarrow as pa

from msds_spark.arrays import Bools, Ints
from msds_spark.supervise.assertion import matches
from msds_spark.supervise.pairs import MentionBatch

CONTEXT = 32
_PARTS = {
    "<amount>": "(?:levels?|concentrations?|contents?|expression|production|synthesis|secretion|excretion|metabolism)",
    "<lack>": "(?:deficien[a-z]+|deficits?|deplet[a-z]+|deprivation|(?:haplo)?insufficiency|mutations?|variants?)",
    "<part>": "(?:receptors?|transporters?|channels?|kinases?|genes?|neurons?|pathways?|signall?ing|polymorphisms?)",
}
# The patterns read lower-case text in which the mention is between a < and a >.
_PATTERNS = [
    r">(?: \([^()]*\))?\)?[- ](?:<amount>|<lack>|<part>|uptake|binding|release|transport|homeostasis|utili[sz]ation)\b",
    r">(?:(?:[-/]| and )[a-z]+)?[- ]re-?uptake",
    r">(?: \([^()]*\))?\)?[- ](?:(?:monoclonal |encoding )?(?:antibod|gene\b)|assays?\b|staining|absorption|metabolites?\b|type\b|analog)",
    r"(?:\bdirected against|\b(?:antibod[a-z]+|vaccines?) (?:against|to|targeting)) <|[)\]]-[0-9,-]*<",
    r">\)?[- ](?:antagonists?|agonists?|inhibitors?|blockers?|challenges?|provocation|responsiveness|sensitivity)\b",
    r">\)?[- ](?:resistan(?:t|ce)|refractory|(?:in)?dependent|positive|negative|sensitive|(?:in)?toleran(?:t|ce)|free|na[iï]ve|sparing)\b",
    r"\b(?:serum|plasma|urinary|endogenous|total body|rescue|contribution of|(?:<amount>|<lack>) (?:of|in)) <",
    r"\b(?:responsiveness|resistan(?:t|ce)|refractory|unresponsive|intolerant) to (?:conventional |standard )?<",
    r"<(?:anti[a-z-]*|[a-z]+(?:ic|ive|ory|ant))> (?:(?:and )?[a-z-]+ )?(?:propert|effects?\b|activit|actions?\b)",
    r"<[a-z]{2,3}>-?\d\d",  # This is the start of another compound's code.
]


_GIVEN = [
    r">(?: \([^()]*\))?\)?[- ,(]+(?:[a-z]+ )?(?:treat|therap|infus|inject|administ|supplement|replace|dos[ae]|use\b|group|[0-9.]+ ?(?:[mµu]?g|i?u)\b)",
    r"\b(?:receiv|given|gave|taking|treat|therap|infus|inject|administ|supplement|dos[ae]|oral|intraven|inhal|topical|exogen|use of)[^,;.]*<",
]


def is_modifier(mentions: MentionBatch, which: Ints) -> Bools:
    return _matches(mentions, which, _PATTERNS)


def is_given(mentions: MentionBatch, which: Ints) -> Bools:
    """Tell whether the words around each mention say that someone was given it."""
    return _matches(mentions, which, _GIVEN)


def _matches(mentions: MentionBatch, which: Ints, patterns: list[str]) -> Bools:
    texts = mentions.sentences["text"].take(mentions.sentence[which]).to_pylist()
    rows = zip(texts, mentions.start[which].tolist(), mentions.end[which].tolist(), strict=True)
    windows = [
        f"{text[max(0, start - CONTEXT) : start]}\x01{text[start:end]}\x02{text[end : end + CONTEXT]}".lower()
        for text, start, end in rows
    ]
    return matches(pa.array(windows, pa.string()), patterns, _PARTS | {"<": "\x01", ">": "\x02"})
