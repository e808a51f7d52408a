"""The CP and CIL objectives. Each worker encodes its share of a batch, then contrasts the whole batch."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from msds_spark.arrays import Ints
from msds_spark.config import TrainConfig
from msds_training.backends import Backend
from msds_training.dataset import Dataset, Window, WindowBatch, like_lengths
from msds_training.hardware import Hardware
from msds_training.loop import Step
from msds_training.models.base import Dropout, Model
from msds_training.models.encoder import load_tokenizer
from msds_training.pretraining import losses
from msds_training.pretraining.corruption import NOT_PREDICTED, Corruption
from msds_training.pretraining.model import BagModel, LanguageModel

BAG_SIZE, BAG_DROPOUT = 3, 0.5
CIL_CONTRAST_WEIGHT, CIL_LANGUAGE_WEIGHT = 10, 0.1


class Contrastive:
    dev_size = 0

    def __init__(self, config: TrainConfig, data: Dataset, backend: Backend, hardware: Hardware) -> None:
        self.config, self.data, self.backend, self.hardware = config, data, backend, hardware
        tokenizer, rng = load_tokenizer(config.encoder), np.random.default_rng(config.seed)
        sample = next(data.windows(rng)).rows
        self.corruption = Corruption(sample, len(tokenizer), tokenizer.all_special_ids, tokenizer.mask_token_id)
        self.size = sum(batch.which.size for batch in self.batches(0, data.size))

    def batches(self, epoch: int, size: int) -> Iterator[WindowBatch]:
        """Yield batches of `size` pairs or bags. A batch's `which` has a row of indices for each."""
        rng = np.random.default_rng([self.config.seed, epoch])
        for window in self.windows(rng):
            groups = self.groups(window, rng)
            chosen = like_lengths(window.characters[groups].max(1), size, rng)
            yield from (WindowBatch(window, groups[at]) for at in chosen)

    def windows(self, rng: np.random.Generator) -> Iterator[Window]:
        return self.data.windows(rng)

    def groups(self, rows: Window, rng: np.random.Generator) -> Ints:
        raise NotImplementedError

    def assess(self, model: Model) -> dict[str, float]:
        return {}

    def _masked_pass(self, model: LanguageModel, tokens: Ints, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        masked, targets = self.corruption.mask(tokens, rng)
        vectors, loss = model(masked[self.backend.share], targets[self.backend.share])
        return vectors, loss / max(1, (targets != NOT_PREDICTED).sum())


class Cp(Contrastive):
    def new_model(self) -> Model:
        return LanguageModel(self.config)

    def groups(self, rows: Window, rng: np.random.Generator) -> Ints:
        """Pair up the sentences of each relation, and add at most as many unrelated sentences as negatives."""
        classes = [rng.permutation(np.flatnonzero(rows.labels == label)) for label in range(self.data.classes)]
        classes[0] = classes[0][: (rows.labels > 0).sum()]
        return np.concatenate([members[: len(members) // 2 * 2].reshape(-1, 2) for members in classes])

    def loss(self, model: LanguageModel, batch: WindowBatch, step: Step) -> Tensor:
        rows, which = batch.rows, batch.which.ravel()
        mine, language = self._masked_pass(model, rows.padded(which), np.random.default_rng(abs(step.seed)))
        labels, weights = (self.hardware.tensor(column[which]) for column in (rows.labels, rows.weights))
        with self.hardware.autocast(False):
            contrast = losses.relation_contrast(self.backend.gather_rows(mine, len(which)), labels, weights)
        return language + contrast / self.backend.size


class Cil(Contrastive):
    def new_model(self) -> Model:
        return BagModel(self.config, self.data.classes)

    def windows(self, rng: np.random.Generator) -> Iterator[Window]:
        return self.data.bag_windows(rng)

    def groups(self, rows: Window, rng: np.random.Generator) -> Ints:
        """Draw three sentences for each triplet, with repeats if it has fewer."""
        order = np.lexsort([rng.random(len(rows.bags)), rows.bags])
        _, first, sizes = np.unique(rows.bags[order], return_index=True, return_counts=True)
        return order[first[:, None] + np.arange(BAG_SIZE) % sizes[:, None]]

    def loss(self, model: BagModel, batch: WindowBatch, step: Step) -> Tensor:
        rows, rng, tensor = batch.rows, np.random.default_rng(abs(step.seed)), self.hardware.tensor
        distinct, slots = np.unique(batch.which, return_inverse=True)
        tokens = rows.padded(distinct)
        _, language = self._masked_pass(model, tokens, rng)
        both = np.concatenate([tokens, self.corruption.substitute(tokens, rng)])
        mine = model.vectors(both[self.backend.share])

        labels, weights = tensor(rows.labels[batch.which[:, 0]]), tensor(rows.weights[batch.which])
        dropout = Dropout(torch.Generator(self.hardware.device).manual_seed(step.seed), len(labels), slice(None))
        with self.hardware.autocast(False):
            projected = model.projection(self.backend.gather_rows(mine, len(both)))
            vectors, augmented = (half[tensor(slots)] for half in projected.chunk(2))
            bags = losses.attend(vectors, model.output.weight[labels].detach())
            classification = losses.bag_classification(model.output(dropout(bags, BAG_DROPOUT)), labels, weights)
            contrast = losses.instance_contrast(vectors, augmented, bags, weights)
        shared = classification + CIL_CONTRAST_WEIGHT * math.tanh(step.warmth / 2) * contrast
        return CIL_LANGUAGE_WEIGHT * language + shared / self.backend.size


OBJECTIVES: dict[str, type[Cp] | type[Cil]] = {"cp": Cp, "cil": Cil}
