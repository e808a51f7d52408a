"""Time `msds run` as a whole process, beside the peer pipeline; and then three updates of 1% of the citations."""

import argparse
import gzip
import os
import re
import tempfile
from pathlib import Path

import peer
from timing import time_msds

from msds_spark.lake.arrow_lake import open_lake
from msds_spark.sources.files import open_bytes
from msds_spark.tables import ARTICLES, EXAMPLES, SENTENCES

RECORD = re.compile(rb"<PubmedArticle>.*?</PubmedArticle>", re.DOTALL)
PMID = re.compile(rb"(<PMID[^>]*>)\d+")


def write_update(source: Path, pmids: list[int], folder: Path, first_number: int) -> list[Path]:
    """Records of one file under these PMIDs, with new text, in a file for each core."""
    with open_bytes(source) as stream:
        records = RECORD.findall(stream.read())
    paths, cores = [], os.cpu_count() or 1
    for core in range(cores):
        changed = (
            PMID.sub(rb"\g<1>%d" % pmid, records[pmid % len(records)], 1).replace(
                b"<ArticleTitle>", b"<ArticleTitle>Revised: "
            )
            for pmid in pmids[core::cores]
        )
        paths.append(folder / f"pubmed99n{first_number + core:04}.xml.gz")
        paths[-1].write_bytes(gzip.compress(b"<PubmedArticleSet>%b</PubmedArticleSet>" % b"".join(changed), 1))
    return paths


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
