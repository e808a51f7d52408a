"""Time every `msds` command as a whole process, on a small corpus and on a large one."""

import argparse
import functools
import hashlib
import http.server
import tempfile
import threading
from pathlib import Path

from timing import time_msds


def serve(files, folder):
    """A mirror of PubMed on loopback."""
    (baseline := folder / "pubmed" / "baseline").mkdir(parents=True)
    for number, path in enumerate(files, 1):
        (link := baseline / f"pubmed26n{number:04}.xml.gz").symlink_to(path.resolve())
        Path(f"{link}.md5").write_text(hashlib.md5(path.read_bytes()).hexdigest())
    handler = type("Quiet", (http.server.SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def commands(args, corpus, folder):
    """In an order in which each has what it needs."""
    lake, model = ["--lake", folder / "lake"], folder / "model"
    mirror = serve(sorted(corpus.glob("*.xml.gz")), folder / "mirror")
    knowledge = {"mesh": args.mesh, "semnet": args.semnet, "pairs": args.pairs}
    encoder = ["--encoder", args.encoder, "--size", 1000, "--epochs", 1, *lake]
    yield "fetch pubmed", ["fetch", "pubmed", "--part", "baseline", "--mirror", mirror, "--to", folder / "files"]
    yield from ((f"load {kind}", ["load", kind, path, *lake]) for kind, path in knowledge.items())
    yield "load medline", ["load", "medline", corpus, *lake]
    yield "load labeled", ["load", "labeled", args.crowdtruth, "--name", "crowdtruth", "--format", "crowdtruth", *lake]
    yield "annotate", ["annotate", *lake]
    yield "extract", ["extract", *lake]
    yield "extract, with nothing new", ["extract", *lake]
    yield (
        "run",
        [
            "run",
            "--medline",
            corpus,
            *(f"--{kind}={path}" for kind, path in knowledge.items()),
            "--lake",
            folder / "other",
        ],
    )
    yield "align", ["align", "--labeled", "crowdtruth", *lake]
    for kind in "parquet", "csv", "opennre":
        yield f"export {kind}", ["export", "--format", kind, "--out", folder / kind, *lake]
    yield "train logistic", ["train", "--out", model, *lake]
    yield "train encoder, 1,000 examples", ["train", "--model", "encoder", "--out", folder / "encoder", *encoder]
    yield "pretrain cp, 1,000 examples", ["pretrain", "--out", folder / "cp", *encoder]
    yield "evaluate", ["evaluate", model, "--labeled", "crowdtruth", *lake]
    yield "predict --input", ["predict", model, "--input", folder / "opennre", "--out", folder / "scored"]
    yield "predict --text", ["predict", model, "--text", "Aspirin eased the headache."]
    yield "predict --lake", ["predict", model, *lake]
    for kind in "facts", "kgx", "predication":
        yield f"export {kind}", ["export", "--format", kind, "--out", folder / kind, *lake]
    yield "query", ["query", "what-treats", "asthma", *lake]
    yield (
        "experiment curve, one seed",
        ["experiment", "curve", "--seeds", 1, "--epochs", 1, "--out", folder / "curve", *lake],
    )
    yield "report", ["report", "--out", folder / "report.html", *lake]
    yield "status", ["status", *lake]
    yield "demo", ["demo", "--lake", folder / "demo"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of PubMed .xml.gz files")
    for name in "--mesh", "--semnet", "--pairs", "--crowdtruth", "--encoder":
        parser.add_argument(name, required=True)
    args, seconds = parser.parse_args(), {}
    for corpus in args.corpora:
        with tempfile.TemporaryDirectory() as folder:
            for name, arguments in commands(args, corpus, Path(folder)):
                print(f"{corpus.name}, {name}: {(timing := time_msds(*arguments))}", flush=True)
                seconds.setdefault(name, []).append(timing.seconds)
    print("\n".join(f"| {name} | {' | '.join(f'{one:.1f}' for one in times)} |" for name, times in seconds.items()))


if __name__ == "__main__":
    main()
