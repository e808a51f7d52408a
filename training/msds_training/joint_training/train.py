"""`msds train --relation all --model encoder`: from a lake to the joint model's folder."""

from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import torch

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import choose_recipe
from msds_spark.supervise.recipe import EVERY_RELATION
from msds_spark.tables import EXAMPLES, LABELED_DOCUMENTS
from msds_training.backends import Backend
from msds_training.hardware import Hardware
from msds_training.joint.features import claim_features
from msds_training.joint.model import Joint
from msds_training.joint.sentences import CLASSES, NONE
from msds_training.joint_training.corpus import Corpus, Part
from msds_training.joint_training.invented import from_templates
from msds_training.joint_training.objective import SentenceObjective
from msds_training.loop import CHECKPOINT, Loop
from msds_training.metrics import all_metrics, pr_curve
from msds_training.runs import claimed, identity
from msds_training.storage import DESCRIPTION, save_model

INVENTED_SHARE, FEWEST_INVENTED, MOST_INVENTED = 0.7, 1000, 100_000
MOST_PARTS_TO_JUDGE = 10
HUMAN_REPEATS, HUMAN_SHARE = 2, 2 / 3
"""People's labels are seen this many times in an epoch, and are this share of what the document classifier sees."""
MOST_HUMAN_WEIGHT = 50.0
"""A claim that people labelled counts for at most this many others, so that a few abstracts cannot take over."""
DISTANT_DECISION, HUMAN_DECISION = (0.6, 0.35), (0.9, 0.3)
"""Each is a trust in the document classifier and a threshold, chosen on development data."""
OTHER_SETTINGS = ("noise_correction", "vectors", "entities", "masks", "pooling", "most_tokens", "labels")


def train(config: Config, out: Path, backend: Backend) -> str:
    """Train the encoder on sentences, and then the document classifier on what the encoder says of them."""
    _refuse_other_settings(config)
    settings, lake = config.train, open_lake(config.lake)
    hardware, recipe = Hardware.choose(settings, backend.gpu), choose_recipe(lake, config.recipe, EVERY_RELATION)
    torch.manual_seed(settings.seed)
    model, corpus = Joint.new(settings), Corpus(lake, config)
    human, (distant, dev) = corpus.by_people(), corpus.by_indexing()
    real = [*(part.sentences for part in distant + human * HUMAN_REPEATS), *corpus.by_wording()]
    invented = int(np.clip(INVENTED_SHARE * sum(map(len, real)), FEWEST_INVENTED, MOST_INVENTED))
    sentences = pa.concat_tables([*real, from_templates(invented, settings.seed)])
    tokens = pa.concat_arrays([model.tokenise(batch["text"].to_pylist()) for batch in sentences.to_batches(8192)])
    pairs = sentences["pairs"].combine_chunks()

    checksum = crc32(pairs.values.field("relation").values.to_numpy(), crc32(tokens.values.to_numpy()))
    with claimed(out, identity(settings, EVERY_RELATION, len(tokens), checksum, lake.root, backend), backend):
        if backend.broadcast((out / DESCRIPTION).exists()):
            return f"{out} already holds this model"
        Loop(
            settings, SentenceObjective(model, tokens, pairs, settings.seed, backend, hardware), backend, hardware
        ).fit(out)
        parts = [*dev, *human, *distant[:MOST_PARTS_TO_JUDGE]]
        with hardware.autocast():
            own = [claim_features(part.documents, model.read(part.documents)) for part in parts[backend.share]]
        gathered = backend.gather(own)
        features = [gathered[at % backend.size][at // backend.size] for at in range(len(parts))]
        if backend.rank:
            return ""
        _fit_judge(model.cpu(), parts[len(dev) :], features[len(dev) :], len(human), settings.seed)
        provenance = {
            "source": f"{lake.root}/examples",
            "recipe": recipe,
            "lake": lake.root,
            "labeled": settings.labeled,
        }
        description = {
            "model": "joint",
            "relation": EVERY_RELATION,
            "classes": CLASSES,
            "trained_on": provenance | {"table_versions": lake.versions([EXAMPLES, LABELED_DOCUMENTS])},
            **_assessed(model, dev, features),
        }
        save_model(out, model, description)
        (out / CHECKPOINT).unlink()
    return (
        f"Trained on {len(tokens) - invented:,} real sentences and {invented:,} invented ones; "
        f"{corpus.held_out_count:,} abstracts in evaluation sets were left out.\n"
        + (f"Development PR-AUC {description['dev_pr_auc']:.3f}, against MeSH indexing.\n" if dev else "")
        + f"The model is in {out}"
    )


def _refuse_other_settings(config: Config) -> None:
    unused = [name for name in OTHER_SETTINGS if name in config.train.model_fields_set]
    if unused := unused + ["ratio"] * bool(config.export.ratio):
        raise UserError(f"--{unused[0].replace('_', '-')} is for a model of one relation, not for --relation all")


def _fit_judge(model: Joint, parts: list[Part], features: list[np.ndarray], human: int, seed: int) -> None:
    """The first `human` of the parts were labelled by people."""
    sizes = sum(map(len, features[:human])), sum(map(len, features[human:]))
    weight = min(MOST_HUMAN_WEIGHT, HUMAN_SHARE / (1 - HUMAN_SHARE) * sizes[1] / max(1, sizes[0]))
    weights, has_enough = np.repeat([weight, 1.0], sizes), human and weight < MOST_HUMAN_WEIGHT
    torch.manual_seed(seed)
    model.judge.decision = torch.tensor(HUMAN_DECISION if has_enough else DISTANT_DECISION)
    model.judge.fit(np.concatenate(features), np.concatenate([part.claim_labels for part in parts]), weights)


def _assessed(model: Joint, dev: list[Part], features: list[np.ndarray]) -> dict:
    """Score the document classifier on the held-out claims whose indexing leaves no doubt."""
    if not dev:
        return {"dev_pr_auc": 0.0, "dev_curve": []}
    likelihoods = np.concatenate([part.claim_labels for part in dev])
    kinds = np.concatenate([part.documents.kind[part.documents.claims.subject] for part in dev])
    is_sure = (likelihoods[:, NONE] == 0) | (likelihoods.sum(1) == 1)
    labels, scores = likelihoods.argmax(1)[is_sure], model.judged(np.concatenate(features[: len(dev)]), kinds)[is_sure]
    return {"dev_pr_auc": all_metrics(labels, scores)["pr_auc"], "dev_curve": pr_curve(labels, scores)}
