"""Score negation and doubt against people's labels: the cue rules, and a joint model if one is named.

Evidence Inference gives a treatment, an outcome, and whether they were found unrelated. BioScope gives cues with
their scopes. A pair there is the word before a scope and the last word in it, or two words of a sentence with no cue.
"""

import argparse
import gzip
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from lxml import etree

from msds_spark.supervise.assertion import ASSERTED, MASKS, NEGATED, UNCERTAIN, assertions
from msds_spark.tables import ASSERTIONS

COLUMNS = ["sentence", "subject_start", "subject_end", "object_start", "object_end"]
WORD = re.compile(r"[A-Za-z][\w-]{3,}")


def evidence_inference(folder):
    rows = pd.read_csv(folder / "evidence_inference_annotations.csv.gz")
    rows = rows[rows["Valid Label"] & rows["Valid Reasoning"]].drop_duplicates("PromptID")
    rows = rows.merge(pd.read_csv(folder / "evidence_inference_prompts.csv.gz"), on="PromptID").dropna()
    for row in rows.to_dict("records"):
        text = " ".join(row["Annotations"].split())
        spans = [re.search(re.escape(row[name].strip()), text, re.IGNORECASE) for name in ("Intervention", "Outcome")]
        if (
            all(spans)
            and len(text) < 600
            and not (spans[0].start() < spans[1].end() and spans[1].start() < spans[0].end())
        ):
            yield (text, *spans[0].span(), *spans[1].span()), NEGATED if row["Label Code"] == 0 else ASSERTED


def bioscope(folder):
    rng, parser = random.Random(0), etree.XMLParser(resolve_entities=False)
    for sentence in etree.fromstring(gzip.decompress((folder / "bioscope_abstracts.xml.gz").read_bytes()), parser).iter(
        "sentence"
    ):
        text, cues = "".join(sentence.itertext()), list(sentence.iter("cue"))
        words = [found.span() for found in WORD.finditer(text)]
        if not cues and len(words) > 4 and rng.random() < 0.2:
            first, second = sorted(rng.sample(words, 2))
            yield (text, *first, *second), ASSERTED
        elif len(cues) == 1 and (scope := sentence.find(".//xcope")) is not None:
            start = text.index(inner := "".join(scope.itertext()))
            cue_end = text.index(cues[0].text or "", start) + len(cues[0].text or "")
            before = [span for span in words if span[1] <= start]
            inside = [span for span in words if cue_end <= span[0] and span[1] <= start + len(inner)]
            if before and inside:
                yield (text, *before[-1], *inside[-1]), NEGATED if cues[0].get("type") == "negation" else UNCERTAIN


def by_cues(rows):
    def masked(text, *edges):
        for start, end, mask in sorted([(*edges[:2], MASKS[0]), (*edges[2:], MASKS[1])], reverse=True):
            text = text[:start] + mask + text[end:]
        return text

    return assertions(pa.array([masked(*row) for row in rows]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it holds BioScope's abstracts and Evidence Inference's files")
    parser.add_argument("--model", help="a joint model's folder")
    args = parser.parse_args()
    ways = {"cue rules": by_cues}
    if args.model:
        from msds_training.predictor import Predictor

        model = Predictor(args.model).model
        ways["model"] = lambda rows: model.read_pairs(pa.record_batch(list(zip(*rows, strict=True)), COLUMNS))[
            1
        ].argmax(1)
    for read in evidence_inference, bioscope:
        rows, gold = zip(*read(args.folder), strict=True)
        for name, classify in ways.items():
            found = classify(rows)
            for label in sorted(set(gold) - {ASSERTED}):
                wanted, given = np.equal(gold, label), found == label
                right = (wanted & given).sum()
                print(
                    f"{read.__name__}, {name}, {ASSERTIONS[label]} ({wanted.sum()} of {len(gold)}): "
                    f"precision {right / given.sum():.0%}, recall {right / wanted.sum():.0%}"
                )


if __name__ == "__main__":
    main()
