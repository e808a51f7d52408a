"""How far the built-in annotator gets when its word lists are also learned from a corpus's own labelled mentions.

This measures how much of its shortfall is one corpus's conventions. Nothing that it learns is part of the package.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow as pa
from annotator import Gold, Mention, load, preferred_mentions, read_pubtator, scored_concepts, scores

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.word_lists import WordLists, read_lists


def learn(train: Gold, found: set[Mention], names: dict[str, str]) -> WordLists:
    """Learn synonyms from the labelled mentions that were missed, and false friends from mostly wrong matches."""
    texts = {pmid: " ".join(parts) for pmid, parts in train.documents.items()}
    everything = "\n".join(texts.values()).lower()
    missed, verdicts = Counter(), defaultdict(list)
    for pmid, start, end, concept in train.mentions - found:
        if concept in names and "[" not in texts[pmid][start:end]:
            missed[texts[pmid][start:end], names[concept]] += 1
    for mention in found:
        pmid, start, end, concept = mention
        verdicts[texts[pmid][start:end].lower(), names[concept]].append(mention in train.mentions)
    synonyms = [
        (text, name)
        for (text, name), count in sorted(missed.items())
        if len(text) > 3 and count >= 0.4 * everything.count(text.lower())
    ]
    false_friends = [pair for pair, right in sorted(verdicts.items()) if len(right) > 1 and sum(right) < len(right) / 3]
    own = read_lists("written", "learned")
    return WordLists(own.synonyms + synonyms, own.false_friends + false_friends)


def compare(train: Gold, test: Gold, terms: pa.Table, concepts: list[dict]) -> None:
    scored, names = scored_concepts(concepts, test), {one["concept_id"]: one["name"] for one in concepts}
    builtin = BuiltinAnnotator(terms)
    found = {mention for mention in preferred_mentions(builtin, train.documents) if mention[3] in scored}
    for name, annotator in ("builtin", builtin), ("supervised", BuiltinAnnotator(terms, learn(train, found, names))):
        print(f"{name:11}", scores(preferred_mentions(annotator, test.documents), test, scored))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="a gzipped PubTator file")
    parser.add_argument("test", type=Path, nargs="?", help="without it, learn on even PMIDs and test on odd ones")
    parser.add_argument("--mesh", type=Path, nargs="+", required=True)
    args = parser.parse_args()
    gold, mesh = read_pubtator(args.train), load(args.mesh)
    sets = (gold, read_pubtator(args.test)) if args.test else (gold.half(0), gold.half(1))
    compare(*sets, mesh.terms(), mesh.concepts().to_pylist())
