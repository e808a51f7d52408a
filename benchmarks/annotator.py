"""The built-in annotator's accuracy beside mmlite's, and its speed beside spaCy's PhraseMatcher."""

import argparse
import gzip
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.learned.annotator import LearnedAnnotator
from msds_spark.annotate.metamaplite import MetaMapLite, build_index
from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.sentences import split_abstract, split_title
from msds_spark.sources.citation import Citation
from msds_spark.sources.labeled.pubtator import read_documents
from msds_spark.sources.mesh import read_mesh
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.tables import CONCEPTS, LABELED_MENTIONS, TERMS
from msds_spark.vocabulary.mesh import Mesh

Mention = tuple[str, int, int, str]
Fact = tuple[str, str, str]
CHEMICALS, DISEASES = "D(?!05|08|12|13|20|23|25|26|27)", "C|F03"
OTHER_KINDS = ("GeneOrGeneProduct", "OrganismTaxon", "SequenceVariant", "CellLine")
RELATIONS = {"Negative_Correlation": "treats", "Positive_Correlation": "causes", "CID": "causes"}


def load(files: list[Path]) -> Mesh:
    mesh = Mesh(CONCEPTS.arrow([]), TERMS.arrow([]))
    for path in files:
        mesh.add(path.name, read_mesh(path))
    return mesh


def read_citations(files: list[Path]) -> list[Citation]:
    """Read the distinct citations that have an abstract."""
    records = (record for path in files for record in read_pubmed(path))
    return list({one.doc_id: one for one in records if isinstance(one, Citation) and one.abstract}.values())


class Gold(NamedTuple):
    documents: dict[str, list[str]]
    """This maps each PMID to its title and abstract."""
    mentions: set[Mention]
    facts: dict[str, set[Fact]]

    def half(self, parity: int) -> Gold:
        documents = {pmid: text for pmid, text in self.documents.items() if int(pmid) % 2 == parity}
        facts = {name: {fact for fact in facts if fact[0] in documents} for name, facts in self.facts.items()}
        return Gold(documents, {mention for mention in self.mentions if mention[0] in documents}, facts)


def concepts_under(concepts: list[dict], branches: str) -> set[str]:
    """Return the descriptors whose tree number matches `branches`, and the supplementary concepts mapped to them."""
    inside = [one for one in concepts if any(re.match(branches, number) for number in one["tree_numbers"])]
    names = {one["name"] for one in inside}
    return {one["concept_id"] for one in inside + [one for one in concepts if names.intersection(one["mapped_to"])]}


def scored_concepts(concepts: list[dict], gold: Gold) -> set[str]:
    """Return the concepts to score: diseases, and also chemicals unless the corpus is NCBI-disease (no relations)."""
    return concepts_under(concepts, f"{DISEASES}|{CHEMICALS}" if gold.facts else DISEASES)


def read_pubtator(path: Path) -> Gold:
    """Read a gold corpus, keeping only the chemicals and diseases that have an id."""
    gold, kinds = Gold(defaultdict(list), set(), defaultdict(set)), {}
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        pmid, *fields = line.split("\t")
        if len(fields) >= 5:
            start, end, _, kind, concept = fields[:5]
            kinds |= {(pmid, part): kind[:4] for part in re.split("[,|]", concept)}
            if kind not in OTHER_KINDS and concept not in ("-1", "-"):
                gold.mentions.add((pmid, int(start), int(end), concept.strip()))
        elif fields and fields[0] in RELATIONS:
            pair = {kinds.get((pmid, concept)): concept for concept in fields[1:3]}
            if pair.keys() == {"Chem", "Dise"}:
                gold.facts[RELATIONS[fields[0]]].add((pmid, pair["Chem"], pair["Dise"]))
        elif line and not fields:
            pmid, part, text = line.split("|", 2)
            gold.documents[pmid]["ta".index(part) :] = [text]  # NCBI-disease has one abstract twice
    return gold


def preferred_mentions(annotator: Annotator, documents: dict[str, list[str]]) -> set[Mention]:
    sentences, origins, numbers = [], [], []
    for number, (pmid, (title, abstract)) in enumerate(documents.items()):
        at = 0
        for sentence in split_title(title) + split_abstract(abstract):
            start = f"{title} {abstract}".index(sentence[:-1], at)
            at = start + len(sentence) - 1
            sentences.append(sentence)
            origins.append((pmid, start))
            numbers.append(number)
    found = annotator.annotate(sentences, np.array(numbers)).by_sentence(len(sentences)).to_pylist()
    return {
        (pmid, origin + mention["start"], origin + mention["end"], mention["concept_id"])
        for (pmid, origin), mentions in zip(origins, found, strict=True)
        for mention in mentions
        if mention["preferred"]
    }


