"""Scan one PubMed file on one core: for only what a recipe reads, and with pubmed_parser."""

import argparse
import time
from pathlib import Path

import pubmed_parser

from msds_spark.stages.parse_medline import MedlineParser
from msds_spark.supervise.recipe import load_recipe


def best_of_three(work):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    for path in parser.parse_args().files:
        theirs = best_of_three(lambda path=path: sum(1 for _ in pubmed_parser.parse_medline_xml(str(path))))
        for recipe in "paper", "default":
            scan = MedlineParser(load_recipe(recipe, "treats"), skip_damaged=False)
            ours = best_of_three(lambda scan=scan, path=path: sum(map(len, scan(0, path))))
            print(f"{path.name}  {recipe:8} {ours:.2f} s, against {theirs:.2f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
