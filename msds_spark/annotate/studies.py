"""Telling an article's kind of study, and whether it is of people.

NLM's publication types and headings decide where an article has them. Most recent ones do not, and then the title and
the abstract do. Every pattern sees lower case.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, any_match, to_numpy

# In `BY_TYPE` and `BY_TITLE`, the first kind that fits is the article's. A protocol has no result, so it is `other`.
BY_TYPE = {
    "other": ["clinical trial protocol", "published erratum", "editorial", "news"],
    "meta-analysis": ["(network )?meta-analysis"],
    "randomized trial": ["randomized controlled trial", "equivalence trial", "pragmatic clinical trial"],
    "trial": ["(controlled |adaptive )?clinical trial(, phase [iv]+)?"],
    "case report": ["case reports"],
    "observational": ["observational study", "twin study"],
    "review": ["(systematic |scoping )?review", "(practice )?guideline", "consensus development conference.*"],
}
RANDOMIZED, BLIND = "randomi[sz]ed", "(double|single|triple)[- ](blind|masked)"
PHASE, THIS = r"\bphase (i+|iv|[1-4])[ab]?\b", r"\b(this|present|current) (\S+ ){0,2}"
THIS_STUDY = r"(^|\. |: |\b(this|was an?|in an?|(conducted|performed|did|undertook|report) an?) )([\w-]+,? ){0,6}"
IS_A_TRIAL = r"[\w ,-]{0,90} (trial|study|design)\b"
BY_TITLE = {
    "other": ["(study|trial) protocol", "protocol (for|of) an? ", ": (an? )?protocol", "rationale and design"],
    "meta-analysis": ["meta[- ]?analys[ie]s"],
    "case report": ["case (report|series)", r"\ba (rare )?case of\b", r"report of \w+ cases?"],
    "review": [r"(systematic|scoping|narrative|literature|\ban?) review", r"\ban overview", "review of the literature"],
    "randomized trial": [rf"\b({RANDOMIZED}|{BLIND}|placebo-controlled)\b.* (trial|study)\b"],
    "trial": [rf"{PHASE}.* (trial|study)\b", r"(clinical|controlled|pilot) trial\b", "open-label"],
    "observational": ["cohort", "case-control", "cross-sectional", "retrospective", "observational"],
}
BY_ABSTRACT = {
    "other": [rf"will be ({RANDOMIZED}|randomly|recruited|enrolled)", r"(describes?|presents?) the protocol"],
    "meta-analysis": [
        rf"({THIS}|(conducted|performed|did|undertook) (\S+ ){{0,4}})meta-analys[ie]s",
        r"meta-analys[ie]s (was|were) (conducted|performed|used)|(random|fixed)[- ]effects? meta-analys",
    ],
    "review": [
        rf"{THIS}(review|overview)\b|\bwe (\w+ )?(review|summari[sz]e)\b|\b(is|are) (reviewed|summari[sz]ed)\b",
        r"\b(article|paper|chapter) (reviews|summari[sz]es)|search(ed)? [^.]{0,80}(medline|pubmed|embase|cochrane)",
        r"(medline|pubmed|embase)[^.]{0,120} searched|selection criteria:",
    ],
    "randomized trial": [
        rf"\b(were|was|we)( then)? {RANDOMIZED}|\brandomly (assigned|allocated|divided|received)",
        r"(assigned|allocated) (randomly|at random)|underwent randomi[sz]ation",
        rf"{THIS_STUDY}({RANDOMIZED}|{BLIND}){IS_A_TRIAL}",
    ],
    "trial": [rf"{THIS_STUDY}(open-label|single-arm|dose-escalation|{PHASE}){IS_A_TRIAL}"],
    "case report": [
        r"\b(report|present|describe)s? (here |on )?(a|the|two|three) (\w+ ){0,2}(cases?|patient) ",
        r"\ban? \d+[- ](year|month)s?[- ]old\b|case (report|presentation|description):",
    ],
    "observational": [
        r"retrospective|(cohort|observational|longitudinal|population-based) (\w+ )?study|case-control",
        r"cross-sectional (\w+ )?(study|survey|analysis)|prospective(ly)?\b|consecutive patients",
    ],
}
CLINICAL = ("randomized trial", "trial", "case report", "observational")

OBSERVATIONAL_HEADINGS = ["(cohort|case-control|cross-sectional|follow-up|longitudinal|(pro|retro)spective) studies"]
CELL_HEADINGS = ["(tumor )?cells, cultured", "cell line.*", "in vitro techniques", r"(hela|hek293|hep g2|mcf-7) cells"]
AGE_HEADINGS = ["(adolescent|adult|young adult|aged|middle aged|child|infant)(, .*)?"]
PEOPLE = (
    r"\b((in|out)?patients?|participants|subjects|volunteers|women|woman|men|children|adults|adolescents|infants|"
    r"individuals|people|persons|respondents|students|physicians|nurses|caregivers|residents|survivors)\b|year-old"
)
ANIMALS_OR_CELLS = (
    r"\b(mice|mouse|murine|rats?|rabbits?|dogs|cats|pigs?|piglets|sheep|cattle|cows|horses|monkeys|macaques|hamsters?|"
    r"zebrafish|drosophila|elegans|chickens?|broilers|rodents?|animals|"
    r"in vitro|cell lines?|cultured|(hela|hek293t?|sh-sy5y|pc12|mcf-7|hepg2|a549) cells)\b"
)
TITLE_WEIGHT = 3


def describe_studies(articles: pa.RecordBatch) -> pa.RecordBatch:
    """Add `study` and `is_human`, from `title`, `abstract`, `publication_types` and the names in `headings`."""
    title, abstract = (_plain(articles[name]) for name in ("title", "abstract"))
    by_type = {kind: _lists(articles["publication_types"], types) for kind, types in BY_TYPE.items()}
    by_title, by_abstract = (
        {kind: to_numpy(pc.match_substring_regex(text, "|".join(cues))) for kind, cues in table.items()}
        for text, table in ((title, BY_TITLE), (abstract, BY_ABSTRACT))
    )
    by_text = {kind: by_title[kind] | by_abstract[kind] for kind in BY_TITLE}
    headings, is_clinical = articles["headings"], np.any([by_type[kind] for kind in CLINICAL], axis=0)
    is_human, is_not = _subjects(headings, is_clinical, title, abstract)

    # Publishers give a few types, such as Review, before NLM has indexed an article. NLM once had none for protocols.
    is_new = ~_lists(headings, [".*"])
    rules = [
        ("other", by_text["other"]),
        ("meta-analysis", is_new & by_title["meta-analysis"]),
        *by_type.items(),
        ("observational", _lists(headings, OBSERVATIONAL_HEADINGS)),
        *((kind, is_new & fits) for kind, fits in by_text.items()),
        ("observational", by_text["observational"]),
    ]
    rules = [(kind, fits & ~is_not if kind in CLINICAL else fits) for kind, fits in rules] + [("laboratory", is_not)]
    study = np.select([fits for _, fits in rules], [kind for kind, _ in rules], "other")
    is_human |= np.isin(study, CLINICAL)
    described = articles.append_column("study", pa.array(study))
    return described.append_column("is_human", pa.array(is_human, mask=~is_human & ~is_not))


def _subjects(headings: pa.Array, is_clinical: Bools, title: pa.Array, abstract: pa.Array) -> tuple[Bools, Bools]:
    """Tell which articles are of people, and which are not. NLM's Humans is also given for human cells and genes."""
    people, others = (
        TITLE_WEIGHT * to_numpy(pc.count_substring_regex(title, words))
        + to_numpy(pc.count_substring_regex(abstract, words))
        for words in (PEOPLE, ANIMALS_OR_CELLS)
    )
    humans, animals = _lists(headings, ["humans"]), _lists(headings, ["animals"])
    in_a_laboratory = animals | _lists(headings, CELL_HEADINGS)
    is_sure = is_clinical | _lists(headings, AGE_HEADINGS) | (humans & ~in_a_laboratory)
    is_human = (is_sure | (people > others)) & (humans | ~animals)
    return is_human, ~is_human & (in_a_laboratory | (others > 0))


def _plain(texts: pa.Array) -> pa.Array:
    """A study that is non-randomised must not match the cues for one that is randomised."""
    return pc.replace_substring_regex(pc.utf8_lower(texts.fill_null("")), r"\b(non|quasi|pseudo)[- ]random", "unrandom")


def _lists(names: pa.Array, patterns: list[str]) -> Bools:
    return any_match(names, f"(?i)^({'|'.join(patterns)})$")
