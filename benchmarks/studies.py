"""Score the rules that read an article's kind of study from its text, against NLM's types and headings.

    python benchmarks/studies.py LAKE

The rules were written on articles with even PMIDs, so this scores the odd ones: those from 2000 on that have an
abstract and headings.
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate.studies import describe_studies
from msds_spark.arrays import to_numpy
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.tables import ARTICLES, STUDIES


def indexed_articles(lake: str, parity: int = 1) -> pa.RecordBatch:
    columns = ["doc_id", "year", "title", "abstract", "publication_types", "headings"]
    rows = open_lake(lake).read(ARTICLES, columns).filter((pc.field("year") >= 2000) & pc.field("abstract").is_valid())
    wanted = [row for row in rows.to_pylist() if row["headings"] and int(row["doc_id"]) % 2 == parity]
    return pa.RecordBatch.from_pylist([row | {"headings": [one["name"] for one in row["headings"]]} for row in wanted])


def without(articles: pa.RecordBatch, *names: str) -> pa.RecordBatch:
    blanks = {name: pa.nulls(len(articles), articles[name].type) for name in names}
    return pa.record_batch(dict(zip(articles.schema.names, articles.columns, strict=True)) | blanks)


def show(name: str, right: np.ndarray, found: np.ndarray) -> None:
    both = (right & found).sum()
    print(f"| {name} | {right.sum():,} | {100 * both / found.sum():.0f} | {100 * both / right.sum():.0f} |")


def main(lake: str) -> None:
    articles = indexed_articles(lake)
    by_nlm = describe_studies(without(articles, "title", "abstract"))
    by_text = describe_studies(without(articles, "publication_types", "headings"))
    print(f"{len(articles):,} articles\n| | by NLM | precision | recall |\n|---|---|---|---|")
    for kind in STUDIES[:-1]:
        show(kind, *(to_numpy(one["study"]) == kind for one in (by_nlm, by_text)))
    for name, value in ("of people", True), ("not of people", False):
        show(name, *(to_numpy(pc.equal(one["is_human"], value).fill_null(False)) for one in (by_nlm, by_text)))


if __name__ == "__main__":
    main(sys.argv[1])
