"""A Hugging Face encoder with a linear classifier on top."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from msds_spark.arrays import Ints
from msds_spark.config import TrainConfig
from msds_training.calibration import platt
from msds_training.encoding import Rows, padded, runs_by_length, take_texts
from msds_training.hardware import Hardware, moved
from msds_training.metrics import f1
from msds_training.models.base import TOKENS_AT_ONCE, Defaults, Dropout, Model
from msds_training.models.bert import Bert
from msds_training.models.hub import FOLDER, load_network, load_tokenizer
from msds_training.subwords import ID_BITS, ROLE_BITS, Subwords

DROPOUT = 0.1
GPU_BATCH_SIZE, USUAL_TOKENS = 512, 40
FEWEST_EXAMPLES_TO_SEE = 10_000
BASE_WIDTH, BASE_RATE = 768, 3e-5


def read(network: Any, tokens: Tensor) -> Any:
    """Run a network's own `forward` on padded rows."""
    ids = ((tokens & ID_BITS) - 1).masked_fill(tokens == 0, network.config.pad_token_id or 0)
    overflows_bfloat16 = network.config.model_type == "deberta"
    with torch.autocast(tokens.device.type, enabled=False) if overflows_bfloat16 else nullcontext():
        return network(input_ids=ids, attention_mask=tokens != 0)


def entity_places(tokens: np.ndarray, offsets: Ints) -> Ints:
    """Return where the subject's and the object's opening markers are, with a row for each text."""
    marked = [np.flatnonzero(tokens & bit) for bit in ROLE_BITS.values()]
    return np.stack([at[np.searchsorted(at, offsets[:-1])] for at in marked], axis=1)


