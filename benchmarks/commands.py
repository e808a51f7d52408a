"""Time every `msds` command as a whole process, on a small corpus and on a large one."""

import argparse
import functools
import hashlib
import http.server
import json
import shutil
import tempfile
import threading
from pathlib import Path

from timing import time_msds
from updates import write_update

from msds_spark.lake.arrow_lake import open_lake
from msds_spark.tables import ARTICLES


def publish(files, folder):
    folder.mkdir(parents=True)
    for path in files:
        (link := folder / path.name).symlink_to(path.resolve())
        Path(f"{link}.md5").write_text(hashlib.md5(path.read_bytes()).hexdigest())


def serve(folder):
    """Start a mirror of PubMed on loopback."""
    handler = type("Quiet", (http.server.SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def commands(args, corpus, folder):
    """List the commands in an order in which each has what it needs."""
    lake, model = ["--lake", folder / "lake"], folder / "model"
    files, mirror = sorted(corpus.glob("*.xml.gz")), serve(folder)
    publish(files, folder / "pubmed" / "baseline")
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
    count = open_lake(str(folder / "lake")).count(ARTICLES)
    publish(write_update(files[0], list(range(1, count // 100 + 1)), folder, 9000), folder / "pubmed" / "updatefiles")
    yield "update --model, 1% new", ["update", "--mirror", mirror, "--to", folder / "files", "--model", model, *lake]
    if corpus != args.corpora[0]:  # The rest do not depend on the corpus.
        return
    hive = {
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/catalogue;create=true",
    }
    (config := folder / "hive.yaml").write_text(json.dumps({"spark": {"conf": hive}}))
    yield "register", ["register", "-c", config, *lake]
    shutil.unpack_archive(Path(__file__).parents[1] / "tests" / "format3" / "lakes.tar.gz", folder / "old")
    yield "migrate, the tests' lake", ["migrate", "--lake", folder / "old" / "builtin"]
    yield "demo", ["demo", "--lake", folder / "demo"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of PubMed .xml.gz files, with names like NLM's")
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
