"""From a sentence and two spans to the tokens that a Hugging Face encoder reads."""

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

# A token is its id plus 1, since 0 is for padding. Above that is a bit for each entity that it may be part of.
ID_BITS = (1 << 24) - 1
ROLE_BITS = {"subject": 1 << 24, "object": 1 << 25}
MARKS = {"subject": "@", "object": "#"}
PIECES = 5


@dataclass
class Subwords:
    """A masked entity is `@drug$` or `#disease$`, a marked one is `@aspirin$`, and a tag is `@chemical$`."""

    tokenizer: Tokenizer
    entities: str
    most_tokens: int
    words: Sequence[str]
    """What stands for a masked subject, and for a masked object."""
    blanking: float = 0.0
    """The chance that a marked entity is masked."""

    def __post_init__(self) -> None:
        self.tokenizer = Tokenizer.from_str(self.tokenizer.to_str())
        self.tags: set[str] = set()
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # '[SEP]' in a sentence is text
        framed = self.tokenizer.encode("a")
        first, last = framed.special_tokens_mask.index(0), framed.special_tokens_mask[::-1].index(0)
        self.frame = framed.ids[:first], framed.ids[len(framed.ids) - last :]

    def __call__(self, pairs: pa.RecordBatch) -> pa.ListArray:
        """A long sentence keeps the tokens nearest the entities."""
        split = list(map(self._pieces, pairs.select(self._columns(pairs)).to_pylist()))
        texts = pa.array(chain.from_iterable(texts for texts, _ in split), pa.string()).dictionary_encode()
        encoded = self.tokenizer.encode_batch_fast(texts.dictionary.to_pylist(), add_special_tokens=False)
        opening, closing = self.frame
        distinct = pa.array([*(piece.ids for piece in encoded), opening, closing], pa.list_(pa.uint32()))

        edge = np.full((len(pairs), 1), len(encoded))
        which = np.hstack([edge, texts.indices.to_numpy().reshape(-1, PIECES), edge + 1]).ravel()
        roles = np.array([(0, *roles, 0) for _, roles in split], np.uint32).ravel()
        starts = distinct.offsets.to_numpy()
        piece, at = expand(starts[which], starts[which + 1])
        tokens = distinct.values.to_numpy()[at] + 1 | roles[piece]
        edges = np.searchsorted(piece, np.arange(len(pairs) + 1) * (PIECES + 2))

        is_anchor = np.diff(piece, prepend=-1).astype(bool) & (roles[piece] > 0)
        return nearest_tokens(tokens, edges, is_anchor, self.most_tokens, which[piece] >= len(encoded))

    def _columns(self, pairs: pa.RecordBatch) -> list[str]:
        types = [f"{role}_type" for role in MARKS] if self.entities == "tags" else []
        if any(name not in pairs.schema.names or pairs[name].null_count for name in types):
            raise UserError("some of these pairs have no entity types, which a model with --entities tags needs")
        return ["sentence", *SPANS, *types]

    def _pieces(self, pair: dict) -> tuple[list[str], list[int]]:
        """The two entities and the text around them, each with its role's bit."""
        sentence, texts, roles, at = pair["sentence"], [], [], 0
        for role in sorted(MARKS, key=lambda role: (pair[f"{role}_start"], pair[f"{role}_end"])):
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
        return MARKS[role] + (self.words[role == "object"] if self.entities == "masked" or is_blank else name)


def _spaced(text: str) -> str:
    """Some tokenisers take the space before a word to be part of it."""
    return f" {' '.join(text.split())}".rstrip()
