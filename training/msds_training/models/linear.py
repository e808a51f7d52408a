"""A linear layer in three forms: plain, and two that are faster for scoring on a CPU."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

Linear = Callable[..., Tensor]
MOST_INT8 = 127


class Plain(NamedTuple):
    weight: Tensor
    bias: Tensor
    dtype: torch.dtype

    def __call__(self, values: Tensor, then_gelu: bool = False) -> Tensor:
        found = F.linear(values.to(self.dtype), self.weight.to(self.dtype), self.bias.to(self.dtype))
        return F.gelu(found) if then_gelu else found


def cast_once(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Plain:
    return Plain(weight.to(dtype), bias.to(dtype), dtype)


class Reordered:
    """The weights are in bfloat16, laid out once as oneDNN reads them."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self._weight, self._bias = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 1024), bias.to(dtype)

    def __call__(self, values: Tensor, then_gelu: bool = False) -> Tensor:
        after: tuple = ("gelu", [], "none") if then_gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(values.to(self._bias.dtype), self._weight, self._bias, *after)


class Quantised:
    """Weights and inputs are 8-bit. Each token has its own scale, so its result does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        # Without VNNI, a CPU adds each two products in 16 bits, which full-range weights would overflow.
        most = MOST_INT8 if torch.cpu._is_vnni_supported() else MOST_INT8 // 2
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / most
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)
        self._zeros, self._bias = torch.zeros(len(weight), dtype=torch.int64), bias.to(dtype)

    def __call__(self, values: Tensor, then_gelu: bool = False) -> Tensor:
        values = values.float()
        step = values.abs().amax(1, keepdim=True).clamp_(min=1e-12) / MOST_INT8
        # oneDNN is fast only on unsigned inputs, and torch only in making signed ones.
        whole = (values * (1 / step)).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        found = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, self._weight, self._scales, self._zeros, None, 1.0, 0, self._bias.dtype, "none", [], ""
        )
        torch.addcmul(self._bias, found, step.to(found.dtype), out=found)
        return F.gelu(found) if then_gelu else found
