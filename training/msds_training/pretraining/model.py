"""An encoder with its language-model head, and the layers that CIL adds."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from msds_spark.config import TrainConfig
from msds_training.models.encoder import Transformer, entity_states, read
from msds_training.models.hub import load_network, load_tokenizer
from msds_training.pretraining.corruption import NOT_PREDICTED


class LanguageModel(Transformer):
    def __init__(self, config: TrainConfig) -> None:
        network = load_network(config.encoder, transformers.AutoModelForMaskedLM)
        super().__init__(network, load_tokenizer(config.encoder), config.encoder_dropout)

    def vectors(self, tokens: Tensor) -> Tensor:
        if not len(tokens):
            return torch.zeros(0, self.width, device=tokens.device, requires_grad=True)
        return entity_states(read(self.network.base_model, tokens).last_hidden_state, tokens).float()

    def forward(self, tokens: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's vector, and the summed loss over the masked tokens."""
        if not len(tokens):
            return self.vectors(tokens), torch.zeros((), device=tokens.device)
        is_hidden, vectors = targets != NOT_PREDICTED, []

        def only_hidden(module: nn.Module, inputs: Any, output: Any) -> None:
            # Scoring the whole vocabulary at every position would cost as much as the encoder.
            vectors.append(entity_states(output.last_hidden_state, tokens).float())
            output.last_hidden_state = output.last_hidden_state[is_hidden][None]

        with self.network.base_model.register_forward_hook(only_hidden):
            logits = read(self.network, tokens).logits[0]
        return vectors[0], F.cross_entropy(logits.float(), targets[is_hidden], reduction="sum")


class BagModel(LanguageModel):
    def __init__(self, config: TrainConfig, classes: int) -> None:
        super().__init__(config)
        self.projection = nn.Linear(self.width, self.width)
        self.output = nn.Linear(self.width, classes)
        self.defaults = self.defaults._replace(batch_size=16, clip=5.0)
