"""Running the weights of a Hugging Face BERT or RoBERTa on packed texts."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from msds_spark.arrays import Ints
from msds_training.models.graphs import Graphs, Stage
from msds_training.models.linear import Linear, Plain, Quantised, Reordered, cast_once
from msds_training.models.packing import Pack

ROBERTAS = ("roberta", "xlm-roberta", "camembert")
PARTS = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)
WEIGHTS_PER_LAYER, LAYERS_PER_STAGE = 2 * len(PARTS), 4
OPERATIONS_WORTH_COMPILING = 10**16


class Layer(NamedTuple):
    project: Linear
    mix: Linear
    first_norm: tuple[Tensor, ...]
    widen: Linear
    narrow: Linear
    last_norm: tuple[Tensor, ...]

    @staticmethod
    def of(weights: Sequence[Tensor], linear: Callable[[Tensor, Tensor], Linear]) -> Layer:
        """Build a layer from the weight and the bias of each of `PARTS`."""
        project = linear(torch.cat(tuple(weights[0:6:2])), torch.cat(tuple(weights[1:6:2])))
        mix, first_norm, widen, narrow, last_norm = zip(weights[6::2], weights[7::2], strict=True)
        return Layer(project, linear(*mix), first_norm, linear(*widen), linear(*narrow), last_norm)


def _after_attention(
    layer: Layer, states: Tensor, attended: Tensor, epsilon: float, dropout: float
) -> tuple[Tensor, Tensor]:
    """Finish a layer. Return its states, and a copy in the precision that the next layer multiplies in."""

    def added(states: Tensor, change: Tensor, norm: tuple[Tensor, ...]) -> Tensor:
        weight, bias = norm[0].to(states.dtype), norm[1].to(states.dtype)
        return F.layer_norm(states + F.dropout(change, dropout).to(states.dtype), weight.shape, weight, bias, epsilon)

    states = added(states, layer.mix(attended), layer.first_norm)
    states = added(states, layer.narrow(layer.widen(states, then_gelu=True)), layer.last_norm)
    return states, states.to(attended.dtype)


@cache
def _compiled() -> Callable[..., tuple[Tensor, Tensor]]:
    return torch.compile(_after_attention)


class Bert:
    """This does what the network's `forward` does, with no padding, and the last layer only where it is read."""

    def __init__(self, network: Any) -> None:
        self._embeddings, self._config = network.embeddings, network.config
        parts = [layer.get_submodule(name) for layer in network.encoder.layer for name in PARTS]
        self._weights = [weight for part in parts for weight in (part.weight, part.bias)]
        self._first_position = self._config.pad_token_id + 1 if self._config.model_type in ROBERTAS else 0
        self.is_quantised = self.is_compiled = False
        self._size, self._operations = sum(weight.numel() for weight in self._weights), 0
        self._for_scoring: dict[torch.dtype, list[Layer]] = {}
        self._graphs: dict[tuple, Graphs] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_for_scoring": {}, "_graphs": {}}

    @staticmethod
    def can_run(config: Any) -> bool:
        is_plain = getattr(config, "position_embedding_type", None) in (None, "absolute")
        is_known = config.model_type in ("bert", *ROBERTAS)
        return is_known and is_plain and config.hidden_act == "gelu" and not config.is_decoder

    def expect(self, tokens: int, is_training: bool) -> None:
        """Count work that is to come. On a GPU, compile once there is enough of it to repay the wait."""
        before = self._operations
        self._operations += (6 if is_training else 2) * self._size * tokens
        self.is_compiled |= self._weights[0].is_cuda and before < OPERATIONS_WORTH_COMPILING <= self._operations

    def forget_weights(self) -> None:
        """Drop the copies of the weights that were made for scoring."""
        self._for_scoring.clear()

    def __call__(self, ids: np.ndarray, offsets: Ints, places: Ints, is_scoring: bool) -> Tensor:
        """Return the last states at the places. On a CPU, the texts should be in order of length."""
        device = self._weights[0].device
        dtype = torch.bfloat16 if torch.is_autocast_enabled(device.type) else torch.float32
        if is_scoring and device.type == "cuda" and dtype == torch.bfloat16:
            dtype = torch.float16  # it is as fast, has three more bits, and a BERT's states are in its range
        has_flash = dtype != torch.float32 and self._has_flash(device)
        pack = Pack(ids, offsets, places, device, has_flash)
        with torch.autocast(device.type, enabled=False):
            states = self._embedded(pack)
            if is_scoring:
                self.expect(len(ids), is_training=False)
                states = states.to(dtype) if dtype == torch.float16 else states
                states = self._through(self._scoring_layers(dtype), pack, states, is_last=True)
            else:
                states = self._trained(pack, states, dtype, has_flash)
        return states[: len(places)].float()

    def _has_flash(self, device: torch.device) -> bool:
        size = self._config.hidden_size // self._config.num_attention_heads
        return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0) and size % 8 == 0

    def _dropout(self, name: str) -> float:
        return getattr(self._config, f"{name}_dropout_prob") if self._embeddings.training else 0.0

    def _embedded(self, pack: Pack) -> Tensor:
        own = self._embeddings
        placed = own.position_embeddings.weight[self._first_position :] + own.token_type_embeddings.weight[0]
        states = own.LayerNorm(own.word_embeddings(pack.ids) + F.embedding(pack.positions, placed))
        return F.dropout(states, self._dropout("hidden"))

    def _scoring_layers(self, dtype: torch.dtype) -> list[Layer]:
        if dtype not in self._for_scoring:
            can_reorder = self._weights[0].is_cpu and dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported()
            kind = Quantised if self.is_quantised else Reordered if can_reorder else cast_once
            self._for_scoring[dtype] = _layers([one.detach() for one in self._weights], kind, dtype)
        return self._for_scoring[dtype]

    def _trained(self, pack: Pack, states: Tensor, dtype: torch.dtype, has_flash: bool) -> Tensor:
        def run(is_last: bool, pack: Pack, states: Tensor, *weights: Tensor) -> Tensor:
            return self._through(_layers(weights, Plain, dtype), pack, states, is_last)

        count, size = len(self._weights), WEIGHTS_PER_LAYER * LAYERS_PER_STAGE
        stages = [
            Stage(partial(run, at + size >= count), self._weights[at : at + size]) for at in range(0, count, size)
        ]
        if has_flash and states.requires_grad:
            # A graph holds what it was captured with.
            key = self._weights[0].data_ptr(), self._embeddings.training, self.is_compiled
            self._graphs = {key: self._graphs.get(key) or Graphs()}
            if (found := self._graphs[key].run(stages, pack, states)) is not None:
                return found
        for stage in stages:
            states = stage.run(pack, states, *stage.weights)
        return states

    def _through(self, layers: Sequence[Layer], pack: Pack, states: Tensor, is_last: bool) -> Tensor:
        inputs, heads = states, self._config.num_attention_heads
        for layer in layers:
            attended = pack.attend(layer.project(inputs).unflatten(1, (3, heads, -1)), self._dropout("attention_probs"))
            if is_last and layer is layers[-1]:
                states, attended = states.index_select(0, pack.places), attended.index_select(0, pack.places)
            states, inputs = self._finished(layer, states, attended, is_large=len(states) == pack.shape.tokens)
        return states

    def _finished(self, layer: Layer, states: Tensor, attended: Tensor, is_large: bool) -> tuple[Tensor, Tensor]:
        arguments = layer, states, attended, self._config.layer_norm_eps, self._dropout("hidden")
        if self.is_compiled and is_large:
            for tensor in states, attended:
                torch._dynamo.maybe_mark_dynamic(tensor, 0)
            try:
                return _compiled()(*arguments)
            except torch._dynamo.exc.TorchDynamoException as error:  # Triton needs a C compiler, for one
                warnings.warn(f"torch.compile failed, so this will be slower: {type(error).__name__}", stacklevel=1)
                self.is_compiled = False
        return _after_attention(*arguments)


def _layers(weights: Sequence[Tensor], kind: Any, dtype: torch.dtype) -> list[Layer]:
    linear = partial(kind, dtype=dtype)
    return [Layer.of(weights[at : at + WEIGHTS_PER_LAYER], linear) for at in range(0, len(weights), WEIGHTS_PER_LAYER)]
