"""Learn the built-in annotator's false friends and synonyms from MeSH indexing, and write them into the package.

A false friend is a word that is common in abstracts and hardly ever goes with its heading. A synonym is a phrase that
the vocabulary lacks and that mostly goes with one heading. Raise BuiltinAnnotator.VERSION after running this.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from annotator import CHEMICALS, DISEASES, load, read_citations, read_pubtator

from msds_spark import annotate
from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.documents import annotate_documents
from msds_spark.annotate.roles import DISORDER, word_roles
from msds_spark.annotate.short_forms import long_form_start
from msds_spark.annotate.word_lists import Pairs, read_lists
from msds_spark.annotate.words import word_key
from msds_spark.sources.headings import heading_lists

WORD = re.compile(r"\w+(?:-\w+)*|\S")
ACRONYM = re.compile(r"(?=.*[A-Z].*[A-Z])[\w-]{2,7}[^\Ws]")
# Indexers omit much that a text names in passing, so a false friend in these branches needs more evidence.
CONCRETE = ("A", "C", "D", "E02", "E04", "E07", "F03")
NAMED_IN_PASSING = ("B", "E", "G", "M", "Z", *CONCRETE)


class Article(NamedTuple):
    headings: set[str]
    qualifiers: set[str]
    """These are the word keys of the article's qualifier names."""
    places: set[str]
    """These are the tree numbers of the article's headings."""
    branches: set[str]
    """These are the same tree numbers, with all their ancestors."""
    mentions: set[tuple[str, str]]
    """Each mention is a pair of its text and its concept id."""
    unmatched: set[str]
    """These are the words and word pairs that no mention covers."""


class Indexing:
    """This holds the indexed articles, annotated without the learned word lists."""

    def __init__(self, citations: pa.Table, concepts: list[dict], terms: pa.Table) -> None:
        self.names = {concept["concept_id"]: concept["name"] for concept in concepts}
        self.trees = {concept["name"]: concept["tree_numbers"] for concept in concepts if concept["tree_numbers"]}
        self.places = {
            one["concept_id"]: one["tree_numbers"] or [n for name in one["mapped_to"] for n in self.trees.get(name, [])]
            for one in concepts
        }
        self.terms = defaultdict(list)
        for concept, term in zip(terms["concept_id"].to_pylist(), terms["term"].to_pylist(), strict=True):
            if self.names[concept] in self.trees:
                self.terms[self.names[concept]].append(" ".join(reversed(term.lower().split(", "))))
        annotator = BuiltinAnnotator(terms, read_lists("written"))
        self.articles = [article for batch in citations.to_batches(2000) for article in self._read(batch, annotator)]

    def _read(self, citations: pa.RecordBatch, annotator: BuiltinAnnotator) -> list[Article]:
        articles = []
        for headings in heading_lists(citations["headings"]).to_pylist():
            names = {heading["name"] for heading in headings}
            qualifiers = {word_key(qualifier["name"]) for heading in headings for qualifier in heading["qualifiers"]}
            places = {number for name in names for number in self.trees.get(name, [])}
            branches = {number[:end] for number in places for end in range(3, len(number) + 1, 4)}
            articles.append(Article(names, qualifiers, places, branches, set(), set()))
        documents = citations.select(["title", "abstract"]).append_column("number", pa.arange(0, len(citations)))
        for sentence in annotate_documents(documents, annotator)[0].to_pylist():
            article, text, mentions = articles[sentence["number"]], sentence["text"], sentence["mentions"]
            article.mentions.update((text[one["start"] : one["end"]], one["concept_id"]) for one in mentions)
            words = [word.span() for word in WORD.finditer(text)]
            pairs = [(start, end) for (start, _), (_, end) in pairwise(words)]
            article.unmatched.update(
                text[start:end]
                for start, end in words + pairs
                if end - start > 2 and not any(one["start"] <= start and end <= one["end"] for one in mentions)
            )
        return articles

    def by_phrase(self, phrases: Iterable[Iterable]) -> dict:
        """List the articles that have each phrase, given the phrases of each article."""
        articles = defaultdict(list)
        for article, its_phrases in zip(self.articles, phrases, strict=True):
            for phrase in set(its_phrases):
                articles[phrase].append(article)
        return articles

    def is_under(self, heading: str, branches: str) -> bool:
        return any(re.match(branches, number) for number in self.trees.get(heading, []))


def false_friends(indexing: Indexing) -> Iterator[tuple[str, str]]:
    words = indexing.by_phrase(
        [(_singular(text), concept) for text, concept in article.mentions if text[1:].islower() and text.isalpha()]
        for article in indexing.articles
    )
    for (word, concept), articles in words.items():
        name, places = indexing.names[concept], indexing.places[concept]
        is_own_name = word_key(word) == word_key(name)
        is_concrete = any(place.startswith(CONCRETE) for place in places)
        if len(articles) < (20 if is_concrete and name in indexing.trees else 8) or not places or len(word) < 3:
            continue
        if name in indexing.trees and is_own_name and any(place.startswith(NAMED_IN_PASSING) for place in places):
            continue
        # A heading that is younger than the article was indexed as its parent or as a sibling.
        parents = {place[:-4] for place in places}
        family = {place[:-4] if len(place) > 7 else place for place in places}
        indexed = _share(
            one.branches.intersection(places) or one.places & parents or word_key(word) in one.qualifiers
            for one in articles
        )
        related = _share(one.branches & family for one in articles)
        limit = (0.02 if is_concrete else 0.06) if len(articles) >= 25 else 0
        if indexed <= limit and related <= (0.05 if is_concrete else 0.15):
            texts = {text for one in articles for text, its_concept in one.mentions if its_concept == concept}
            yield from ((text.lower(), name) for text in texts if _singular(text) == word)


