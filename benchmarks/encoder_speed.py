"""Fine-tune and use one encoder on CrowdTruth with our loop, and with Hugging Face's Trainer and pipeline."""

import argparse
import tempfile
import time

import numpy as np
import pyarrow as pa
import torch
import transformers

from msds_spark.config import TrainConfig
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import Backend
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import Dataset, Split
from msds_training.encoding import OBJECT, SPANS, SUBJECT, Rows, bind
from msds_training.hardware import Hardware
from msds_training.metrics import pr_auc
from msds_training.models import encoding_for
from msds_training.sources import labeled_pairs


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def ours(config, train, test):
    hardware, encoding = Hardware.choose(config), encoding_for(config)

    def fit():
        # A few of the training rows stand in for a development set, so that both sides train on the same rows.
        whole, dev = (Dataset([rows], HeldOut([]), "CrowdTruth", encoding) for rows in (train, train[:64]))
        return Trainer(config, Split(whole, config.seed, dev), Backend(), hardware).fit(None).model

    model, training = timed(fit)
    scores, predicting = timed(lambda: probabilities(model, Rows.of(encoding(test)), hardware)[:, 1])
    return training, predicting, scores


def theirs(config, train, test):
    """Train with Trainer's defaults and dynamic padding, and predict at the pipeline's fastest batch size."""

    def texts(pairs):
        bound = map(bind, *(pairs[name].to_pylist() for name in ("sentence", *SPANS)))
        return [text.replace(SUBJECT, "@drug$").replace(OBJECT, "#disease$") for text in bound]

    def fit():
        model = transformers.AutoModelForSequenceClassification.from_pretrained(config.encoder)
        labelled = zip(texts(train), train["label"].to_pylist(), strict=True)
        rows = [{**tokenizer(text, truncation=True, max_length=128), "label": label} for text, label in labelled]
        with tempfile.TemporaryDirectory() as folder:
            arguments = transformers.TrainingArguments(folder, save_strategy="no", disable_tqdm=True)
            transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer).train()
        return model

    tokenizer = transformers.AutoTokenizer.from_pretrained(config.encoder)
    model, training = timed(fit)
    classify = transformers.pipeline("text-classification", model.eval(), tokenizer=tokenizer, device=model.device)
    tries = [
        timed(lambda size=size: classify(texts(test), batch_size=size, truncation=True, max_length=128))
        for size in (8, 32, 128)
    ]
    found, predicting = min(tries, key=lambda result: result[1])
    return (
        training,
        predicting,
        np.array([one["score"] if one["label"] == "LABEL_1" else 1 - one["score"] for one in found]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--labeled", default="crowdtruth")
    args = parser.parse_args()
    pairs = labeled_pairs(open_lake(args.lake), args.labeled, "train", ["NA", "treats"]).combine_chunks()
    is_test = np.random.default_rng(0).random(len(pairs)) < 0.3
    train, test = (pairs.filter(pa.array(which)).to_batches()[0] for which in (~is_test, is_test))
    config = TrainConfig(model="encoder", encoder=args.encoder, epochs=3)

    rates = []
    for name, side in ("Hugging Face", theirs), ("ours", ours):
        training, predicting, scores = side(config, train, test)
        rates.append(np.array([3 * len(train) / training, len(test) / predicting]))
        quality = pr_auc(test["label"].to_numpy(), scores)
        print(f"{name:13} training {rates[-1][0]:6,.0f}/s  prediction {rates[-1][1]:6,.0f}/s  PR-AUC {quality:.3f}")
    print(f"ratios        {np.round(rates[1] / rates[0], 2)}, on {torch.get_num_threads()} threads")


if __name__ == "__main__":
    main()
