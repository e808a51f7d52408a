"""Time `msds run --recipe paper` as a whole process, beside the peer pipeline."""

import argparse
import os
import tempfile
from pathlib import Path

import peer
from timing import time_msds

from msds_spark.lake.reader import LakeReader
from msds_spark.lake.tables import ARTICLES
from msds_spark.spark.runtime import delta_jars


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
        timing = time_msds("run", "--recipe", "paper", "--lake", lake, *inputs)
        citations = LakeReader(lake).dataset(ARTICLES).count_rows()
    theirs = peer.citations_per_second(sorted(args.corpus.glob("*.xml.gz"))[: args.peer_files], Path(args.mesh))

    ours = citations / timing.seconds
    print(f"\nmsds   {ours:8,.0f} citations/s   ({citations:,} on {os.cpu_count()} cores in {timing})")
    print(f"peer   {theirs:8,.0f} citations/s   (the first {args.peer_files} files)")
    print(f"ratio  {ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