def synonyms(indexing: Indexing) -> Iterator[tuple[str, str]]:
    """Find phrases that usually occur with one heading and, since that alone is weak evidence, resemble its terms."""
    phrases = indexing.by_phrase(
        [text.lower() for text in article.unmatched if re.fullmatch(r"[A-Za-z][a-z]{3,}(?: [a-z]+)?", text)]
        for article in indexing.articles
    )
    capitalised = Counter(text.lower() for article in indexing.articles for text in article.unmatched if text.istitle())
    known = {tuple(map(word_key, term.split())) for terms in indexing.terms.values() for term in terms}
    for phrase, articles in phrases.items():
        if len(articles) < 3 or tuple(map(word_key, phrase.split())) in known:
            continue
        headings = Counter(heading for article in articles for heading in sorted(article.headings))
        for heading, count in headings.most_common():
            if count < max(5 if " " in phrase else 3, 0.5 * len(articles)):
                break
            is_name = capitalised[phrase] >= 0.9 * len(articles)
            if indexing.is_under(heading, DISEASES):
                fits = any(
                    _names_disease(phrase, term, is_name, count / len(articles)) for term in indexing.terms[heading]
                )
            else:
                fits = indexing.is_under(heading, CHEMICALS) and any(
                    _is_respelled(phrase, term) for term in indexing.terms[heading]
                )
            if fits:
                yield phrase, heading
                break


def _names_disease(phrase: str, term: str, is_name: bool, share: float) -> bool:
    """Tell whether the phrase is the term shortened ('myeloma', 'Hodgkin') or its adjective ('psoriatic')."""
    words, keys = phrase.split(), [word_key(word) for word in re.findall(r"\w\w+", term)]
    own = list(map(word_key, words))
    if len(words) > 1:
        return (
            share >= 0.7
            and set(own) < set(keys)
            and own[-1] == keys[-1]
            and bool(word_roles(words[-1], own[-1]) & DISORDER)
        )
    if len(keys) == 1:
        return phrase.endswith(("ic", "al", "oid", "es")) and phrase[:5] == term[:5] and _likeness(phrase, term) >= 0.7
    if is_name:
        return keys in ([*own, "disease"], [*own, "syndrome"])
    return share >= 0.7 and len(keys) == 2 and own == keys[1:]


def _is_respelled(phrase: str, term: str) -> bool:
    return " " not in phrase and abs(len(phrase) - len(term)) <= 1 and _likeness(phrase, term) >= 0.9


def acronyms(indexing: Indexing) -> Iterator[tuple[str, str]]:
    """Find the acronyms that some articles define, and that go with the same heading wherever they are used."""
    meanings = defaultdict(Counter)
    for article in indexing.articles:
        for text, concept in article.mentions:
            meanings[text][indexing.names[concept]] += 1
    uses = indexing.by_phrase(
        filter(ACRONYM.fullmatch, {text for text, _ in article.mentions} | article.unmatched)
        for article in indexing.articles
    )
    for acronym, articles in uses.items():
        heading, defined = min(meanings[acronym].items(), key=lambda item: (-item[1], item[0]), default=("", 0))
        if (
            defined >= max(5 if len(acronym) == 3 else 2, 0.8 * meanings[acronym].total())
            and indexing.is_under(heading, f"{DISEASES}|{CHEMICALS}")
            and acronym.lower() not in indexing.terms[heading]
            and any(long_form_start(acronym, term, len(term)) == 0 for term in indexing.terms[heading])
            and len(articles) >= 3
            and _share(heading in article.headings for article in articles) >= 0.5
        ):
            yield acronym, heading


def _singular(text: str) -> str:
    return re.sub(r"(?<=[^isu])s$", "", re.sub("ies$", "y", text.lower()))


def _share(holds: Iterable) -> float:
    values = list(map(bool, holds))
    return sum(values) / len(values)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


def write(name: str, meaning: str, pairs: Pairs) -> None:
    phrases = defaultdict(list)
    for phrase, term in sorted(set(pairs)):
        phrases[term].append(phrase)
    lines = [
        "# benchmarks/learn_word_lists.py learned these from MEDLINE's indexing, courtesy of the U.S. National Library",
        f"# of Medicine. Do not edit them. Columns: a term of the vocabulary; {meaning}.",
        *(f"{term}\t{'|'.join(phrases[term])}" for term in sorted(phrases)),
    ]
    Path(annotate.__file__).with_name("data").joinpath(name).write_text("\n".join(lines) + "\n", "utf-8")
    print(f"{name}: {len(set(pairs)):,} phrases")


def learn(indexing: Indexing) -> None:
    print(f"{len(indexing.articles):,} indexed abstracts")
    write("learned_false_friends.tsv", "words that seldom name its concept", list(false_friends(indexing)))
    write("learned_synonyms.tsv", "other names for its concept", [*synonyms(indexing), *acronyms(indexing)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pubmed", type=Path, nargs="+")
    parser.add_argument("--mesh", type=Path, nargs="+", required=True)
    parser.add_argument("--without", type=Path, nargs="*", default=[], help="PubTator files of abstracts to leave out")
    args = parser.parse_args()
    held_out = {pmid for path in args.without for pmid in read_pubtator(path).documents}
    indexed = [one for one in read_citations(args.pubmed) if one.headings and one.doc_id not in held_out]
    table = pa.table({name: [getattr(one, name) for one in indexed] for name in ("title", "abstract", "headings")})
    mesh = load(args.mesh)
    learn(Indexing(table, mesh.concepts().to_pylist(), mesh.terms()))
