"""Making the update files that the benchmarks time."""

import gzip
import os
import re
from pathlib import Path

from msds_spark.sources.files import open_bytes

RECORD = re.compile(rb"<PubmedArticle>.*?</PubmedArticle>", re.DOTALL)
PMID = re.compile(rb"(<PMID[^>]*>)\d+")


def write_update(source: Path, pmids: list[int], folder: Path, first_number: int) -> list[Path]:
    """Write the records of one file under these PMIDs, with new text, in a file for each core."""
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
