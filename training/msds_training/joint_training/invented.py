"""Labelled sentences that are made from the patterns in templates.yaml."""

import random
import re
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml

from msds_spark.supervise.assertion import ASSERTED, NEGATED
from msds_spark.tables import ASSERTIONS
from msds_training.joint.sentences import CAUSES, CLASSES, LABELLED, NONE, TREATS, mask

TEMPLATES = yaml.safe_load(Path(__file__).with_name("templates.yaml").read_text())
PHRASES = TEMPLATES.pop("phrases")
CHOICE, PHRASE, SLOT = re.compile(r"\[([^\[\]]*)\]"), re.compile(r"<(\w+)>"), re.compile(r"\{(\w+)\}")
SUBJECT_KINDS = {
    "treats": ["drug"] * 7 + ["therapy", "therapy", "chemical", "chemical"],
    "causes": ["drug"] * 8 + ["chemical", "chemical", "therapy", "protein", "microbe"],
    "diagnoses": ["test"],
    "none": ["drug", "drug", "chemical", "chemical", "protein"],
}
OBJECT_KINDS = ["disease"] * 5 + ["symptom", "symptom", "tumor", "toxicity"]
SUBJECT_SLOTS = ("S", "S2", "C", "N", "s")

Mention = tuple[int, str]
"""This is the number of a clause, and the name of a slot in it."""


def from_templates(count: int, seed: int) -> pa.Table:
    rng = random.Random(seed)
    patterns = [
        (relation, assertion, pattern)
        for relation, by_assertion in TEMPLATES.items()
        for assertion, some in by_assertion.items()
        for pattern in some
    ]
    return pa.Table.from_pylist(
        [_sentence(rng.sample(patterns, rng.choice([1, 1, 1, 2])), rng) for _ in range(count)], LABELLED
    )


def _sentence(clauses: list[tuple[str, str, str]], rng: random.Random) -> dict:
    text, mentions = _expand("<opening> ", rng) * (rng.random() < 0.2), []
    for number, (relation, _, pattern) in enumerate(clauses):
        text += _expand("<joint> ", rng) * bool(number)
        words = _expand(pattern + " <closing>" * (rng.random() < 0.25 and "?" not in pattern), rng)
        for at, part in enumerate(SLOT.split(words)):
            if at % 2:
                is_in_compound = f"{{{part}}}-" in words
                kinds = SUBJECT_KINDS.get("causes" if part == "C" else relation, SUBJECT_KINDS["treats"])
                filled = _filling(kinds if part in SUBJECT_SLOTS else OBJECT_KINDS, part, is_in_compound, rng)
                mentions += [(number, part)] * filled.count("@")
            text += filled if at % 2 else part
    pairs = [
        {"subject": first, "object": second} | _label(mentions[first], mentions[second], clauses)
        for first, second in product(range(len(mentions)), repeat=2)
        if mentions[first][1] in SUBJECT_SLOTS and mentions[second][1] not in SUBJECT_SLOTS
    ]
    text = text.strip()
    return {"text": text[0].upper() + text[1:] + "." * (not text.endswith("?")), "pairs": pairs}


def _filling(kinds: list[str], slot: str, is_in_compound: bool, rng: random.Random) -> str:
    """Return one mention, one with its abbreviation or a modifier, or a list of several."""
    one, way = mask(rng.choice(kinds)), rng.random()
    if way < 0.06:
        return f"{one} ({one})"
    if is_in_compound or way > 0.42:
        return one
    if way < 0.22:
        return _expand("<subject>" if slot in SUBJECT_SLOTS else "<object>", rng).replace("{}", one)
    unknown = "<unknown_subject>" if slot in SUBJECT_SLOTS else "<unknown_object>"
    items = [
        rng.choice([mask(rng.choice(kinds))] * 2 + [_expand(unknown, rng)])
        for _ in range(rng.choice([1, 1, 1, 2, 3, 4]))
    ]
    items.insert(rng.randint(0, len(items)), one)
    return f"{', '.join(items[:-1])} {rng.choice(['and', 'and', 'or'])} {items[-1]}"


def _label(subject: Mention, object_: Mention, clauses: list[tuple[str, str, str]]) -> dict:
    name, stated, _ = clauses[subject[0]]
    relation, assertion = CLASSES.index(name) if name in CLASSES else NONE, ASSERTIONS.index(stated)
    meanings = {
        ("S", "O"): (relation, assertion),
        ("S2", "O2"): (relation, assertion),
        ("N", "O"): (relation, NEGATED),
        ("S", "M"): (relation, NEGATED),
        ("S", "D"): (TREATS, ASSERTED),
        ("C", "O"): (CAUSES, ASSERTED),
    }
    relation, assertion = (meanings if subject[0] == object_[0] else {}).get((subject[1], object_[1]), (NONE, 0))
    known = _certain(assertion, len(ASSERTIONS)) if relation else [1.0] * len(ASSERTIONS)
    return {"relation": _certain(relation, len(CLASSES)), "assertion": known}


def _certain(label: int, classes: int) -> list[float]:
    return list(np.eye(classes)[label])


def _expand(pattern: str, rng: random.Random) -> str:
    changes = 1
    while changes:
        pattern, phrases = PHRASE.subn(lambda found: rng.choice(PHRASES[found[1]]), pattern)
        pattern, choices = CHOICE.subn(lambda found: rng.choice(found[1].split("|")), pattern)
        changes = phrases + choices
    return pattern
