"""Write a development set for telling a treatment from a side effect, as OpenNRE lines, from BC5CDR.

A chemical and a disease in one sentence are a negative if BC5CDR's curators say that the one induced the other.
They are a positive if not, and a table of known pairs says that it treats it. So the positives are distant labels.
The negatives are sampled down to as many as the positives.
"""

import argparse
import json
import random
from itertools import groupby, product
from pathlib import Path

from msds_spark.annotate.sentences import sentence_spans
from msds_spark.sources.files import open_text
from msds_spark.sources.pairs import read_pairs


def documents(path):
    with open_text(path) as lines:
        for is_blank, group in groupby((line.rstrip("\n") for line in lines), key=lambda line: not line):
            if not is_blank:
                title, abstract, *rest = group
                pmid, _, title = title.split("|", 2)
                yield pmid, title, abstract.split("|", 2)[2], [line.split("\t")[1:] for line in rest]


def rows(path, treats):
    for pmid, title, abstract, notes in documents(path):
        induced = {(note[1], note[2]) for note in notes if note[0] == "CID"}
        mentions = [(int(note[0]), int(note[1]), *note[3:5]) for note in notes if note[0] != "CID"]
        text, shift = f"{title} {abstract}", len(title) + 1
        for start, end in [(0, len(title)), *((a + shift, b + shift) for a, b in sentence_spans(abstract))]:
            inside = [mention for mention in mentions if start <= mention[0] and mention[1] <= end]
            for chemical, disease in product(inside, inside):
                pair = chemical[3], disease[3]
                if (chemical[2], disease[2]) == ("Chemical", "Disease") and (pair in induced or pair in treats):
                    h, t = ({"pos": [first - start, last - start]} for first, last, *_ in (chemical, disease))
                    relation = "NA" if pair in induced else "treats"
                    yield {"text": text[start:end], "h": h, "t": t, "relation": relation, "doc_id": pmid}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pubtator", type=Path, nargs="+")
    parser.add_argument("--pairs", type=Path, required=True)
    args = parser.parse_args()
    treats = {(pair.subject_id, pair.object_id) for pair in read_pairs(args.pairs, ["treats"], "treats")[0]}
    found = [row for path in args.pubtator for row in rows(path, treats)]
    positives, negatives = ([row for row in found if row["relation"] == name] for name in ("treats", "NA"))
    for row in positives + random.Random(0).sample(negatives, len(positives)):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
