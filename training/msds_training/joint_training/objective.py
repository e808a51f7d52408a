"""Training the joint model's encoder on labelled sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from msds_spark.arrays import flatten
from msds_training.backends import Backend
from msds_training.dataset import Batch, like_lengths
from msds_training.encoding import Rows
from msds_training.hardware import Hardware
from msds_training.joint.judge import losses
from msds_training.joint.model import Joint
from msds_training.loop import Step
from msds_training.models.base import Model


@dataclass
class SentenceObjective:
    model: Joint
    tokens: pa.ListArray
    pairs: pa.ListArray
    """This has each sentence's labelled pairs, as in `LABELLED`."""
    seed: int
    backend: Backend
    hardware: Hardware
    dev_size = 0

    @property
    def size(self) -> int:
        return len(self.tokens)

    def new_model(self) -> Model:
        return self.model

    def batches(self, epoch: int, size: int) -> Iterator[Batch]:
        rows = Rows.of(self.tokens)
        lengths, rng = rows.lengths * (not self.model.is_packed), np.random.default_rng([self.seed, epoch])
        return (Batch(rows, which) for which in like_lengths(lengths, size, rng))

    def loss(self, model: Joint, batch: Batch, step: Step) -> Tensor:
        if not len(which := batch.which[self.backend.share]):
            return torch.zeros((), device=self.hardware.device, requires_grad=True)
        texts, (sentence, pairs) = self.tokens.take(which), flatten(self.pairs.take(which))
        tokens, offsets = texts.values.to_numpy(), texts.offsets.to_numpy().astype(np.int64)
        first_marker = np.searchsorted(self.model.tokenise.markers(tokens), offsets)[sentence]
        subject, object_ = (first_marker + pairs.field(role).to_numpy() for role in ("subject", "object"))
        # A sentence that lists many concepts must not outweigh all the others.
        weights = 1 / np.sqrt(np.bincount(sentence)[sentence])
        total = torch.zeros(len(pairs), device=self.hardware.device)
        for name, logits in zip(("relation", "assertion"), model(tokens, offsets, subject, object_), strict=True):
            likelihoods = np.array(pairs.field(name).flatten()).reshape(len(pairs), -1)
            total = total + losses(logits, self.hardware.tensor(likelihoods))
        return (total * self.hardware.tensor(weights.astype(np.float32))).sum() / len(batch.which)

    def assess(self, model: Model) -> dict[str, float]:
        return {}
