"""The models by name. transformers takes seconds to import, so only an encoder imports it."""

from pathlib import Path
from typing import Any

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_training.dataset import Split
from msds_training.encoding import Encoding, encode
from msds_training.models.base import Model
from msds_training.models.bilstm import BiLstm
from msds_training.models.logistic import Logistic


def encoding_for(config: TrainConfig, blanking: float = 0.0) -> Encoding:
    if config.model != "encoder":
        return encode
    from msds_training.models.hub import load_tokenizer
    from msds_training.subwords import Subwords

    return Subwords(
        load_tokenizer(config.encoder).backend_tokenizer, config.entities, config.most_tokens, config.masks, blanking
    )


def new_model(data: Split, config: TrainConfig) -> Model:
    if config.model == "encoder":
        from msds_training.models.encoder import Encoder

        return Encoder.new(data.classes, data.size, config)
    if config.model == "bilstm":
        return BiLstm.new(data.windows(), data.classes, config)
    if data.classes > 2:
        raise UserError("logistic regression learns one relation; name it with --relation, or choose another --model")
    return Logistic.new(data.windows(), data.size)


def stored_model(kind: str, folder: Path, sizes: dict[str, Any]) -> Model:
    """Build a model of the stored kind and size, into which its `own_weights` can then be loaded."""
    if kind == "encoder":
        from msds_training.models.encoder import Encoder
        from msds_training.models.hub import FOLDER

        return Encoder(str((folder / FOLDER).resolve(strict=True)), **sizes)
    return {"logistic": Logistic, "bilstm": BiLstm}[kind](**sizes)