class Transformer(Model):
    """This is the part of an encoder model that fine-tuning and pre-training share."""

    scores_in_bfloat16 = True

    def __init__(self, network: Any, tokenizer: Any, has_dropout: bool = False) -> None:
        super().__init__()
        self.network, self.tokenizer, self._has_dropout = network, tokenizer, has_dropout
        self.width = 2 * network.config.hidden_size
        # Narrower networks take a higher learning rate.
        rate = min(BASE_RATE * (BASE_WIDTH / network.config.hidden_size) ** 2, 1e-3)
        self.defaults = Defaults(batch_size=32, learning_rate=rate, weight_decay=0.01, epochs=3, warm_up=0.1, clip=1.0)
        self._bert = Bert(network.base_model) if Bert.can_run(network.config) else None
        self.is_packed = self._bert is not None
        if pooler := getattr(network, "pooler", None):
            pooler.requires_grad_(False)
        self.register_load_state_dict_post_hook(Transformer._forget_weights)

    def prepare(self, hardware: Hardware, examples: int = 0) -> None:
        super().prepare(hardware, examples)
        self._forget_weights()
        if self._bert:
            self._bert.is_quantised = hardware.is_quantised
            self._bert.expect(USUAL_TOKENS * examples, is_training=True)

    def _forget_weights(self, *_: Any) -> None:
        if self._bert:
            self._bert.forget_weights()

    def train(self, mode: bool = True) -> Transformer:
        super().train(mode)
        self._forget_weights()
        self.network.train(mode and self._has_dropout)
        if self.network.device.type == "cpu":  # on a CPU, the fused kernel's backward pass doubles the step time
            self.network.set_attn_implementation("eager")
        return self

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups = [
            {"params": [each for each in trained if each.dim() > 1], "weight_decay": self.defaults.weight_decay},
            {"params": [each for each in trained if each.dim() <= 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, rate, fused=True)

    def states_at(self, tokens: np.ndarray, offsets: Ints, places: Ints) -> Tensor:
        """Read the texts `tokens[offsets[i] : offsets[i + 1]]`, and return the last state at each of `places`.

        The texts may be of any number and in any order. The states are float32.
        """
        device, is_scoring = self.network.device, not (self.training or torch.is_grad_enabled())
        if not len(places):
            return torch.zeros(0, self.network.config.hidden_size, device=device, requires_grad=not is_scoring)
        text = np.searchsorted(offsets, places, "right") - 1
        lengths, wanted = np.diff(offsets), np.flatnonzero(np.bincount(text))
        at_once = TOKENS_AT_ONCE[device.type] if is_scoring or not self._bert else sys.maxsize
        found, asked = [], []
        for some in runs_by_length(lengths[wanted], at_once):
            own_tokens, own_offsets = take_texts(tokens, offsets, wanted[some])
            starts = np.full(len(lengths), -1)
            starts[wanted[some]] = own_offsets[:-1]
            asked.append(own := np.flatnonzero(starts[text] >= 0))
            own_places = places[own] - offsets[text[own]] + starts[text[own]]
            found.append(self._states(own_tokens, own_offsets, own_places, is_scoring))
        return torch.cat(found).index_select(0, moved(np.argsort(np.concatenate(asked)), device))

    def _states(self, tokens: np.ndarray, offsets: Ints, places: Ints, is_scoring: bool) -> Tensor:
        if self._bert:
            return self._bert((tokens & ID_BITS) - 1, offsets, places, is_scoring)
        rows, device = padded(tokens, offsets), self.network.device
        states = read(self.network.base_model, moved(rows, device)).last_hidden_state
        return states.flatten(0, 1).index_select(0, moved(np.flatnonzero(rows)[places], device)).float()

    def save_network(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def save_beside(self, folder: Path) -> None:
        self.save_network(folder / FOLDER)


class Encoder(Transformer):
    def __init__(
        self,
        source: str,
        classes: int,
        entities: str,
        pooling: str,
        most_tokens: int,
        masks: Sequence[str],
        has_dropout: bool = False,
    ) -> None:
        super().__init__(load_network(source), load_tokenizer(source), has_dropout)
        self.sizes = {
            "classes": classes,
            "entities": entities,
            "pooling": pooling,
            "most_tokens": most_tokens,
            "masks": masks,
        }
        self._subwords = Subwords(self.tokenizer.backend_tokenizer, entities, most_tokens, masks)
        self.output = nn.Linear(self.width // 2 if pooling == "first" else self.width, classes)

    @staticmethod
    def new(classes: int, examples: int, config: TrainConfig) -> Encoder:
        model = Encoder(
            config.encoder,
            classes,
            config.entities,
            config.pooling,
            config.most_tokens,
            config.masks,
            config.encoder_dropout,
        )
        model.network.get_input_embeddings().requires_grad_(config.tune_embeddings)
        # A second pass over many distant labels learns their noise.
        passes = np.clip(round(FEWEST_EXAMPLES_TO_SEE / examples), 3 if config.labeled else 1, 10)
        model.defaults = model.defaults._replace(epochs=int(passes), fewest_dev_rows=200, gpu_batch_size=GPU_BATCH_SIZE)
        return model

    def encode(self, pairs: pa.RecordBatch) -> pa.ListArray:
        return self._subwords(pairs)

    def logits(self, rows: Rows, which: Ints, dropout: Dropout | None = None) -> Tensor:
        tokens, offsets = take_texts(rows.tokens, rows.offsets, which)
        places = offsets[:-1] if self.sizes["pooling"] == "first" else entity_places(tokens, offsets).ravel()
        pooled = self.states_at(tokens, offsets, places).view(len(which), -1)
        with torch.autocast(pooled.device.type, enabled=False):
            return self.output(dropout(pooled, DROPOUT) if dropout else pooled)

    def own_weights(self) -> dict[str, Tensor]:
        return self.output.state_dict(prefix="output.")

    def calibrate(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Calibrate so that 0.5 maximises F1. For true probabilities that threshold is F1 / 2 (Lipton et al., 2014)."""
        scale, shift = platt(scores, labels)
        logits = scale * torch.from_numpy(scores).logit(1e-6) + shift
        best = f1(labels, logits.sigmoid().numpy() + np.linspace(-0.3, 0.4, 71)[:, None]).max()
        with torch.no_grad():
            self.output.weight.mul_(scale)
            self.output.bias.mul_(scale)[1] += shift - torch.tensor(best / 2).logit(0.05).item()
