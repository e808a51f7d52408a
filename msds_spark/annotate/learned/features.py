"""What the tagger sees of each token: its spelling, its neighbours, and what the built-in annotator made of it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np

from msds_spark.annotate.protocol import Mentions
from msds_spark.annotate.tokens import Tokens
from msds_spark.arrays import Ints, expand

FEATURE_BITS = 19
MIXER = np.uint64(0x9E3779B97F4A7C15)
SHAPES = ("[A-Z]{2,}", "AA"), ("[A-Z](?=[^A-Z]|$)", "A"), ("[a-z]+", "a"), ("[0-9]+", "0")


def token_features(
    tokens: Tokens, document: Ints, found: Mentions, types: Mapping[str, str], usage: Mapping[str, str]
) -> np.ndarray:
    """Return a row of hashed features for each token. `usage` is from `word_usage`."""
    words = [word.lower() for word in tokens.words]

    def of_word(values: Iterable[str]) -> np.ndarray:
        return _hashes(values)[tokens.word]

    word, shape = of_word(words), of_word(map(_shape, tokens.words))
    used = of_word(usage.get(one, "") for one in words)
    endings = [of_word(one[-size:] for one in words) for size in (2, 3, 4, 6)]
    openings = [of_word(one[:size] for one in words) for size in (3, 5)]
    touches = np.append(0, tokens.end[:-1]) == tokens.start
    gap = np.where(touches, 0, tokens.codes[tokens.start - 1]).astype(np.uint64)
    tag, concept = _matches(tokens, found, types)
    # A word's first use in a document often explains it, as with an abbreviation after its long form.
    sentence = tokens.text_of(np.arange(len(word)))
    _, first, at = np.unique(document[sentence] << 32 | tokens.word, return_index=True, return_inverse=True)

    padded = np.append(sentence, [-1, -1])

    def near(values: np.ndarray, *offsets: int) -> list[np.ndarray]:
        """Return the values of the neighbours. Those beyond the sentence are 0."""
        places = (np.arange(len(values)) + one for one in offsets)
        return [values.take(at, mode="clip") * (padded[at] == sentence) for at in places]

    (word_before, word_after), (tag_before, tag_after) = near(word, -1, 1), near(tag, -1, 1)
    bracket, long_form = word_before[first[at]], [near(one, -2)[0][first[at]] for one in (tag, word, used)]
    groups = [
        *zip([*endings, *openings, concept, *near(word, -2, -1, 0, 1, 2), *near(tag, -2, -1, 0, 1, 2)]),
        *zip([*near(used, -1, 0, 1, 2), *near(shape, -1, 0, 1), *near(endings[1], -1, 1)]),
        *((word, other) for other in (word_before, word_after, tag, tag_before, tag_after)),
        *((tag, other) for other in (word_before, word_after, tag_before, tag_after, shape, used)),
        *((used, tag, other) for other in (tag_before, tag_after, *near(used, -1, 1))),
        *((shape, bracket, other) for other in long_form),
        (gap, tag_before, tag),
        (gap, shape, *near(shape, -1)),
        (*near(gap, 1), shape, *near(shape, 1)),
    ]
    return np.column_stack([_mixed(number, parts) for number, parts in enumerate(groups, 1)])


def word_usage(names: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Describe each word of these (name, kind) pairs by the kind that uses it most, and by how much and how often."""
    counts: dict[str, Counter[str]] = {}
    for name, kind in names:
        for word in re.findall(r"[^\W\d_]+", name.lower()):
            counts.setdefault(word, Counter())[kind] += 1
    usual = ((word, *own.most_common(1)[0], own.total()) for word, own in counts.items())
    return {word: f"{kind} {3 * most // total} {total.bit_length() // 3}" for word, kind, most, total in usual}


def token_spans(tokens: Tokens, sentence: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Return the first token of each span of characters, and the token after its last."""
    origin = tokens.text_starts[sentence]
    return np.searchsorted(tokens.end, origin + start, "right"), np.searchsorted(tokens.start, origin + end)


def _matches(tokens: Tokens, found: Mentions, types: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
    """Give each token of a mention its place in that mention, joined with the concept's types and with its id."""
    first, stop = token_spans(tokens, *(column[found.preferred] for column in found[:3]))
    ids, (mention, at) = found.concept_id.filter(found.preferred).to_pylist(), expand(first, stop)
    place = (1 + (at == first[mention]) + 2 * (at == stop[mention] - 1)).astype(np.uint64)
    tag, concept = np.zeros((2, len(tokens.word)), np.uint64)
    tag[at], concept[at] = _hashes(types.get(one, "") for one in ids)[mention] + place, _hashes(ids)[mention]
    return tag, concept


def _shape(word: str) -> str:
    for pattern, sign in SHAPES:
        word = re.sub(pattern, sign, word)
    return word


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter((crc32(text.encode(), 1) for text in texts), np.uint64)


def _mixed(number: int, parts: Iterable[np.ndarray]) -> np.ndarray:
    mixed = np.array([number], np.uint64) * MIXER
    for part in parts:
        mixed = (mixed ^ mixed >> np.uint64(29) ^ part) * MIXER
    return (mixed >> np.uint64(64 - FEATURE_BITS)).astype(np.int32)
