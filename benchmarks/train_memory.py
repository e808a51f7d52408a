"""The time to the first step of `msds train`, and its peak memory, on an exported file repeated up to each size."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS_AT_ONCE = 250_000


def write_repeated(examples, size, path):
    """Each document of the copy has four rows."""
    with pq.ParquetWriter(path, examples.schema) as writer:
        for start in range(0, size, ROWS_AT_ONCE):
            numbers = np.arange(start, min(size, start + ROWS_AT_ONCE))
            rows, at = examples.take(numbers % len(examples)), examples.schema.get_field_index("doc_id")
            writer.write_table(rows.set_column(at, examples.schema.field(at), pa.array(numbers // 4).cast(pa.string())))


def train_briefly(began, steps, arguments):
    """Run `msds train` in this process, and end it after some steps."""
    from msds_spark.cli import main
    from msds_training.monitor import Monitor

    times = []

    def step(*_):
        times.append((time.time() - began, time.process_time()))
        if len(times) == steps:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"first step after {times[0][0]:.0f} s ({times[0][1]:.0f} CPU s); peak {peak:.2f} GB", flush=True)
            os._exit(0)

    Monitor.step = step
    sys.exit(main(["train", *arguments]) or "the run ended before that many steps")


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Any other options are those of `msds train`.")
    parser.add_argument("examples", help="a Parquet file from `msds export`")
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--steps", type=int, default=20)
    args, options = parser.parse_known_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_repeated(pq.read_table(args.examples), size, path := Path(folder, "examples.parquet"))
            print(f"{size:,}: ", end="", flush=True)
            command = ["child", time.time(), args.steps, "--input", path, "--out", Path(folder, "model"), *options]
            subprocess.run([sys.executable, __file__, *map(str, command)], check=True)


if __name__ == "__main__":
    train_briefly(float(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]) if sys.argv[1:2] == ["child"] else main()