def scores(found: set[Mention], gold: Gold, scored: set[str]) -> str:
    """Format the mention scores, and the share of each relation's facts whose two concepts are both found."""
    named = {(pmid, concept) for pmid, *_, concept in found}
    found = {mention for mention in found if mention[0] in gold.documents and mention[3] in scored}
    right = 100 * len(found & gold.mentions)
    line = f"P {right / len(found):.1f}  R {right / len(gold.mentions):.1f}"
    line += f"  F1 {2 * right / (len(found) + len(gold.mentions)):.1f}"
    for relation, facts in sorted(gold.facts.items()):
        both = sum({(pmid, chemical), (pmid, disease)} <= named for pmid, chemical, disease in facts)
        line += f"  {relation} {both / len(facts):.1%}"
    return line


def accuracy(args: argparse.Namespace) -> None:
    mesh = load(args.mesh)
    terms, concepts = mesh.terms(), mesh.concepts().to_pylist()
    annotators: dict[str, Annotator] = {"builtin": BuiltinAnnotator(terms)}
    folder = tempfile.TemporaryDirectory()
    if args.mmlite:
        index = str(build_index(terms, Path(folder.name)))
        annotators["mmlite"] = MetaMapLite(lambda: index)
    for path in args.gold:
        gold = read_pubtator(path)
        scored = scored_concepts(concepts, gold)
        for name, annotator in annotators.items():
            found = preferred_mentions(annotator, gold.documents)
            for part, subset in ("all", gold), ("even PMIDs", gold.half(0)), ("odd PMIDs", gold.half(1)):
                print(f"{path.name.partition('.')[0]:21} {name:8} {part:11}", scores(found, subset, scored))


def learned(args: argparse.Namespace) -> None:
    """Learn from the training files, less the abstracts that are scored: the odd PMIDs if it is one of them."""
    mesh, gold = load(args.mesh), read_pubtator(args.gold)
    gold = gold.half(1) if args.gold in args.train else gold
    rows = [one for one in read_documents(list(map(str, args.train))) if one.doc_id not in gold.documents]
    table = LABELED_MENTIONS.arrow([(*one[:3], one.mentions, one.kinds, "train", "") for one in rows])
    builtin, start = BuiltinAnnotator(terms := mesh.terms()), time.process_time()
    annotator = LearnedAnnotator(builtin, terms, mesh.concepts(), table.to_batches()[0])
    print(f"learned from {len(rows):,} abstracts in {time.process_time() - start:.0f} s")
    scored = scored_concepts(mesh.concepts().to_pylist(), gold)
    for name, one in ("builtin", builtin), ("learned", annotator):
        found, start = preferred_mentions(one, gold.documents), time.process_time()
        annotate_documents(table.select(["title", "abstract"]).to_batches()[0], one)
        rate = len(table) / (time.process_time() - start)
        print(f"{name:8}", scores(found, gold, scored), f" {rate:,.0f} abstracts a second")


def speed(args: argparse.Namespace) -> None:
    from peer import SpacyTagger  # only this command needs spaCy

    citations = read_citations(args.pubmed)
    documents = pa.table({"title": [c.title for c in citations], "abstract": [c.abstract for c in citations]})
    ours, theirs = BuiltinAnnotator(load([args.mesh]).terms()), SpacyTagger(args.mesh)

    start = time.process_time()
    for batch in documents.to_batches(2000):
        annotate_documents(batch, ours)
    middle = time.process_time()
    theirs.count_mentions(f"{citation.title} {citation.abstract}" for citation in citations)
    rates = len(citations) / (middle - start), len(citations) / (time.process_time() - middle)
    print(f"{len(citations):,} abstracts a second on one core: builtin {rates[0]:,.0f}, spaCy {rates[1]:,.0f}")
    print(f"ratio {rates[0] / rates[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("accuracy")
    command.add_argument("gold", type=Path, nargs="+", help="gzipped PubTator files")
    command.add_argument("--mesh", type=Path, nargs="+", required=True)
    command.add_argument("--mmlite", action="store_true", help="score mmlite too")
    command.set_defaults(run=accuracy)
    command = commands.add_parser("learned", help=learned.__doc__)
    command.add_argument("gold", type=Path)
    command.add_argument("--train", type=Path, nargs="+", required=True)
    command.add_argument("--mesh", type=Path, nargs="+", required=True)
    command.set_defaults(run=learned)
    command = commands.add_parser("speed")
    command.add_argument("mesh", type=Path)
    command.add_argument("pubmed", type=Path, nargs="+")
    command.set_defaults(run=speed)
    arguments = parser.parse_args()
    arguments.run(arguments)
