"""The optional libraries for training."""

from importlib.util import find_spec

from msds_spark.errors import UserError


def can_train() -> bool:
    return all(map(find_spec, ("torch", "safetensors", "tensorboardX", "matplotlib", "transformers")))


def require_training() -> None:
    if not can_train():
        raise UserError(
            "this command needs the training extra: pip install 'msds-spark[train]', or '.[train]' in a checkout"
        )
