"""The document-level classifier, which weighs all that an abstract says of two concepts."""

import numpy as np
import torch
from torch import Tensor, nn

FEATURES, WIDTH = 70, 128
STEPS, ROWS_IN_A_STEP = 1500, 512


class Judge(nn.Module):
    mean: Tensor
    spread: Tensor
    decision: Tensor
    """This holds the trust and the threshold for `choose_claims`."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        self.register_buffer("decision", torch.zeros(2))
        self.layers = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(FEATURES, WIDTH), nn.GELU(), nn.Dropout(0.3), nn.Linear(WIDTH, classes)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers((features - self.mean) / self.spread)

    def fit(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        inputs, likelihoods, chances = map(torch.from_numpy, (features, labels, weights))
        self.mean, self.spread = inputs.mean(0), inputs.std(0) + 0.1
        optimizer = torch.optim.AdamW(self.parameters(), 3e-3, weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
        self.requires_grad_().train()
        for rows in torch.multinomial(chances, STEPS * ROWS_IN_A_STEP, replacement=True).view(STEPS, -1):
            optimizer.zero_grad()
            losses(self(inputs[rows]), likelihoods[rows]).mean().backward()
            optimizer.step()
            schedule.step()
        self.eval()


def from_format_1(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Format 1 had 24 more features, which added nothing, and lacked the last one."""
    kept = [*range(38), *range(50, 62), *range(74, 93)]
    fills = {"judge.mean": 0.0, "judge.spread": 1.0, "judge.layers.1.weight": 0.0}
    return weights | {name: nn.functional.pad(weights[name][..., kept], (0, 1), value=fills[name]) for name in fills}


def losses(logits: Tensor, likelihoods: Tensor) -> Tensor:
    """Return the negative log-likelihood of labels that may leave several classes open. See `LABELLED`."""
    return -(logits.log_softmax(1) + likelihoods.clamp(min=1e-20).log()).logsumexp(1)
