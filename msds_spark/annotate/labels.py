"""The section labels of structured abstracts, such as 'METHODS:'."""

import re

_SECTIONS = (
    "ABSTRACT|AIM|ANALYS|BACKGROUND|CASE|CONCLUSION|CONTEXT|CRITERIA|DATA|DESIGN|DISCUSSION|FINDING|FUNDING"
    "|INTERPRETATION|INTERVENTION|INTRODUCTION|MATERIAL|MEASURE|METHOD|OBJECTIVE|OUTCOME|PARTICIPANT|PATIENT"
    "|PURPOSE|REGISTRATION|RESULT|SETTING|SIGNIFICANCE|SUBJECT|SUMMARY"
)
_LABEL_WORDS = f"{_SECTIONS}|IMPORTANCE|RELEVANCE|RATIONALE|MEASUREMENT|REPORT|PRESENTATION|MAIN|KEY|STUDY|TRIAL"

# Capitals before a colon are a label, unless they are short enough to be an acronym ('COPD: a review').
_IN_CAPITALS = rf"(?=[A-Z ,&/()'’-]{{6}}|{_SECTIONS}|GOAL|TRIAL)[A-Z][A-Z ,&/()'’-]{{2,80}}:"
_IN_ANY_CASE = rf"(?i:(?:\w+ (?:and |& )?){{0,2}}(?:{_SECTIONS})\w{{0,3}}(?: (?:and|&) \w+)?) ?:"
_WITH_COLON = rf"(?=[^:]{{3,82}}+:)(?:{_IN_CAPITALS}|{_IN_ANY_CASE})(?:\s+|$|(?=[A-Z]))"

# Some publishers lose the colon, and often the space too: 'METHODSWe gave', 'ResultsPain fell'.
_RUN = rf"(?i:(?:{_LABEL_WORDS})S?(?:(?:,? AND | & |, |/| )(?:{_LABEL_WORDS})S?)*)"
_GLUED_CAPITALS = (
    rf"(?=[A-Z]{{3}}){_RUN}(?<=[A-Z])(?: ?(?=[A-Z][a-z]|A [a-z]|\d+ [a-z])|(?<=[SD])(?=[A-Z]{{2}}\S* [a-z]))"
)
_GLUED_CAPITALISED = rf"(?=[A-Z][a-z]++(?: and \w[a-z]++)?[A-Z]){_RUN}(?<=[a-z])(?=[A-Z])"

LABEL = re.compile(rf"(?=[A-Z])(?:{_WITH_COLON}|{_GLUED_CAPITALS}|{_GLUED_CAPITALISED})")
# A section need not end with a full stop: 'DESIGN: Cohort study SETTING: A ward'.
LATER_LABEL = re.compile(rf" (?=[A-Z]{{3}})(?<=[a-z)] )(?=(?:[A-Z]+ )*(?:{_SECTIONS}))(?={_IN_CAPITALS} )")
