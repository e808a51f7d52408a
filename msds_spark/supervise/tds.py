"""Traditional distant supervision: a sentence is taken to state whatever is known about its pair."""

from collections.abc import Sequence

from msds_spark.arrays import Bools
from msds_spark.supervise.indexing import QualifierSets
from msds_spark.supervise.knowledge import ROLES
from msds_spark.supervise.pairs import Mentions, Pairs
from msds_spark.supervise.recipe import Context, Rule


class Tds:
    name = "tds"
    needed_qualifiers: QualifierSets = ()
    heading_qualifiers: QualifierSets = ()
    rules: Sequence[Rule] = (Rule("known_pair", 1, if_known=True), Rule("type_valid_unknown", 0))

    def judge(self, mentions: Mentions, context: Context) -> tuple[Pairs, Sequence[Bools]]:
        subject, object_ = (context.in_known_pairs[role][mentions.concept] for role in ROLES)
        pairs = mentions.pairs(subject | mentions.suit("subject"), object_ | mentions.suit("object"))
        return pairs, [subject[pairs.subject] & object_[pairs.object], pairs.is_type_valid]
