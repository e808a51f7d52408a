"""Sentence splitting for titles and abstracts."""

import re
from collections.abc import Iterator

from msds_spark.annotate.boundaries import IN_ABSTRACTS
from msds_spark.annotate.labels import LABEL, LATER_LABEL

SPLITTER_VERSION = 2
"""Raise this with any change to the splitting of abstracts or notes, so that lakes annotate again."""

TRANSLATED_TITLE = re.compile(r"\[(.*?)(?: ?\((?:author's )?transl\))?\.?\]\.?")


def split_title(title: str) -> list[str]:
    """PubMed puts a title that it has translated in brackets, which are not part of the sentence."""
    if title.startswith("[") and (found := TRANSLATED_TITLE.fullmatch(title)) and _balanced(found[1]):
        title = found[1] if found[1].endswith(("?", "!")) else f"{found[1]}."
    return _split(title, IN_ABSTRACTS)


def split_abstract(abstract: str) -> list[str]:
    """Split an abstract into sentences, leaving out its section labels."""
    sentences = []
    for sentence in _split(abstract, IN_ABSTRACTS):
        for section in LATER_LABEL.split(sentence) if ":" in sentence else (sentence,):
            while label := LABEL.match(section):
                section = section[label.end() :]
            if section:
                sentences.append(section)
    return sentences


def sentence_spans(text: str, boundaries: re.Pattern[str] = IN_ABSTRACTS) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence of some running text."""
    end = 0
    for sentence in _split(text, boundaries):
        start = text.index(sentence, end)
        end = start + len(sentence)
        yield start, end


def _split(text: str, boundaries: re.Pattern[str]) -> list[str]:
    text = text.strip()
    sentences, start = [], 0
    for boundary in boundaries.finditer(text.replace("?", ".").replace("!", ".")):
        end, following = boundary.span(1)
        sentence = text[start:end]
        if "(" not in sentence or not _in_brackets(text, start, end):
            sentences.append(sentence)
            start = following
    if text:
        sentences.append(text[start:])
    return sentences


def _in_brackets(text: str, start: int, end: int) -> bool:
    """Whether a bracket is open here and closes soon: '(Sigma Chem. St. Louis)'."""
    if text.rfind("(", start, end) <= text.rfind(")", start, end):
        return False
    close = text.find(")", end, end + 80)
    return close >= 0 and "(" not in text[end:close]


def _balanced(text: str) -> bool:
    """This is false for the inside of '[3H]dopamine and [14C]', whose outer brackets are not one pair."""
    return text.find("[") <= text.find("]")
