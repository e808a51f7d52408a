"""A model's folder: safetensors and JSON, so that nothing in it is ever unpickled."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from msds_spark.errors import UserError
from msds_spark.sources.files import replacing
from msds_training.joint.judge import from_format_1
from msds_training.models import stored_model
from msds_training.models.base import Model

FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def on_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copy tensors so that safetensors will take them: it refuses tied weights."""
    return {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}


def save_model(folder: Path, model: Model, description: dict[str, Any]) -> None:
    """Save a model. The description is written last, so a folder that has one is complete."""
    write_whole(folder / WEIGHTS, safetensors.torch.save(on_cpu(model.own_weights())))
    model.save_beside(folder)
    write_description(folder / DESCRIPTION, {"sizes": model.sizes, **description})


def write_description(path: Path, description: dict[str, Any]) -> None:
    write_whole(path, f"{json.dumps({'format': FORMAT_VERSION, **description}, indent=2)}\n".encode())


def model_files(folder: Path) -> dict[str, bytes]:
    paths = [folder / DESCRIPTION, folder / WEIGHTS, *sorted(folder.glob("encoder/*.*"))]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def load_model(folder: Path) -> tuple[Model, dict[str, Any]]:
    if not (folder / DESCRIPTION).is_file():
        raise UserError(f"{folder}: there is no finished model here; `msds train --out` makes or resumes one")
    try:
        description = json.loads((folder / DESCRIPTION).read_text())
        if description["format"] not in (1, FORMAT_VERSION):
            raise UserError(
                f"{folder}: this model has format {description['format']}, not {FORMAT_VERSION}; upgrade msds-spark"
            )
        kind = description["model"]
        model = _stored_joint(folder) if kind == "joint" else stored_model(kind, folder, description["sizes"])
        weights = safetensors.torch.load_file(folder / WEIGHTS)
        if (kind, description["format"]) == ("joint", 1):
            weights = from_format_1(weights)
        model.load_state_dict(model.state_dict() | {name: weights[name] for name in model.own_weights()})
    except (ValueError, KeyError, TypeError, OSError, RuntimeError, SafetensorError) as error:
        raise UserError(f"{folder}: this model is damaged: {' '.join(str(error).split())[:200]}") from None
    return model, description


def _stored_joint(folder: Path) -> Model:
    from msds_training.joint.model import Joint
    from msds_training.models.hub import FOLDER

    return Joint(str((folder / FOLDER).resolve(strict=True)))
