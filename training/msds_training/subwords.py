"""Tokenising a sentence and its two entity spans for a Hugging Face encoder."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from msds_spark.arrays import Ints, text_bytes, to_numpy
from msds_spark.errors import UserError
from msds_training.encoding import nearest_tokens
from msds_training.spans import Cut

# A token is its id plus 1, since 0 is padding. Two higher bits say whether it is part of the subject or the object.
ID_BITS = (1 << 24) - 1
ROLE_BITS = {"subject": 1 << 24, "object": 1 << 25}
MARKERS = {"subject": "@", "object": "#"}
MOST_WORDS_TO_KEEP = 400_000
PROBE = "In New York, 2 of the 10 patients (20 %) took @drug$ ; it is no use ."


class Pieces:
    """This tokenises texts as the tokeniser does, but shows it each distinct word only once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a literal '[SEP]' in a sentence is ordinary text
        framed = self._tokenizer.encode("a")
        first, last = framed.special_tokens_mask.index(0), framed.special_tokens_mask[::-1].index(0)
        self.frame = framed.ids[:first], framed.ids[len(framed.ids) - last :]
        """These are the ids that open and close a text."""
        self._known: dict[str, bytes] = {}
        whole, *words = self._encoded([PROBE, *PROBE.split()])
        self._splits_at_spaces = whole == b"".join(words)

    def __call__(self, texts: pa.StringArray) -> tuple[np.ndarray, Ints]:
        """Return the ids of all the texts, end to end and with no frame, and each text's offset."""
        if self._splits_at_spaces:
            split = pc.ascii_split_whitespace(texts)
            words, firsts = split.values.dictionary_encode(), to_numpy(split.offsets)
        else:
            words, firsts = texts.dictionary_encode(), np.arange(len(texts) + 1)
        data, edges = text_bytes(
            pa.array(self._of_words(words.dictionary.to_pylist()), pa.binary()).take(words.indices)
        )
        return data.view(np.uint32), edges[firsts].astype(np.int64) // 4

    def _of_words(self, words: list[str]) -> list[bytes]:
        if len(self._known) > MOST_WORDS_TO_KEEP:
            self._known = {}  # another thread may be reading the old one
        known = self._known
        new = [word for word in words if word not in known]
        known.update(zip(new, self._encoded(new), strict=True))
        return list(map(known.__getitem__, words))

    def _encoded(self, texts: list[str]) -> list[bytes]:
        # Some tokenisers treat the space before a word as part of the word.
        spaced = [f" {' '.join(text.split())}".rstrip() for text in texts]
        found = self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        return [array("I", one.ids).tobytes() for one in found]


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
        self._pieces = Pieces(self.tokenizer)

    def __call__(self, pairs: pa.RecordBatch) -> pa.ListArray:
        """Tokenise each pair's sentence. A long sentence keeps the tokens nearest the entities."""
        cut, count = Cut.of(pairs), len(pairs)
        (before, between, after), (first, second) = cut.around(), (self._entity(pairs, cut, side) for side in (0, 1))
        ids, offsets = self._pieces(pa.concat_arrays([before, first, between, second, after]))

        # A row has seven segments: the five texts, inside the two ends of the frame.
        opening, closing = self._pieces.frame
        ids = np.concatenate([ids, opening, closing], dtype=np.uint32, casting="unsafe") + 1
        for side in 0, 1:
            own = offsets[(2 * side + 1) * count : (2 * side + 2) * count + 1]
            ids[own[0] : own[-1]] |= np.repeat(
                np.array([*ROLE_BITS.values()], np.uint32)[1 * cut.is_object(side)], np.diff(own)
            )
        offsets = np.append(offsets, [len(ids) - len(closing), len(ids)])
        order = np.column_stack(
            [np.full(count, 5 * count), np.arange(5 * count).reshape(5, -1).T, np.full(count, 5 * count + 1)]
        )
        segments = pa.ListArray.from_arrays(offsets.astype(np.int32), ids).take(order.ravel())
        tokens, starts = to_numpy(segments.values), to_numpy(segments.offsets)

        is_anchor, is_frame = np.zeros((2, len(tokens)), bool)
        is_anchor[starts[2::7]] = is_anchor[starts[4::7]] = True
        is_frame[starts[:-1:7, None] + np.arange(len(opening))] = True
        is_frame[starts[6::7, None] + np.arange(len(closing))] = True
        return nearest_tokens(tokens, starts[::7], is_anchor, self.most_tokens, is_frame)

    def _entity(self, pairs: pa.RecordBatch, cut: Cut, side: int) -> pa.StringArray:
        is_object = cut.is_object(side)
        if self.entities == "tags":
            names = [f"{role}_type" for role in MARKERS]
            if any(name not in pairs.schema.names or pairs[name].null_count for name in names):
                raise UserError("some of these pairs have no entity types, which a model with --entities tags needs")
            tags = pc.if_else(is_object, *(pairs[name].cast(pa.string()) for name in reversed(names)))
            return pc.binary_join_element_wise("@", pc.utf8_lower(tags), "$", "")
        shown = pa.array(self.words).take(1 * is_object)
        if self.entities != "masked":
            names = cut.name(side)
            shown = pc.if_else(self._is_blank(names, is_object, cut.sentences), shown, names)
        return pc.binary_join_element_wise(pa.array(MARKERS.values()).take(1 * is_object), shown, "$", "")

    def _is_blank(self, names: pa.StringArray, is_object: np.ndarray, sentences: pa.StringArray) -> np.ndarray:
        if not self.blanking:
            return np.zeros(len(names), bool)
        keys = pc.binary_join_element_wise(names, pa.array([*MARKERS]).take(1 * is_object), sentences, " ")
        return np.fromiter(map(crc32, keys.cast(pa.binary()).to_pylist()), np.int64) < self.blanking * 2**32
