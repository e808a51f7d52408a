"""MSDS as published: Tran and Kavuluru (2019), sections 3.1 to 3.3."""

from collections.abc import Sequence

from msds_spark.arrays import Bools
from msds_spark.supervise.indexing import QualifierSets
from msds_spark.supervise.pairs import Mentions, Pairs
from msds_spark.supervise.recipe import Context, Rule

SUBJECT_QUALIFIERS = frozenset({"therapeutic use", "administration & dosage"})
OBJECT_QUALIFIERS = frozenset(
    {
        "therapy",
        "diet therapy",
        "drug therapy",
        "nursing",
        "radiotherapy",
        "rehabilitation",
        "surgery",
        "transplantation",
    }
)


class Paper:
    name = "paper"
    # Prevention admits an article, but does not make a concept an object.
    needed_qualifiers: QualifierSets = (SUBJECT_QUALIFIERS, OBJECT_QUALIFIERS | {"prevention & control"})
    heading_qualifiers: QualifierSets = (SUBJECT_QUALIFIERS, OBJECT_QUALIFIERS)
    rules: Sequence[Rule] = (
        Rule("mesh_headings", 1),
        Rule("known_pair", None, if_known=True),
        Rule("type_valid_unknown", 0),
    )

    def judge(self, mentions: Mentions, context: Context) -> tuple[Pairs, Sequence[Bools]]:
        sets = mentions.heading_sets(context.indexing)
        is_subject, is_object = sets & 1 > 0, sets & 2 > 0
        pairs = mentions.pairs(is_subject | mentions.suit("subject"), is_object | mentions.suit("object"))
        return pairs, [is_subject[pairs.subject] & is_object[pairs.object], pairs.is_type_valid, pairs.is_type_valid]
