"""Time `msds run` as a whole process, beside the peer pipeline; and then three updates of 1% of the citations."""

import argparse
import os
import tempfile
from pathlib import Path

import peer
from timing import time_msds
from updates import write_update

from msds_spark.lake.arrow_lake import open_lake
from msds_spark.tables import ARTICLES, EXAMPLES, SENTENCES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of PubMed .xml.gz files")
    for name in ("--mesh", "--semnet", "--pairs"):
        parser.add_argument(name, required=True)
    parser.add_argument("--recipe", default="default")
    parser.add_argument(
        "--peer-files",
        type=int,
        default=2 * (os.cpu_count() or 1),
        help="how many of the files the peer reads; its rate does not depend on it (default: two a core)",
    )
    args = parser.parse_args()
    files = sorted(args.corpus.glob("*.xml.gz"))

    with tempfile.TemporaryDirectory() as folder:
        run = ["run", "--recipe", args.recipe, "--lake", f"{folder}/lake", "--medline"]
        whole = time_msds(*run, args.corpus, "--mesh", args.mesh, "--semnet", args.semnet, "--pairs", args.pairs)
        pmids = sorted(map(int, open_lake(f"{folder}/lake").dataset(ARTICLES).to_table(["doc_id"])[0].to_pylist()))
        updates = {"new": [pmids[-1] + 1 + at for at in range(len(pmids) // 100)], "scattered": pmids[::100]}
        timings = {
            name: time_msds(*run, *write_update(files[0], changed, Path(folder), 1000 * at))
            for at, (name, changed) in enumerate(updates.items())
        }
        for table in ARTICLES, SENTENCES, EXAMPLES:
            open_lake(f"{folder}/lake").write_properties(table, {"delta.enableDeletionVectors": "true"})
        update = write_update(files[0], pmids[50::100], Path(folder), 3000)
        timings["scattered, with deletion vectors"] = time_msds(*run, *update)

    ours = len(pmids) / whole.seconds
    print(f"\nmsds   {ours:8,.0f} citations/s   ({len(pmids):,} on {os.cpu_count()} cores in {whole})")
    for name, timing in timings.items():
        print(f"1% {name}: {timing.seconds / whole.seconds:.1%} of that ({timing})")
    if args.peer_files:
        theirs = peer.citations_per_second(files[: args.peer_files], Path(args.mesh))
        print(f"peer   {theirs:8,.0f} citations/s   (the first {args.peer_files} files)\nratio  {ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
