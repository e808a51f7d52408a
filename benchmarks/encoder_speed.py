"""Fine-tune and score with one encoder, by our loop and by an expert's Hugging Face set-up. Tokenising is included."""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
import transformers
from hugging_face import Peer

from msds_spark.arrays import hashes, is_drawn, slices_of
from msds_spark.config import TrainConfig
from msds_spark.supervise.held_out import HeldOut
from msds_training.backends import Backend
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import PAIR_COLUMNS, Dataset, Split
from msds_training.encoding import Rows
from msds_training.hardware import Hardware
from msds_training.loop import Loop
from msds_training.metrics import pr_auc
from msds_training.models import encoding_for
from msds_training.models.encoder import Encoder
from msds_training.predictor import Predictor
from msds_training.storage import save_model

LONG_RUN = 10**9
TRAINING_BATCHES = {"cpu": (32, 128), "cuda": (32, 512, 1024)}
SCORING_BATCHES = {"cpu": (16, 32, 128), "cuda": (256, 1024, 4096)}


def read_pairs(path):
    return pq.read_table(path, columns=PAIR_COLUMNS).combine_chunks().to_batches()[0]


def drawn(pairs, count):
    """Draw this many rows, with repeats only if there are too few."""
    return pairs.take(np.resize(np.random.default_rng(0).permutation(len(pairs)), count))


def seconds(work):
    start = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def matrix_rate(hardware):
    """Measure the operations a second of a large product of random matrices."""
    size, dtype = 8192 if hardware.device.type == "cuda" else 2048, torch.bfloat16 if hardware.is_mixed else None
    left, right = torch.randn(2, size, size, dtype=dtype, device=hardware.device)
    return 5 * 2 * size**3 / statistics.median(seconds(lambda: [left @ right for _ in range(5)]) for _ in range(5))


def operations_per_pair(model, pairs):
    """Count the operations of the linear layers that we compute: none on padding, and few in the last layer."""
    config, tokens = model.network.config, len(model.encode(pairs).values) / len(pairs)
    project, rest = 3 * config.hidden_size**2, config.hidden_size * (config.hidden_size + 2 * config.intermediate_size)
    return 2 * (tokens * (config.num_hidden_layers * (project + rest) - rest) + 2 * rest)


class GivenModel(Trainer):
    def new_model(self):
        self._pads = not self.model.is_packed
        return self.model


def fit(model, pairs, config, hardware):
    # A few of the training rows stand in for a development set, so that both sides train on the same rows.
    encoding = encoding_for(config)
    whole, dev = (Dataset(slices_of(rows, 8192), HeldOut([]), "pairs", encoding) for rows in (pairs, drawn(pairs, 32)))
    trainer = GivenModel(config, Split(whole, config.seed, dev), Backend(), hardware)
    trainer.model = model
    Loop(config, trainer, Backend(), hardware).fit(None)


def compare(title, sides, pairs, rounds, operations, ceiling):
    """Warm each side up, run them in turn, and print each one's median rate beside the best lean peer's."""
    first = {name: seconds(partial(work, pairs[:count])) for name, (work, count) in sides.items()}
    times = [
        {name: seconds(partial(work, pairs[:count])) for name, (work, count) in sides.items()} for _ in range(rounds)
    ]
    rates = {name: [count / one[name] for one in times] for name, (_, count) in sides.items()}
    peer = max(statistics.median(own) for name, own in rates.items() if name.startswith("peer,"))
    for name, own in rates.items():
        rate = statistics.median(own)
        print(
            f"{title:9}{name:32}{rate:9,.0f}/s ({min(own):,.0f}-{max(own):,.0f}) {rate / peer:5.2f}x "
            f"{rate * operations / ceiling:4.0%} of the matrix rate; the first run took {first[name]:.1f} s",
            flush=True,
        )


