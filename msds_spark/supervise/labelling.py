"""Applying a recipe to a batch of sentences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, Ints, hex_ids, is_drawn, row_hashes, to_numpy
from msds_spark.supervise.conditions import all_hold
from msds_spark.supervise.indexing import MAJOR
from msds_spark.supervise.knowledge import ROLES, Knowledge
from msds_spark.supervise.pairs import MentionBatch, Pairs
from msds_spark.supervise.recipe import Recipe, Rule
from msds_spark.tables import PAIR_COLUMNS

VERSION = 2
"""Increase this whenever the meaning of a rule changes, so that existing lakes are labelled again."""
NO_RULE, NOT_DRAWN = -1, -2
SEEN = ("kept", "sentences", "mentions", "mentions_in_the_vocabulary", "sentences_too_crowded", "pairs_of_spans")
# Each pair condition implies a condition on its mentions, so pairs that cannot meet it are never built.
IMPLIED = {"type_valid": "suits", "known": "in_known_pairs"}


@dataclass(frozen=True)
class Labeller:
    recipe: Recipe
    knowledge: Knowledge

    def __call__(self, sentences: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        """Yield examples, and each document's `counts` in the order of `count_names`."""
        for mentions in MentionBatch.in_groups(sentences, self.knowledge):
            pairs, rule, group = self._apply_rules(mentions)
            yield mentions.counts_by_document(self._counts(pairs, rule))
            labels = np.array([*(-1 if each.label == "drop" else each.label for each in self.recipe.rules), -1, -1])
            wanted = np.flatnonzero(labels[rule] >= 0)
            columns = pairs.only(wanted).columns()
            yield pa.record_batch(
                columns
                | {
                    "example_id": example_ids(pa.record_batch(columns), self.recipe.name, self.recipe.relation),
                    "label": labels[rule[wanted]],
                    "rule": pa.array([each.name for each in self.recipe.rules]).take(rule[wanted]),
                    "group_id": hex_ids(group[wanted], is_missing=group[wanted] == 0),
                }
            )

    def _apply_rules(self, mentions: MentionBatch) -> tuple[Pairs, Ints, np.ndarray]:
        """Return the pairs, including all type-valid ones, with each one's first matching rule and group."""
        test = cache(partial(self._test_mentions, mentions))
        allowed = [[self._may_be(role, rule, mentions, test) for role in ROLES] for rule in self.recipe.rules]
        pairs = mentions.pairs(*np.any([*allowed, [mentions.suit(role) for role in ROLES]], axis=0))
        chosen, group = np.full(len(pairs), NO_RULE), np.zeros(len(pairs), np.uint64)
        for number, (rule, (subjects, objects)) in enumerate(zip(self.recipe.rules, allowed, strict=True)):
            at = np.flatnonzero((chosen == NO_RULE) & subjects[pairs.subject] & objects[pairs.object])
            at = at[all_hold(rule.pair, partial(getattr, pairs.only(at)), len(at))]
            if rule.text:
                at = at[all_hold(rule.text, partial(self._matches, pairs.only(at).masked()), len(at))]
            if rule.together:
                group[at] = pairs.only(at).groups(partial(self._matches, name=rule.together))
                at = at[group[at] != 0]
            chosen[at] = number
            if rule.rate < 1:
                chosen[at[~is_drawn(group[at] if rule.together else pairs.only(at).hashes(), rule.rate)]] = NOT_DRAWN
        return pairs, chosen, group

    def _may_be(self, role: str, rule: Rule, mentions: MentionBatch, test: Callable[[str, str], Bools]) -> Bools:
        implied = [IMPLIED[name] for name in rule.pair if name in IMPLIED] + ["preferred"] * (rule.label == 0)
        size = len(mentions.concept)
        own = all_hold(getattr(rule, role) + implied, partial(test, role), size)
        return own & all_hold(rule.article, partial(test, "article"), size)

    def _test_mentions(self, mentions: MentionBatch, role: str, name: str) -> Bools:
        if role == "article":
            return mentions.indexing.article_sets(mentions.sentence) & self._bit(name) > 0
        if name in self.recipe.types:
            return self.knowledge.has_types(self.recipe.types[name], mentions.concept)
        match name:
            case "preferred":
                return mentions.preferred
            case "suits":
                return mentions.suit(role)
            case "in_known_pairs":
                return self.knowledge.in_known_pairs[role][mentions.concept]
        if name.startswith("near "):
            return mentions.nearby_sets & self._bit(name.removeprefix("near ")) > 0
        return mentions.heading_sets & (MAJOR if name == "major" else self._bit(name)) > 0

    def _bit(self, qualifier_set: str) -> int:
        return 1 << list(self.recipe.qualifiers).index(qualifier_set)

    def _matches(self, texts: pa.Array, name: str) -> Bools:
        found = (pc.match_substring_regex(texts, pattern, ignore_case=True) for pattern in self.recipe.patterns[name])
        return np.logical_or.reduce(list(map(to_numpy, found)))

    def _counts(self, pairs: Pairs, rule: Ints) -> np.ndarray:
        mentions, rules = pairs.mentions, self.recipe.rules
        size, sentence = len(mentions.sentences), mentions.sentence[pairs.subject]
        tally = partial(np.bincount, minlength=size)
        spans = tally(mentions.sentence[mentions.preferred])
        is_first = to_numpy(mentions.sentences["sentence_index"]) == 0
        is_positive = np.array([*(each.label == 1 for each in rules), False, False])[rule]
        seen = [
            is_first,
            np.ones(size),
            mentions.found,
            mentions.in_vocabulary,
            mentions.is_crowded,
            # A positive may use a sense of a span that is not the preferred one.
            spans * (spans - 1) + tally(sentence[is_positive & ~pairs.is_preferred]),
        ]
        counted = pairs.is_preferred | is_positive
        others = [pairs.type_valid & (rule == NO_RULE), counted & (rule == NOT_DRAWN)]
        by_rule = [counted & (rule == number) for number in range(len(rules))]
        return np.stack([*seen, *(tally(sentence[which]) for which in [*others, *by_rule])], axis=1)


def count_names(recipe: Recipe) -> list[str]:
    drops = ["dropped_as_no_rule_holds", "dropped_by_sampling"]
    prefixes = {1: "positives_by", 0: "negatives_by", "drop": "dropped_as"}
    return [*SEEN, *drops, *(f"{prefixes[rule.label]}_{rule.name}" for rule in recipe.rules)]


def funnel(counts: dict[str, int]) -> dict[str, int]:
    """Arrange the counts so that the drops, the negatives and the positives add up to `pairs_of_spans`."""

    def starting(prefix: str) -> dict[str, int]:
        return {name: count for name, count in counts.items() if name.startswith(prefix) and count}

    drops = starting("dropped")
    labelled = {label: sum(starting(label).values()) for label in ("negatives", "positives")}
    return {
        **{name: counts[name] for name in SEEN if counts[name] or name != "sentences_too_crowded"},
        "dropped_by_semnet": counts["pairs_of_spans"] - sum(drops.values()) - sum(labelled.values()),
        **drops,
        **labelled,
    }


def example_ids(pairs: pa.RecordBatch, recipe: str, relation: str | None = None) -> pa.Array:
    """Hash each example into its id. With no `relation`, each row's own is used."""
    content = pairs.select([name for name in PAIR_COLUMNS if not name.endswith("_type")])
    names = pa.record_batch({"recipe": [recipe], "relation": [relation or ""]})
    own = np.uint64(0) if relation else row_hashes(pairs.select(["relation"]))
    return hex_ids(row_hashes(content) ^ row_hashes(names) ^ own)
