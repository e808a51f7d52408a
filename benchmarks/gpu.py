"""Check and time every GPU path. It needs no lake, no Spark and no `deltalake`, and exits with 1 if a check fails."""

import argparse
import copy
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

MSDS = [sys.executable, "-m", "msds_spark"]
HERE = [sys.executable, __file__]
MOST_SCORE_DIFFERENCE, MOST_RELATIVE_ERROR = 0.01, 0.03
# These are the examples to train on and the pairs to score in a timed run.
SIZES = {"given": (65_536, 131_072), "base": (24_576, 65_536)}


def run(*command, **environment):
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True, timeout=400
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command[1:]))}\n{done.stdout[-2000:]}{done.stderr[-2500:]}")
    return done.stdout.strip()


class Checks:
    def __init__(self, args, folder):
        import pyarrow.parquet as pq

        self.device, self.encoder, self.folder = args.device, args.encoder, folder
        pairs = pq.read_table(args.examples)[: args.rows]
        pq.write_table(pairs, folder / "pairs.parquet")
        with (folder / "pairs.jsonl").open("w") as file:
            for row in pairs[:1000].to_pylist():
                h, t = ({"pos": [row[f"{role}_start"], row[f"{role}_end"]]} for role in ("subject", "object"))
                print(json.dumps({"text": row["sentence"], "h": h, "t": t}), file=file)
        (folder / "often.yaml").write_text("train: {checkpoint_seconds: 0.3}")

    def training(self, name, model, *options):
        given = ["--encoder", self.encoder] if model == "encoder" else []
        data = "--input", self.folder / "pairs.parquet", "--out", self.folder / name
        return ["train", "--model", model, *given, *data, "--epochs", 1, "--device", self.device, *options]

    def quality(self, name):
        return f"development PR-AUC {json.loads((self.folder / name / 'model.json').read_text())['dev_pr_auc']:.3f}"

    def scores(self, name, *options):
        import numpy as np

        out = self.folder / f"{name}{'-'.join(options)}.jsonl"
        run(*MSDS, "predict", self.folder / name, "--input", self.folder / "pairs.jsonl", "--out", out, *options)
        return np.array([json.loads(line)["score"] for line in out.read_text().splitlines()])

    def train_and_predict(self, model):
        run(*MSDS, *self.training(model, model))
        return f"{self.quality(model)}; {self.compare_scores(model)}"

    def joint(self):
        run(*HERE, "joint", self.encoder, self.device, self.folder / "joint")
        return self.compare_scores("joint")

    def compare_scores(self, model):
        ways = ("--device", self.device), ("--device", "cpu", "--precision", "fp32"), ("--device", "cpu")
        found, exact, usual = ThreadPoolExecutor().map(lambda options: self.scores(model, *options), ways)
        error, usual_error = abs(found - exact).max(), abs(found - usual).max()
        message = f"scores within {error:.4f} of the CPU's in float32, and {usual_error:.4f} of its default"
        assert error < MOST_SCORE_DIFFERENCE, message
        return message

    def pretrain(self, objective):
        data = "--input", self.folder / "pairs.parquet", "--size", 600, "--out", self.folder / objective
        options = "--objective", objective, "--encoder", self.encoder, "--epochs", 1, "--device", self.device
        return run(*MSDS, "pretrain", *data, *options).splitlines()[0]

    def resume(self):
        from safetensors.numpy import load_file

        whole, killed = (
            self.training(name, "encoder", "-c", self.folder / "often.yaml") for name in ("whole", "killed")
        )
        unbroken = ThreadPoolExecutor().submit(run, *MSDS, *whole)
        with subprocess.Popen(list(map(str, [*MSDS, *killed]))) as process:
            while process.poll() is None and not (self.folder / "killed" / "checkpoint.safetensors").exists():
                time.sleep(0.01)
            process.kill()
        assert not (self.folder / "killed" / "model.json").exists(), "the run ended before it could be killed"
        run(*MSDS, *killed)
        unbroken.result()
        one, other = (load_file(self.folder / name / "encoder" / "model.safetensors") for name in ("whole", "killed"))
        difference = max(abs(one[name] - other[name]).max() for name in one)
        assert difference == 0, f"the weights differ by up to {difference:.2g}"
        return "the weights are those of an unbroken run"

    def two_workers(self, launcher):
        if launcher == "horovod":
            assert find_spec("horovod"), "Horovod is not installed; add --build-horovod"
            options = "-np 2 -H 127.0.0.1:2 --gloo --network-interfaces lo --disable-cache --start-timeout 300"
            start = ["msds_training.launch", *options.split(), sys.executable]
        else:
            start = ["torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1"]
        loopback = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
        command = self.training(launcher, "encoder", "--batch-size", 64)
        found = run(sys.executable, "-m", *start, __file__, "worker", self.encoder, self.device, *command, **loopback)
        return f"{found.splitlines()[0]}; {self.quality(launcher)}"


