"""The pipeline that a user would assemble: pubmed_parser and spaCy's PhraseMatcher, in one process per core."""

import multiprocessing
import os
import time
from collections.abc import Iterable
from pathlib import Path

import pubmed_parser
import spacy
from spacy.matcher import PhraseMatcher

from msds_spark.sources.mesh import read_mesh


class SpacyTagger:
    def __init__(self, mesh: Path) -> None:
        self._nlp = spacy.blank("en")
        self._nlp.add_pipe("sentencizer")
        self._matcher = PhraseMatcher(self._nlp.vocab, attr="LOWER")
        for record in read_mesh(mesh):
            self._matcher.add(record.concept_id, list(self._nlp.tokenizer.pipe({record.name, *record.terms})))

    def count_mentions(self, texts: Iterable[str]) -> int:
        return sum(len(self._matcher(document)) for document in self._nlp.pipe(texts))


_tagger: SpacyTagger


def _tag_file(path: Path) -> int:
    citations = [c for c in pubmed_parser.parse_medline_xml(str(path)) if not c.get("delete")]
    _tagger.count_mentions(f"{citation['title']} {citation['abstract']}" for citation in citations)
    return len(citations)


def citations_per_second(files: list[Path], mesh: Path) -> float:
    """Measure the peer's throughput once its matcher is built. It makes no pairs and no tables."""
    global _tagger
    _tagger = SpacyTagger(mesh)
    with multiprocessing.get_context("fork").Pool(os.cpu_count()) as pool:
        start = time.perf_counter()
        citations = sum(pool.imap_unordered(_tag_file, files))
        return citations / (time.perf_counter() - start)
