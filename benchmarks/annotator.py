"""The built-in annotator's accuracy beside mmlite's, and its speed beside spaCy's PhraseMatcher."""

import argparse
import gzip
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from peer import SpacyTagger

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.metamaplite import MetaMapLite, build_index
from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.sentences import split_abstract, split_title
from msds_spark.sources.citation import Citation
from msds_spark.sources.mesh import read_mesh
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.tables import CONCEPTS, TERMS
from msds_spark.vocabulary.mesh import Mesh

Mention = tuple[str, int, int, str]
NOT_CHEMICALS = tuple(f"D{branch:02}" for branch in (5, 8, 12, 13, 20, 23, 25, 26, 27))


def load(files: list[Path]) -> Mesh:
    mesh = Mesh(CONCEPTS.arrow([]), TERMS.arrow([]))
    for path in files:
        mesh.add(path.name, read_mesh(path))
    return mesh


def scored_concepts(concepts: list[dict]) -> set[str]:
    """BC5CDR marks only chemicals and diseases."""
    trees = {concept["name"]: concept["tree_numbers"] for concept in concepts if concept["tree_numbers"]}
    return {
        concept["concept_id"]
        for concept in concepts
        for number in concept["tree_numbers"] + [n for name in concept["mapped_to"] for n in trees.get(name, [])]
        if number.startswith(("C", "F03", "D")) and not number.startswith(NOT_CHEMICALS)
    }


def read_pubtator(path: Path) -> tuple[dict[str, list[str]], set[Mention]]:
    documents, gold = defaultdict(list), set()
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        fields = line.split("\t")
        if len(fields) >= 6 and fields[5] != "-1":
            gold.add((fields[0], int(fields[1]), int(fields[2]), fields[5]))
        elif len(fields) == 1 and line:
            pmid, _, text = line.split("|", 2)
            documents[pmid].append(text)
    return documents, gold


def preferred_mentions(annotator: Annotator, documents: dict[str, list[str]]) -> Iterator[Mention]:
    for pmid, (title, abstract) in documents.items():
        sentences, origins, at = split_title(title) + split_abstract(abstract), [], 0
        for sentence in sentences:
            origins.append(f"{title} {abstract}".index(sentence[:-1], at))
            at = origins[-1] + len(sentence) - 1
        found = annotator.annotate(sentences, np.zeros(len(sentences), np.int64))
        for origin, mentions in zip(origins, found.by_sentence(len(sentences)).to_pylist(), strict=True):
            yield from (
                (pmid, origin + m["start"], origin + m["end"], m["concept_id"]) for m in mentions if m["preferred"]
            )


def accuracy(args: argparse.Namespace) -> None:
    mesh = load(args.mesh)
    terms, scored = mesh.terms(), scored_concepts(mesh.concepts().to_pylist())
    documents, gold = read_pubtator(args.bc5cdr)
    folder = tempfile.TemporaryDirectory()
    index = str(build_index(terms, Path(folder.name)))
    for name, annotator in ("builtin", BuiltinAnnotator(terms)), ("mmlite", MetaMapLite(lambda: index)):
        found = {mention for mention in preferred_mentions(annotator, documents) if mention[3] in scored}
        right = 100 * len(found & gold)
        f1 = 2 * right / (len(found) + len(gold))
        print(f"{name:8} P {right / len(found):.1f}  R {right / len(gold):.1f}  F1 {f1:.1f}")


def speed(args: argparse.Namespace) -> None:
    records = (record for path in args.pubmed for record in read_pubmed(path))
    citations = list({r.doc_id: r for r in records if isinstance(r, Citation) and r.abstract}.values())
    documents = pa.table({"title": [c.title for c in citations], "abstract": [c.abstract for c in citations]})
    ours, theirs = BuiltinAnnotator(load([args.mesh]).terms()), SpacyTagger(args.mesh)

    start = time.perf_counter()
    for batch in documents.to_batches(2000):
        annotate_documents(batch, ours)
    middle = time.perf_counter()
    theirs.count_mentions(f"{citation.title} {citation.abstract}" for citation in citations)
    rates = len(citations) / (middle - start), len(citations) / (time.perf_counter() - middle)
    print(f"{len(citations):,} abstracts a second on one core: builtin {rates[0]:,.0f}, spaCy {rates[1]:,.0f}")
    print(f"ratio {rates[0] / rates[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("accuracy")
    command.add_argument("bc5cdr", type=Path, help="a gzipped PubTator file")
    command.add_argument("mesh", type=Path, nargs="+")
    command.set_defaults(run=accuracy)
    command = commands.add_parser("speed")
    command.add_argument("mesh", type=Path)
    command.add_argument("pubmed", type=Path, nargs="+")
    command.set_defaults(run=speed)
    arguments = parser.parse_args()
    arguments.run(arguments)
