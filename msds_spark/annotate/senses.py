"""Words whose sense depends on the words around them: 'ST depression', 'gold standard', 'the lead author'."""

import numpy as np

from msds_spark.annotate.batch import Batch, Candidates
from msds_spark.annotate.traits import key_hash
from msds_spark.annotate.word_lists import read_rows
from msds_spark.arrays import Bools, Ints, expand, is_among

NEAR = 10
"""A cue is near a word if it is in the same sentence and at most this many tokens away."""
KINDS = ("after", "before", "near", "unless near")


def _read_cues(wanted_kind: str) -> Ints:
    """Return a row for each word and each of its cues of this kind, as hashes."""
    rows = (row for row in read_rows("other_senses.tsv") if row[1] == wanted_kind)
    return np.array(
        [(key_hash(word), key_hash(cue)) for words, _, cues in rows for word in words.split() for cue in cues.split()]
    )


def _paired(word: Ints, cue: Ints) -> Ints:
    return word << 31 ^ cue


_CUES = {kind: _read_cues(kind) for kind in KINDS}
_AMBIGUOUS = np.unique(np.concatenate(list(_CUES.values()))[:, 0])


def in_another_sense(batch: Batch, found: Candidates) -> Bools:
    keys = batch.traits.key
    doubtful = np.flatnonzero(batch.read(is_among(keys, _AMBIGUOUS), found.first) & (found.stop - found.first == 1))
    at = found.first[doubtful]
    word, text = batch.read(keys, at), batch.text[at]
    owner, near = expand(
        np.maximum(at - NEAR, batch.first_tokens[text]), np.minimum(at + NEAR + 1, batch.first_tokens[text + 1])
    )
    pairs, offset = _paired(word[owner], batch.read(keys, near)), near - at[owner]

    def is_cued(kind: str, where: Bools) -> Bools:
        is_cue = is_among(pairs[where], _paired(*_CUES[kind].T))
        return np.bincount(owner[where][is_cue], minlength=len(at)) > 0

    wrong = np.zeros(len(found.first), bool)
    wrong[doubtful] = (
        is_cued("after", offset == -1)
        | is_cued("before", offset == 1)
        | is_cued("near", offset != 0)
        | (is_among(word, _CUES["unless near"][:, 0]) & ~is_cued("unless near", offset != 0))
    )
    return wrong