def time_training(config, hardware, pairs, count, rounds, ceiling):
    model, sides = Encoder.new(2, count, config), {}
    model.prepare(hardware, LONG_RUN)
    lean, plain = (Peer(config.encoder, hardware, is_lean) for is_lean in (True, False))
    for size in TRAINING_BATCHES[hardware.device.type]:
        rows = min(count, 100 * size)
        sides[f"peer, batch {size}"] = partial(lean.fit, batch_size=size, rate=1e-5), rows
        sides[f"peer with dropout, batch {size}"] = partial(plain.fit, batch_size=size, rate=1e-5), rows
        settings = config.changed(batch_size=size, learning_rate=1e-5)
        sides[f"ours, batch {size}"] = partial(fit, model, config=settings, hardware=hardware), rows
    compare("training", sides, drawn(pairs, count), rounds, 3 * operations_per_pair(model, pairs), ceiling)


def time_scoring(config, hardware, pairs, count, rounds, ceiling):
    peer, model = Peer(config.encoder, hardware), Encoder.new(2, count, config)
    sides = {
        f"peer, batch {size}": (partial(peer.scores, batch_size=size), count)
        for size in SCORING_BATCHES[hardware.device.type]
    }
    with tempfile.TemporaryDirectory() as folder:
        save_model(Path(folder), model, {"model": "encoder", "relation": "treats"})
        for name, own in kinds_of_scoring(hardware).items():
            predictor = Predictor(folder, own)
            predictor.model.prepare(own, LONG_RUN)
            sides[name] = predictor.probabilities, count
    compare("scoring", sides, drawn(pairs, count), rounds, operations_per_pair(model, pairs), ceiling)


def kinds_of_scoring(hardware):
    can_quantise = hardware.device.type == "cpu"
    return {"ours": hardware._replace(is_quantised=False)} | (
        {"ours, int8": hardware._replace(is_quantised=True)} if can_quantise else {}
    )


def compare_quality(config, hardware, pairs, seeds):
    """Train for one epoch on four fifths of the documents, and print the PR-AUC on the rest."""
    is_test = is_drawn(hashes(pairs["doc_id"]), 0.2)
    train, test, found = pairs.filter(~is_test), pairs.filter(is_test), {}
    for seed in range(seeds):
        torch.manual_seed(seed)
        model = Encoder.new(2, len(train), config)
        fit(model, train, config.changed(seed=seed), hardware)
        found.setdefault("ours", []).append(probabilities(model, Rows.of(model.encode(test)), hardware)[:, 1])
        for name, is_lean in ("peer", True), ("peer with dropout", False):
            peer = Peer(config.encoder, hardware, is_lean)
            peer.fit(train, model.defaults.batch_size, model.defaults.learning_rate)
            found.setdefault(name, []).append(peer.scores(test, 128))
    for name, runs in found.items():
        print(
            f"quality  {name:32}PR-AUC", *(f"{pr_auc(test['label'].to_numpy(), one):.3f}" for one in runs), flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", help="a Parquet file from `msds export`")
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--train", type=int, default=1024, help="the examples in a timed run")
    parser.add_argument("--score", type=int, default=4096, help="the pairs in a timed run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=0, help="also compare quality, with this many seeds")
    args = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = TrainConfig(model="encoder", encoder=args.encoder, epochs=1, device=args.device, precision=args.precision)
    hardware, pairs = Hardware.choose(config), read_pairs(args.examples)
    ceiling = matrix_rate(hardware)
    name = torch.cuda.get_device_name() if hardware.device.type == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"{args.encoder} on {name}, torch {torch.__version__}: the matrix rate is {ceiling / 1e12:.3g} TFLOP/s")
    if args.score:
        time_scoring(config, hardware, pairs, args.score, args.rounds, ceiling)
    if args.train:
        time_training(config, hardware, pairs, args.train, args.rounds, ceiling)
    compare_quality(config, hardware, pairs, args.seeds)


if __name__ == "__main__":
    main()
