"""The lists in `data/`, which add to a vocabulary and correct it.

They name a concept by one of its terms and never by its id, so that they serve MeSH and UMLS alike.
"""

from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

Pairs = list[tuple[str, str]]


class WordLists(NamedTuple):
    """Each list has pairs of a phrase and a term."""

    synonyms: Pairs
    """The phrase names the term's concept."""
    false_friends: Pairs
    """The phrase looks like a name of the term's concept, but seldom is one."""


def read_rows(name: str) -> Iterator[list[str]]:
    for line in files(__package__).joinpath("data", name).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            yield line.split("\t")


def read_lists(*origins: str) -> WordLists:
    """Read the lists that were written ('written'), those that were learned from MeSH indexing ('learned'), or both."""

    def pairs(kind: str) -> Pairs:
        rows = (row for origin in origins for row in read_rows(f"{origin}_{kind}.tsv"))
        return [(phrase, term) for term, phrases in rows for phrase in phrases.split("|")]

    return WordLists(pairs("synonyms"), pairs("false_friends"))


def as_terms(lists: WordLists, terms: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Make each list a table of `concept_id` and `term`, with each phrase under the concepts that have its term."""
    wanted = pa.array({term.lower() for pairs in lists for _, term in pairs}, pa.string())
    lower_case = pc.ascii_lower(terms["term"])
    listed = pc.is_in(lower_case, wanted)
    concepts = defaultdict(set)
    for term, concept in zip(
        *(column.filter(listed).to_pylist() for column in (lower_case, terms["concept_id"])), strict=True
    ):
        concepts[term].add(concept)

    def table(pairs: Pairs) -> pa.Table:
        rows = [{"concept_id": one, "term": phrase} for phrase, term in pairs for one in sorted(concepts[term.lower()])]
        return pa.Table.from_pylist(rows, terms.select(["concept_id", "term"]).schema)

    return table(lists.synonyms), table(lists.false_friends)
