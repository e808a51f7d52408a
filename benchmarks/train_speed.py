"""Train a pool of BiLSTMs on CrowdTruth with our loop and with a plain one, for the same number of epochs."""

import argparse
import multiprocessing
import os
import time
from functools import partial

import numpy as np
import torch

from msds_spark.config import TrainConfig
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import Backend
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import Dataset, Split
from msds_training.hardware import Hardware
from msds_training.metrics import pr_auc
from msds_training.models import BiLstm
from msds_training.models.base import Dropout
from msds_training.sources import labeled_pairs


def ours(data: Split, config: TrainConfig) -> float:
    return Trainer(config, data, Backend(), Hardware.choose(config)).fit(None).place.best_score


def plain(data: Split, config: TrainConfig) -> float:
    """Train the same module with a plain loop, in float32, on padded and shuffled batches."""
    torch.manual_seed(config.seed)
    rows, hardware, scores = data.sample(), Hardware.choose(config), []
    model = BiLstm.new([rows], 2, config).to(hardware.device)
    size, rate, decay, *_ = model.defaults
    optimizer = torch.optim.Adam(model.parameters(), rate, weight_decay=decay)
    for _ in range(config.epochs):
        for which in torch.randperm(len(rows.labels)).split(size):
            tokens, labels = torch.from_numpy(rows.padded(which.numpy())), torch.from_numpy(rows.labels)[which]
            logits = model(tokens.to(hardware.device), Dropout(torch.default_generator, len(which), slice(None)))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, labels.to(hardware.device)).backward()
            optimizer.step()
        scores.append(pr_auc(data.dev.labels, probabilities(model, data.dev, hardware)[:, 1]))
    return max(scores)


def member(loop, args: argparse.Namespace, seed: int) -> tuple[int, float]:
    pairs = labeled_pairs(open_lake(args.lake), args.labeled, "train", ["NA", "treats"])
    data = Split(Dataset(pairs.to_batches(), HeldOut([]), args.labeled), seed)
    config = TrainConfig(model="bilstm", epochs=args.epochs, patience=args.epochs, seed=seed)
    return data.size * args.epochs, loop(data, config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("--labeled", default="crowdtruth")
    parser.add_argument("--pool", type=int, default=4)
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()

    def spread(train, seeds):
        with multiprocessing.get_context("spawn").Pool(os.cpu_count(), torch.set_num_threads, [1]) as workers:
            return workers.map(train, seeds)

    rates = []
    for name, loop, each in ("plain", plain, map), ("ours, in turn", ours, map), ("ours, a core each", ours, spread):
        start = time.perf_counter()
        examples, scores = zip(*each(partial(member, loop, args), range(args.pool)), strict=True)
        rates.append(sum(examples) / (time.perf_counter() - start))
        print(f"{name:18}{rates[-1]:7,.0f} examples/s  {rates[-1] / rates[0]:.2f}x  PR-AUC {np.mean(scores):.3f}")


if __name__ == "__main__":
    main()
