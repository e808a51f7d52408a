"""An encoder with its language-model head, and the layers that CIL adds."""

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

from msds_spark.arrays import Ints
from msds_spark.config import TrainConfig
from msds_training.hardware import moved
from msds_training.models.encoder import Transformer, entity_places
from msds_training.models.hub import load_network, load_tokenizer
from msds_training.pretraining.corruption import NOT_PREDICTED


class LanguageModel(Transformer):
    def __init__(self, config: TrainConfig) -> None:
        network = load_network(config.encoder, transformers.AutoModelForMaskedLM)
        super().__init__(network, load_tokenizer(config.encoder), config.encoder_dropout)

    def vectors(self, rows: Ints) -> Tensor:
        """Return the states at the two entities of each padded row."""
        return self._read(rows, np.zeros(0, np.int64))[0]

    def forward(self, rows: Ints, targets: Ints) -> tuple[Tensor, Tensor]:
        """Return each padded row's vector, and the summed loss over the masked tokens."""
        targets = targets[rows != 0]
        hidden = np.flatnonzero(targets != NOT_PREDICTED)
        vectors, states = self._read(rows, hidden)
        if not len(hidden):
            return vectors, states.sum()
        return vectors, F.cross_entropy(
            self._words(states).float(), moved(targets[hidden], states.device), reduction="sum"
        )

    def _read(self, rows: Ints, others: Ints) -> tuple[Tensor, Tensor]:
        tokens, offsets = rows[rows != 0], np.concatenate([[0], np.cumsum((rows != 0).sum(1))])
        states = self.states_at(tokens, offsets, np.concatenate([entity_places(tokens, offsets).ravel(), others]))
        return states[: 2 * len(rows)].view(len(rows), self.width), states[2 * len(rows) :]

    def _words(self, states: Tensor) -> Tensor:
        """Apply the language-model head. Each family names it differently, so the whole network runs, less its body."""
        body, given = self.network.base_model, BaseModelOutputWithPoolingAndCrossAttentions(states[None])
        body.forward = lambda *_, **__: given
        try:
            return self.network(input_ids=states.new_zeros(1, len(states), dtype=torch.int64)).logits[0]
        finally:
            del body.forward


class BagModel(LanguageModel):
    def __init__(self, config: TrainConfig, classes: int) -> None:
        super().__init__(config)
        self.projection = nn.Linear(self.width, self.width)
        self.output = nn.Linear(self.width, classes)
        self.defaults = self.defaults._replace(batch_size=16, clip=5.0)
