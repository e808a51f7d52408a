"""Score the default recipe's test for drugs that are given together, on Tiktinsky et al.'s labelled sentences.

That set marks drugs and no diseases, and has no MeSH indexing, so only the rule's pattern can be scored.
"""

import gzip
import json
import re
import sys
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from msds_spark.supervise.assertion import matches
from msds_spark.supervise.recipe import load_recipe


def neighbours(path):
    for row in map(json.loads, gzip.decompress(Path(path).read_bytes()).splitlines()):
        text, combinations = row["sentence"], [set(relation["spans"]) for relation in row["rels"]]
        for first, second in pairwise(sorted(row["spans"], key=lambda span: span["start"])):
            if first["text"].lower() != second["text"].lower():
                between = text[first["end"] : second["start"]]
                masked = f"{text[: first['start']]}SUBJECT{between}SUBJECT{text[second['end'] :]}"
                masked = re.sub(r" (?=[,.)/])|(?<=[(/]) ", "", masked)  # The set puts spaces around punctuation.
                yield masked, any({first["span_id"], second["span_id"]} <= spans for spans in combinations)


texts, gold = zip(*neighbours(sys.argv[1]), strict=True)
patterns = load_recipe("default", "combination").patterns["given_together"]
found = matches(pa.array(texts), [f"(?i){pattern}" for pattern in patterns], {})
right = sum(found & gold)
print(
    f"{sum(gold)} of {len(gold)} pairs are combined: precision {right / sum(found):.0%}, recall {right / sum(gold):.0%}"
)
