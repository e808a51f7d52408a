"""Peak memory of one epoch of `msds train`, on a lake's examples repeated up to each size."""

import argparse
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from timing import time_msds

from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import open_examples

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("sizes", type=int, nargs="+")
    args = parser.parse_args()
    examples = open_examples(open_lake(args.lake), None, "treats").to_table()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "examples.parquet")
            with pq.ParquetWriter(path, examples.schema) as writer:
                for start in range(0, size, 500_000):
                    count = min(500_000, size - start)
                    rows = examples.take(pa.arange(start, start + count).to_numpy() % len(examples))
                    ids = pa.array(pa.arange(start, start + count).to_numpy() // 4).cast(pa.string())
                    writer.write_table(rows.set_column(1, examples.schema.field("doc_id"), ids))
            options = ("--input", path, "--epochs", 1, "--batch-size", 1024, "--lake", args.lake)
            print(f"{size:,}:", time_msds("train", *options, "--out", Path(folder, "model")), flush=True)
