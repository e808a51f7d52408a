"""Time `msds run --recipe paper` as a whole process, beside the peer pipeline."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import peer
import psutil

from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import ARTICLES
from msds_spark.spark.runtime import delta_jars


def time_process(command: list[str]) -> tuple[float, dict[str, int]]:
    """Seconds, and the most memory that any one Java or Python process under it held."""
    peaks = {"java": 0, "python": 0}
    start = time.perf_counter()
    process = psutil.Popen(command)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(timeout=1):
                sys.exit("msds failed")
            return time.perf_counter() - start, peaks
        with suppress(psutil.NoSuchProcess):
            for child in process.children(recursive=True):
                kind = "java" if child.name() == "java" else "python"
                peaks[kind] = max(peaks[kind], child.memory_info().rss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of PubMed .xml.gz files")
    for name in ("--mesh", "--semnet", "--pairs"):
        parser.add_argument(name, required=True)
    parser.add_argument(
        "--peer-files",
        type=int,
        default=2 * (os.cpu_count() or 1),
        help="how many of the files the peer reads; its rate does not depend on it (default: two a core)",
    )
    args = parser.parse_args()

    delta_jars([])
    with tempfile.TemporaryDirectory() as lake:
        inputs = ["--medline", str(args.corpus), "--mesh", args.mesh, "--semnet", args.semnet, "--pairs", args.pairs]
        seconds, peaks = time_process(
            [sys.executable, "-m", "msds_spark", "run", "--recipe", "paper", "--lake", lake, *inputs]
        )
        citations = LakeReader(lake).dataset(ARTICLES).count_rows()
    theirs = peer.citations_per_second(sorted(args.corpus.glob("*.xml.gz"))[: args.peer_files], Path(args.mesh))

    print(
        f"\nmsds   {citations / seconds:8,.0f} citations/s   ({citations:,} in {seconds:.1f} s, {os.cpu_count()} cores)"
    )
    print(f"peer   {theirs:8,.0f} citations/s   (the first {args.peer_files} files)")
    print(f"ratio  {citations / seconds / theirs:8.2f}")
    print(f"peak memory: {peaks['python'] / 1e6:,.0f} MB in a Python worker, {peaks['java'] / 1e6:,.0f} MB in Java")


if __name__ == "__main__":
    main()
