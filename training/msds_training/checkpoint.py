"""Saving and restoring the state from which a training run resumes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from msds_spark.sources.files import replacing
from msds_training.models.base import Model
from msds_training.storage import on_cpu


@dataclass
class Place:
    epoch: int = 0
    batch: int = 0
    step: int = 0
    best_epoch: int = -1
    best_score: float = -1.0
    examples: int = 0
    batch_size: int = 0
    """A run keeps the batch size that it began with, even if it resumes on other hardware."""


@dataclass
class State:
    model: Model
    optimizer: torch.optim.Optimizer
    place: Place = field(default_factory=Place)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        groups = {"model": self.model.state_dict(), "best": self.best_weights, **self.optimizer.state_dict()["state"]}
        tensors = {f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()}
        place = torch.tensor(list(json.dumps(asdict(self.place)).encode()), dtype=torch.uint8)
        with replacing(path) as partial:
            safetensors.torch.save_file(on_cpu(tensors | {"place/json": place}), partial)

    def restore(self, saved: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in saved.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        self.model.load_state_dict(groups.pop("model"))
        self.best_weights = groups.pop("best", {})
        self.place = Place(**json.loads(bytes(groups.pop("place")["json"].tolist())))
        self.optimizer.load_state_dict(
            self.optimizer.state_dict() | {"state": {int(at): named for at, named in groups.items()}}
        )
