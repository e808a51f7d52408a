"""Loading a Hugging Face encoder, by its name or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any
from zlib import crc32

import torch
import transformers

from msds_spark.errors import UserError

FOLDER = "encoder"


def load_tokenizer(name: str) -> Any:
    with _loading(name) as (source, config):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, config=config, trust_remote_code=False)
    # If the files are missing, transformers silently makes a tokenizer with an empty vocabulary.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"{name}: this encoder has no tokeniser that can be used; it needs tokenizer.json or vocab.txt")
    return tokenizer


def load_network(name: str, kind: Any = transformers.AutoModel) -> Any:
    with _loading(name) as (source, config):
        network, found = kind.from_pretrained(
            source, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    if config.is_encoder_decoder:
        raise UserError(f"{name}: this is not an encoder alone; choose one like BERT")
    body = {id(weight) for key, weight in network.base_model.named_parameters() if not key.startswith("pooler")}
    if lost := [
        key for key, weight in network.named_parameters() if key in found["missing_keys"] and id(weight) in body
    ]:
        raise UserError(f"{name}: this encoder's file lacks {len(lost)} of its weights, such as {lost[0]}")
    return network


def weights_checksum(name: str) -> int:
    """Return a checksum of the weights in an encoder's folder, or 0 for an encoder that is named on the Hub."""
    paths = sorted(path for path in Path(_source(name)).glob("*model*") if path.suffix in (".safetensors", ".bin"))
    return reduce(lambda checksum, path: crc32(path.read_bytes(), checksum), paths, 0)


def _source(name: str) -> str:
    """Return where to load the encoder from. A model that `msds` has trained keeps it in a subfolder."""
    return str(Path(name, FOLDER)) if Path(name, FOLDER, "config.json").is_file() else name


@contextmanager
def _loading(name: str) -> Iterator[tuple[str, Any]]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        settings, _ = transformers.PretrainedConfig.get_config_dict(source := _source(name))
        # Early BERTs do not give their model type in their config.
        kind: Any = transformers.BertConfig if settings and "model_type" not in settings else transformers.AutoConfig
        yield source, kind.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # transformers passes on the errors of several libraries
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{name}: this encoder cannot be loaded; name another with --encoder ({cause})") from None
