"""A knowledge base induced from labelled pairs, and its alignment to raw text: Wan et al., section 3.2."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from msds_spark.annotate.protocol import Annotator
from msds_spark.annotate.tokens import END_OF_TEXT, tokenise
from msds_spark.annotate.trie import UNKNOWN, Trie
from msds_spark.arrays import Ints, batch_of, expand, look_up
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_spark.supervise.knowledge import ROLES

TRIPLET = pa.schema(
    [(name, pa.string()) for name in ("subject_id", "subject_type", "object_id", "object_type", "relation")]
)
SHORT_WORDS = frozenset("no as at he us or is an be it so all was can had has may men not".split())


class InducedBase:
    """An entity is identified by its text, ignoring case and spacing, or by its concept if the annotator finds one."""

    def __init__(self, pairs: pa.Table, annotator: Annotator | None) -> None:
        rows = pairs.to_pylist()
        texts = sorted({_text(row, role) for row in rows for role in ROLES})
        self._index_texts(texts)
        names = self._name_entities(texts, annotator)
        self._entities = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._entity_at = np.zeros(self._trie.size, np.int64)
        self._entity_at[self._trie.node_of] = [self._entities[name] for name in names]

        self.triplets, self.conflicts = _vote(rows, dict(zip(texts, names, strict=True)))
        subject, object_ = (look_up(self.triplets[f"{role}_id"].combine_chunks(), self._entities, -1) for role in ROLES)
        self._pairs = pd.Index(subject << 32 | object_)

    def _index_texts(self, texts: list[str]) -> None:
        tokens = tokenise(texts)
        self._symbols = {END_OF_TEXT: UNKNOWN}
        symbols = np.array([self._symbols.setdefault(_fold(word), len(self._symbols)) for word in tokens.words])
        edges = np.searchsorted(tokens.start, tokens.text_starts)
        self._trie = Trie(symbols[tokens.word], edges[:-1], edges[1:] - 1, np.zeros(len(texts), np.int64), roots=1)

    def _name_entities(self, texts: list[str], annotator: Annotator | None) -> list[str]:
        """Give equivalent texts one name: a concept that covers one of them, or else the first text in lower case."""
        nodes = self._trie.node_of.tolist()
        names = {node: " ".join(text.lower().split()) for node, text in reversed(list(zip(nodes, texts, strict=True)))}
        if annotator:
            found = annotator.annotate(texts, np.arange(len(texts)))
            whole = (
                found.preferred & (found.start == 0) & (found.end == np.array(list(map(len, texts)))[found.sentence])
            )
            names |= dict(
                zip(
                    self._trie.node_of[found.sentence[whole]].tolist(),
                    found.concept_id.filter(whole).to_pylist(),
                    strict=True,
                )
            )
        return [names[node] for node in nodes]

    def align(self, sentences: Sequence[str], document: Ints, annotator: Annotator | None) -> pd.DataFrame:
        """Find the closest non-overlapping mentions for each sentence and each triplet whose entities it contains."""
        found = [self._by_text(sentences)]
        if annotator:
            mentions = annotator.annotate(sentences, document)
            entity = look_up(mentions.concept_id, self._entities, -1)
            found.append(
                np.stack([mentions.sentence, mentions.start, mentions.end, entity])[
                    :, mentions.preferred & (entity >= 0)
                ]
            )
        joined = np.concatenate(found, axis=1)
        sentence, start, end, entity = joined[:, np.argsort(joined[0], kind="stable")]

        edges = np.searchsorted(sentence, np.arange(len(sentences) + 1))
        subject, object_ = expand(edges[sentence], edges[sentence + 1])
        triplet = self._pairs.get_indexer(entity[subject] << 32 | entity[object_])
        gap = np.maximum(start[object_] - end[subject], start[subject] - end[object_])
        hit = (triplet >= 0) & (gap >= 0)
        columns = {"at": sentence[subject[hit]], "triplet": triplet[hit], "gap": gap[hit]}
        for role, mention in zip(ROLES, (subject[hit], object_[hit]), strict=True):
            columns |= {f"{role}_start": start[mention], f"{role}_end": end[mention]}
        return pd.DataFrame(columns).sort_values(list(columns)).drop_duplicates(["at", "triplet"])

    def _by_text(self, sentences: Sequence[str]) -> Ints:
        tokens = tokenise(sentences)
        symbols = np.array([self._symbols.get(_fold(word), UNKNOWN) for word in tokens.words]).take(tokens.word)
        first, stop, node = self._trie.find_words(tokens, symbols, symbols != UNKNOWN)
        sentence = tokens.text_of(first)
        origin = tokens.text_starts[sentence]
        return np.stack([sentence, tokens.start[first] - origin, tokens.end[stop - 1] - origin, self._entity_at[node]])


def _fold(word: str) -> str:
    """Fold a word's case, except in short acronyms that would become ordinary words: 'NO', 'AS', 'ALL'."""
    return word if word.isupper() and word.lower() in SHORT_WORDS else word.casefold()


def _text(row: dict, role: str) -> str:
    return str(row["sentence"][row[f"{role}_start"] : row[f"{role}_end"]].strip())


def _vote(rows: list[dict], names: dict[str, str]) -> tuple[pa.Table, int]:
    """Label each entity pair by majority vote. Direction counts, except for NA, and a tie gives no triplet."""
    ballots: dict[frozenset[str], Counter[tuple[str, str]]] = defaultdict(Counter)
    triplets: dict[tuple[frozenset[str], tuple[str, str]], tuple] = {}
    for row in sorted(rows, key=repr):
        subject, object_ = (names[_text(row, role)] for role in ROLES)
        if subject != object_:
            pair = frozenset((subject, object_))
            vote = (row["relation"], subject) if row["label"] else (NO_RELATION, "")
            ballots[pair][vote] += 1
            triplets.setdefault((pair, vote), (subject, row["subject_type"], object_, row["object_type"], vote[0]))
    ranked = {pair: votes.most_common(2) for pair, votes in ballots.items()}
    winners = [triplets[pair, top[0][0]] for pair, top in ranked.items() if len(top) == 1 or top[0][1] > top[1][1]]
    return pa.table(batch_of(winners, TRIPLET)), len(ballots) - len(winners)
