"""The losses of CP (Peng et al., 2020) and CIL (Chen et al., 2021), over a whole batch."""

import torch
from torch import Tensor
from torch.nn import functional as F

TEMPERATURE = 0.05
# Unlike minus infinity, this leaves finite gradients where a row has no negatives.
NEVER = -1e4


def similarities(left: Tensor, right: Tensor) -> Tensor:
    return F.normalize(left, dim=-1) @ F.normalize(right, dim=-1).T / TEMPERATURE


def relation_contrast(vectors: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Contrast each two rows of one relation with the rows of other relations. Class 0 gives only negatives."""
    similar = similarities(vectors, vectors)
    same = labels[:, None] == labels
    negatives = similar.masked_fill(same, NEVER).logsumexp(1, keepdim=True)
    counted = (same & (labels > 0)).fill_diagonal_(False) * torch.outer(weights, weights)
    return _weighted_mean(F.softplus(negatives - similar), counted)


def attend(vectors: Tensor, queries: Tensor) -> Tensor:
    """Pool each bag's sentences by attention, from the shape (bag, sentence, width) to (bag, width)."""
    attention = (vectors * queries[:, None]).sum(2).softmax(1)
    return (attention[..., None] * vectors).sum(1)


def instance_contrast(vectors: Tensor, augmented: Tensor, bags: Tensor, weights: Tensor) -> Tensor:
    """Pull each sentence towards its augmented copy, and away from the other bags."""
    positive = F.cosine_similarity(vectors, augmented, dim=2) / TEMPERATURE
    own = torch.eye(len(bags), dtype=torch.bool, device=bags.device)[:, None]
    negatives = similarities(vectors, bags).masked_fill(own, NEVER).logsumexp(2)
    return _weighted_mean(F.softplus(negatives - positive), weights)


def bag_classification(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return _weighted_mean(F.cross_entropy(logits, labels, reduction="none"), weights.mean(1))


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-12)
