"""Tokenising a sentence and its two entity spans for a Hugging Face encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from msds_spark.arrays import expand
from msds_spark.errors import UserError
from msds_training.encoding import SPANS, end_of_word, nearest_tokens

# A token is its id plus 1, since 0 is padding. Two higher bits say whether it is part of the subject or the object.
ID_BITS = (1 << 24) - 1
ROLE_BITS = {"subject": 1 << 24, "object": 1 << 25}
MARKERS = {"subject": "@", "object": "#"}
SEGMENTS = 5


@dataclass
class Subwords:
    """This tokenises pairs, with an entity masked (`@drug$`), marked (`@aspirin$`) or tagged by type (`@chemical$`)."""

    tokenizer: Tokenizer
    entities: str
    most_tokens: int
    words: Sequence[str]
    """These words replace a masked subject and a masked object."""
    blanking: float = 0.0
    """This is the probability that a marked entity is masked instead."""

    def __post_init__(self) -> None:
        self.tokenizer = Tokenizer.from_str(self.tokenizer.to_str())
        self.tags: set[str] = set()
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # a literal '[SEP]' in a sentence is ordinary text
        framed = self.tokenizer.encode("a")
        first, last = framed.special_tokens_mask.index(0), framed.special_tokens_mask[::-1].index(0)
        self.frame = framed.ids[:first], framed.ids[len(framed.ids) - last :]

    def __call__(self, pairs: pa.RecordBatch) -> pa.ListArray:
        """Tokenise each pair's sentence. A long sentence keeps the tokens nearest the entities."""
        split = list(map(self._segments, pairs.select(self._columns(pairs)).to_pylist()))
        texts = pa.array(chain.from_iterable(texts for texts, _ in split), pa.string()).dictionary_encode()
        encoded = self.tokenizer.encode_batch_fast(texts.dictionary.to_pylist(), add_special_tokens=False)
        opening, closing = self.frame
        distinct = pa.array([*(segment.ids for segment in encoded), opening, closing], pa.list_(pa.uint32()))

        edge = np.full((len(pairs), 1), len(encoded))
        which = np.hstack([edge, texts.indices.to_numpy().reshape(-1, SEGMENTS), edge + 1]).ravel()
        roles = np.array([(0, *roles, 0) for _, roles in split], np.uint32).ravel()
        starts = distinct.offsets.to_numpy()
        segment, at = expand(starts[which], starts[which + 1])
        tokens = distinct.values.to_numpy()[at] + 1 | roles[segment]
        edges = np.searchsorted(segment, np.arange(len(pairs) + 1) * (SEGMENTS + 2))

        is_anchor = np.diff(segment, prepend=-1).astype(bool) & (roles[segment] > 0)
        return nearest_tokens(tokens, edges, is_anchor, self.most_tokens, which[segment] >= len(encoded))

    def _columns(self, pairs: pa.RecordBatch) -> list[str]:
        types = [f"{role}_type" for role in MARKERS] if self.entities == "tags" else []
        if any(name not in pairs.schema.names or pairs[name].null_count for name in types):
            raise UserError("some of these pairs have no entity types, which a model with --entities tags needs")
        return ["sentence", *SPANS, *types]

    def _segments(self, pair: dict) -> tuple[list[str], list[int]]:
        """Split a sentence into its two entities and the text around them, and return each segment's role bit too."""
        sentence, texts, roles, at = pair["sentence"], [], [], 0
        for role in sorted(MARKERS, key=lambda role: (pair[f"{role}_start"], pair[f"{role}_end"])):
            start, end = pair[f"{role}_start"], end_of_word(sentence, pair[f"{role}_end"])
            texts += [_spaced(sentence[at:start]), f" {self._entity(pair, role, sentence[start:end])}$"]
            roles += [0, ROLE_BITS[role]]
            at = max(at, end)
        return [*texts, _spaced(sentence[at:])], [*roles, 0]

    def _entity(self, pair: dict, role: str, name: str) -> str:
        if self.entities == "tags":
            self.tags.add(tag := pair[f"{role}_type"])
            return f"@{tag.lower()}"
        is_blank = self.blanking and crc32(f"{name} {role} {pair['sentence']}".encode()) < self.blanking * 2**32
        return MARKERS[role] + (self.words[role == "object"] if self.entities == "masked" or is_blank else name)


def _spaced(text: str) -> str:
    """Add a leading space, because some tokenisers treat the space before a word as part of the word."""
    return f" {' '.join(text.split())}".rstrip()