def random_texts(seed, count=48):
    import numpy as np

    rng = np.random.default_rng(seed)
    offsets = np.cumsum([0, *rng.permutation(np.linspace(5, 140, count).astype(int))])
    return rng.integers(1000, 20000, offsets[-1]).astype(np.uint32), offsets, rng.permutation(offsets[-1])[: 2 * count]


def gradient_error(model, hardware, backend, loss):
    """Return the largest relative error of four steps' gradients, against those of one process in float32."""
    import torch

    from msds_training.backends import Backend

    exact = copy.deepcopy(model.cpu()).train().to(hardware.device)
    model.train().prepare(hardware)

    def mixed(seed):
        with hardware.autocast():
            return loss(model, seed, backend.share)

    ours, theirs = backend.differentiating(model, mixed), Backend().differentiating(exact, partial(loss, exact))
    errors = []
    for seed in range(4):  # the second step of a shape is captured as a graph, and later ones replay it
        ours(seed), theirs(seed, slice(None))
        found, expected = (
            torch.cat([one.grad.flatten() for one in each.parameters() if one.requires_grad]) for each in (model, exact)
        )
        errors.append(((found - expected).norm() / expected.norm()).item())
    assert all(error < MOST_RELATIVE_ERROR for error in errors), f"the gradients' relative errors are {errors}"
    return max(errors)


def any_loss(model, seed, share):
    tokens, offsets, places = random_texts(seed)
    return model.states_at(tokens, offsets, places[share]).sin().sum()


def kernels(encoder, device):
    """Compare the packed, compiled and replayed layers with the network's own `forward`."""
    import torch
    import transformers

    from msds_spark.config import TrainConfig
    from msds_training.backends import Backend
    from msds_training.hardware import Hardware
    from msds_training.models.encoder import Transformer
    from msds_training.models.hub import load_network

    hardware, given = Hardware.choose(TrainConfig(device=device)), random_texts(9)
    modern = transformers.AutoModel.from_config(transformers.ModernBertConfig(num_hidden_layers=3))
    for name, network, examples in ("plain", None, 0), ("compiled", None, 10**9), ("ModernBERT", modern, 0):
        model = Transformer(network or load_network(encoder), None).eval()
        texts = torch.from_numpy(given[0] - 1).long().tensor_split(given[1][1:-1].tolist())
        with torch.no_grad():
            expected = torch.cat([model.network(ids[None]).last_hidden_state[0] for ids in texts])[given[2]]
            model.prepare(hardware, examples)
            with hardware.autocast():
                error = (model.states_at(*given).cpu() - expected).norm() / expected.norm()
        assert error < MOST_RELATIVE_ERROR, f"{name}: the states' relative error is {error}"
        print(
            f"{name}: states {error:.4f}, gradients {gradient_error(model, hardware, Backend(), any_loss):.4f};",
            end=" ",
        )


def joint(encoder, device, out):
    """Train the joint model's encoder on invented sentences, since its other labels come from a lake."""
    from msds_spark.config import TrainConfig
    from msds_training.backends import Backend
    from msds_training.hardware import Hardware
    from msds_training.joint.model import Joint
    from msds_training.joint.sentences import CLASSES
    from msds_training.joint_training.invented import from_templates
    from msds_training.joint_training.objective import SentenceObjective
    from msds_training.loop import Loop
    from msds_training.storage import save_model

    config, sentences = TrainConfig(encoder=encoder, device=device), from_templates(10_000, 0).combine_chunks()
    model, hardware = Joint.new(config), Hardware.choose(config)
    tokens, pairs = model.tokenise(sentences["text"].to_pylist()), sentences["pairs"].chunk(0)
    Loop(config, SentenceObjective(model, tokens, pairs, 0, Backend(), hardware), Backend(), hardware).fit(None)
    save_model(Path(out), model, {"model": "joint", "relation": "all", "classes": CLASSES})


