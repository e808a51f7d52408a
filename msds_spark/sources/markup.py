"""Turning titles and abstracts that hold HTML into plain text."""

import html
import re
from functools import partial
from html.entities import html5

WHITE_SPACE = re.compile(r"[ \t\r\n]+")
# Only whole, known entities and tags count as HTML, so "R&D" and "p < 0.05 and x > 2" stay as they are.
ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]*;)")
BLOCK_TAGS = "p|br|hr|div|h[1-6]|ul|ol|li|pre|blockquote|table|tbody|tr|td|th|sec|title|img"
INLINE_TAGS = "a|b|i|u|em|strong|span|font|small|italic|bold|underline|sc|scp|sup|sub|inf"
TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>(?:jats:|o:)?(?:(?P<block>{BLOCK_TAGS})|{INLINE_TAGS}))"
    r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*(?P<empty>/?)>""",
    re.IGNORECASE,
)
SCRIPT_TAG = re.compile(r"<(/?su[bp])>")
NUMBER = re.compile(r"[-+−–]?\d")
REFERENCES = re.compile(r"\d+(?:\s?[-–,]\s?\d+)*")
# A unit or a one-letter symbol takes a power or a locant (cm2, R2, N6). The letters of vitamins and viruses do not.
SYMBOL = re.compile(r"(?<![A-Za-z])(?:[cdkmnu]m|[^\W\dA-EK])$")
WORD = re.compile(r"[^\W\d]{4}$")


def one_line(text: str) -> str:
    return (WHITE_SPACE.sub(" ", text) if "\n" in text or "  " in text else text).strip()


def plain_text(text: str) -> str:
    """Return the text on one line, without HTML tags and entities, which some publishers escape once or twice."""
    if "&" in text:
        text = ENTITY.sub(_character, text)
    if "<" in text:
        closed = {tag["name"].lower() for tag in TAG.finditer(text) if tag["closes"]}
        text = _without_scripts(TAG.sub(partial(_without_tag, closed=closed), text).replace("</sup><sup>", ""))
    return one_line(text)


def _character(entity: re.Match[str]) -> str:
    if entity[1].startswith("#") or entity[1] in html5:
        return html.unescape(f"&{entity[1]}").replace("\xa0", " ")
    return entity[0]


def _without_tag(tag: re.Match[str], closed: set[str]) -> str:
    """Replace a tag. Superscripts and subscripts stay for the next step, as does a lone `<b>`, which can be a mean."""
    name = tag["name"].lower()
    if tag["block"]:
        return " "
    if name.endswith(("sup", "sub", "inf")):
        return f"<{tag['closes']}{'sup' if name.endswith('sup') else 'sub'}>"
    return "" if name in closed or tag["empty"] else tag[0]


def _without_scripts(text: str) -> str:
    """Write superscripts and subscripts inline. A subscript that would run into a number gets an underscore."""
    start, *rest = SCRIPT_TAG.split(text)
    parts = [start]
    for tag, content, after in zip(rest[::2], rest[1::2], [*rest[3::2], ""], strict=False):
        before = "".join(parts[-3:])[-4:]
        if tag == "sup":
            content = _superscript(before, content, after[:1])
        elif tag == "sub" and before[-1:].isdigit() and content[:1].isdigit():
            content = f"_{content}"
        parts.append(content)
    return "".join(parts)


def _superscript(before: str, text: str, after: str) -> str:
    """Join a superscript to the text before it (Ca2+, 18F, m2), unless that would make another number or word.

    Then it gets a caret: 10^6, gout^1,2. After punctuation it can only cite a reference, and is dropped.
    """
    last = before[-1:]
    if text == "TM":
        return "™"
    if last.isdigit() and NUMBER.match(text):
        return f"^{text}"
    if REFERENCES.fullmatch(text.strip()) and not (after.isalnum() or after == "-"):
        if last and last in ".,;:?!":
            return " " * text.endswith(" ")
        return f"^{text}" if (last.isalpha() or last == ")") and not SYMBOL.search(before) else text
    return f"^{text}" if text[:1].isalpha() and WORD.search(before) else text
