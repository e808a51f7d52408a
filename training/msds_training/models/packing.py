"""Texts laid end to end with no padding between them, and attention within each one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from msds_spark.arrays import Ints, expand
from msds_training.hardware import moved

# Kernels and graphs are built for each shape, so sizes are rounded up to one of a few.
SIZES_PER_DOUBLING, FEWEST_TOKENS, FEWEST_PLACES, LENGTH_STEP = 16, 64, 32, 8
FLASH_BLOCK = 128


class Shape(NamedTuple):
    tokens: int
    texts: int
    places: int
    longest: int


class Pack:
    """This holds texts on a device. Filler texts, which nothing reads, bring them up to a round `shape`."""

    def __init__(self, ids: np.ndarray, offsets: Ints, places: Ints, device: torch.device, has_flash: bool) -> None:
        count, longest = _rounded(len(ids)), max(FLASH_BLOCK, _power_of_two(int(np.diff(offsets).max())))
        edges = np.concatenate([offsets[:-1], np.arange(len(ids), count, FLASH_BLOCK), [count]])
        asked = _power_of_two(max(FEWEST_PLACES, len(places))) if has_flash else _rounded(len(places), FEWEST_PLACES)
        self.shape = Shape(count, _power_of_two(len(edges)) if has_flash else len(edges), asked, longest)

        sizes = [count, count, self.shape.texts, asked]
        numbers = np.zeros(sum(sizes), np.int32)
        own_ids, positions, own_edges, own_places = np.split(numbers, np.cumsum(sizes[:-1]))
        own_ids[: len(ids)], own_places[: len(places)] = ids, places
        positions[: len(ids)] = np.arange(len(ids)) - np.repeat(offsets[:-1], np.diff(offsets))
        own_edges[: len(edges)], own_edges[len(edges) :] = edges, count
        self.numbers = moved(numbers, device)
        self.ids, self.positions, self._edges, self.places = self.numbers.split(sizes)
        self._groups = None if has_flash else _Groups(edges, device)

    def attend(self, projected: Tensor, dropout: float) -> Tensor:
        """Turn queries, keys and values, of the shape (token, 3, head, size), into states of (token, head * size)."""
        if self._groups:
            return self._groups.attend(projected, dropout)
        edges, longest = self._edges, self.shape.longest
        found = torch.ops.aten._flash_attention_forward(
            *projected.unbind(1), edges, edges, longest, longest, dropout, False, False
        )
        return found[0].flatten(1)


class _Groups:
    """Where FlashAttention cannot run, neighbouring texts of like length are padded, for attention alone."""

    def __init__(self, edges: Ints, device: torch.device) -> None:
        lengths = np.diff(edges)
        widths = -(-lengths // LENGTH_STEP) * LENGTH_STEP
        text, position = expand(np.zeros_like(widths), widths)
        is_real = position < lengths[text]
        self._padded = moved(edges[text] + position * is_real, device)
        self._real = moved(np.flatnonzero(is_real), device)
        firsts = [0, *(np.flatnonzero(np.diff(widths)) + 1).tolist(), len(widths)]
        self._shapes = [(stop - start, int(widths[start])) for start, stop in pairwise(firsts)]
        self._sizes = [texts * width for texts, width in self._shapes]
        self._masks = moved(np.where(is_real, 0, -np.inf).astype(np.float32), device).split(self._sizes)

    def attend(self, projected: Tensor, dropout: float) -> Tensor:
        groups, found = projected.index_select(0, self._padded).split(self._sizes), []
        for group, shape, mask in zip(groups, self._shapes, self._masks, strict=True):
            # On short texts, a CPU does this three times as fast as `scaled_dot_product_attention`.
            queries, keys, values = group.unflatten(0, shape).permute(2, 0, 3, 1, 4).contiguous()
            scores = torch.add(mask.view(shape[0], 1, 1, -1), (queries @ keys.mT).float(), alpha=keys.shape[3] ** -0.5)
            weights = F.dropout(scores.softmax(3), dropout).to(values.dtype)
            found.append((weights @ values).transpose(1, 2).flatten(0, 1).flatten(1))
        return (torch.cat(found) if found[1:] else found[0]).index_select(0, self._real)


def _power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def _rounded(number: int, least_step: int = FEWEST_TOKENS) -> int:
    step = max(least_step, _power_of_two(number) // (2 * SIZES_PER_DOUBLING))
    return max(1, -(-number // step)) * step