def worker(encoder, device, *command):
    """Check the sum of two workers' gradients, and then run `msds` as one of them."""
    import torch

    if torch.cuda.device_count() == 1:  # NCCL lets two workers share a GPU only if it takes them for two hosts
        os.environ |= {"MSDS_GPU": "0", "NCCL_HOSTID": f"worker-{os.environ.get('HOROVOD_RANK') or os.environ['RANK']}"}
    from msds_spark.cli import main
    from msds_spark.config import TrainConfig
    from msds_training.backends import launched_backend
    from msds_training.hardware import Hardware
    from msds_training.models.encoder import Transformer
    from msds_training.models.hub import load_network

    backend = launched_backend()()
    hardware = Hardware.choose(TrainConfig(device=device), backend.gpu)
    error = gradient_error(Transformer(load_network(encoder), None), hardware, backend, any_loss)
    if backend.rank == 0:
        print(f"the summed gradients' relative error is {error:.4f}", flush=True)
    sys.exit(main(command))


def attempt(name, check):
    start = time.monotonic()
    try:
        verdict, message = "ok", check()
    except (AssertionError, RuntimeError, OSError, subprocess.TimeoutExpired) as error:
        verdict, message = "FAILED", error
    print(f"{verdict:7}{name} ({time.monotonic() - start:.0f} s): {message}", flush=True)
    return verdict == "ok"


def check_all(args, folder):
    checks, built = Checks(args, folder), []

    def horovod():
        if args.build_horovod:
            built.append(run(sys.executable, "-m", "msds_training.build_horovod", "nccl").splitlines()[-1])
        return "; ".join([*built, checks.two_workers("horovod")])

    every = {
        "horovod": horovod,
        "kernels": partial(run, *HERE, "kernels", args.encoder, args.device),
        **{model: partial(checks.train_and_predict, model) for model in ("logistic", "bilstm", "encoder")},
        **{objective: partial(checks.pretrain, objective) for objective in ("cp", "cil")},
        "joint": checks.joint,
        "resume": checks.resume,
        "torchrun": partial(checks.two_workers, "torchrun"),
    }
    wanted = {name: check for name, check in every.items() if not args.only or name in args.only}
    with ThreadPoolExecutor(max(1, os.cpu_count() * 2 // 3)) as pool:
        return all([*pool.map(attempt, wanted, wanted.values())])


def time_all(args, folder):
    import transformers

    transformers.BertModel(transformers.BertConfig()).save_pretrained(folder / "bert-base")
    transformers.AutoTokenizer.from_pretrained(args.encoder).save_pretrained(folder / "bert-base")
    script, failures = Path(__file__).with_name("encoder_speed.py"), 0
    for encoder, (train, score), seeds in (folder / "bert-base", SIZES["base"], 0), (args.encoder, SIZES["given"], 1):
        options = "--device", args.device, "--train", train, "--score", score, "--rounds", 2, "--seeds", seeds
        failures += (
            subprocess.run(
                list(map(str, [sys.executable, script, args.examples, "--encoder", encoder, *options]))
            ).returncode
            != 0
        )
    return not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", help="a Parquet file from `msds export`")
    parser.add_argument(
        "--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="one with BERT's vocabulary"
    )
    parser.add_argument("--device", default="cuda", help="`cpu` rehearses the checks")
    parser.add_argument("--rows", type=int, default=10_000, help="the examples that the checks train on")
    parser.add_argument("--build-horovod", action="store_true", help="build it with NCCL, and install it")
    parser.add_argument("--only", nargs="+", metavar="CHECK", help="run only these checks; `timings` is one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        threads = os.environ.copy()
        os.environ["OMP_NUM_THREADS"] = "2"  # the checks run side by side
        is_sound = check_all(args, Path(folder))
        os.environ.clear()
        os.environ.update(threads)
        if not args.only or "timings" in args.only:
            is_sound &= time_all(args, Path(folder))
    sys.exit(not is_sound)


if __name__ == "__main__":
    part = {"kernels": kernels, "joint": joint, "worker": worker}.get(sys.argv[1] if sys.argv[1:] else "")
    part(*sys.argv[2:]) if part else main()
