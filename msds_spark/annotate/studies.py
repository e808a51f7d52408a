"""Telling an article's kind of study, and whether it is of people.

NLM's publication types and headings decide where an article has them. Most recent ones do not, and then the title and
the abstract do.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, any_match, to_numpy

# In both tables, the first kind that fits is the article's. A protocol reports no result, so it is `other`.
BY_TYPE = [
    ("other", "Clinical Trial Protocol|Published Erratum|Comment|Editorial|News"),
    ("meta-analysis", "Meta-Analysis|Network Meta-Analysis"),
    ("review", "Systematic Review"),
    ("randomized trial", "Randomized Controlled Trial|Equivalence Trial|Pragmatic Clinical Trial"),
    ("trial", "(Controlled |Adaptive )?Clinical Trial(, Phase [IV]+)?"),
    ("case report", "Case Reports"),
    ("observational", "Observational Study|Twin Study"),
    ("review", "(Scoping )?Review|(Practice )?Guideline|Consensus Development Conference.*"),
]
OBSERVATIONAL_HEADINGS = (
    "(Cohort|Case-Control|Cross-Sectional|Follow-Up|Longitudinal|Prospective|Retrospective) Studies|Registries"
)
CELL_HEADINGS = (
    r"Cells, Cultured|Cell Line.*|Tumor Cells, Cultured|In Vitro Techniques|(HeLa|HEK293|Hep G2|MCF-7|A549|PC12) Cells"
)
PEOPLE_HEADINGS = "Adolescent|Adult|Aged.*|Child.*|Infant.*|Middle Aged|Young Adult"

RANDOMIZED = r"randomi[sz]ed"
THIS_STUDY = r"\b(this|we (conducted|performed|did|undertook)|design:|methods?:( in)?( an?)?|(was|in) an?) [^.]{0,80}"
PHASE = r"\bphase (i+|[1-3])[ab]?\b"
IN_TITLE = {
    "other": [r"(study|trial) protocol", r"protocol (for|of) an? ", r": (an? )?protocol", "rationale and design"],
    "meta-analysis": [r"meta-? ?analys[ie]s"],
    "review": [r"\b(review|overview)\b"],
    "randomized trial": [rf"{RANDOMIZED}[^.]* (trial|study)\b"],
    "trial": [PHASE, r"\btrial\b", "open-label", "double-blind"],
    "case report": ["case (report|series)", r"\ba case of\b", "report of (a|two|three) case"],
    "observational": ["cohort", "case-control", "cross-sectional", "retrospective", "observational"],
}
IN_ABSTRACT = {
    "other": [rf"will be ({RANDOMIZED}|randomly|recruited|enrolled)"],
    "randomized trial": [rf"(were|was|we)( then)? ({RANDOMIZED}|randomly (assigned|allocated|divided))"],
}
PEOPLE = r"\b(patients?|participants|subjects|volunteers|women|men|children|adults|adolescents|infants)\b"
ANIMALS = r"\b(mice|mouse|murine|rats?|rabbits?|dogs|cats|pigs?|piglets|sheep|cattle|cows|monkeys|animals)\b"
CELLS = r"\bin vitro\b|\bcell lines?\b|\bcultured\b|\b(hela|hek293|sh-sy5y|pc12|mcf-7) cells"
OF_PEOPLE = ("meta-analysis", "randomized trial", "trial", "observational", "case report")


def describe_studies(articles: pa.RecordBatch) -> pa.RecordBatch:
    """Add `study` and `is_human`, from `title`, `abstract`, `publication_types` and the names in `headings`."""
    title, abstract = (pc.utf8_lower(articles[name].fill_null("")) for name in ("title", "abstract"))

    def has(column: str, names: str) -> Bools:
        return any_match(articles[column], f"^({names})$")

    is_indexed = has("headings", ".*")
    is_human, is_not = _subjects_by_text(title, abstract)
    only_cells = has("headings", CELL_HEADINGS) & ~has("headings", PEOPLE_HEADINGS)
    is_human = np.where(is_indexed, has("headings", "Humans") & ~only_cells, is_human)
    is_not = np.where(is_indexed, ~is_human & (has("headings", "Animals") | only_cells), is_not)

    by_text = [
        (kind, _has(text, "|".join(cues)))
        for text, table in ((title, IN_TITLE), (abstract, IN_ABSTRACT))
        for kind, cues in table.items()
    ]
    rules = [
        by_text[0],
        *((kind, has("publication_types", types)) for kind, types in BY_TYPE),
        ("laboratory", is_not),
        ("observational", has("headings", OBSERVATIONAL_HEADINGS)),
        *((kind, fits & ~is_indexed) for kind, fits in by_text),
    ]
    study = np.select([fits for _, fits in rules], [kind for kind, _ in rules], "other")
    is_human |= np.isin(study, OF_PEOPLE) & ~is_not
    return articles.append_column("study", pa.array(study)).append_column(
        "is_human", pa.array(is_human, mask=~is_human & ~is_not)
    )


def _subjects_by_text(title: pa.Array, abstract: pa.Array) -> tuple[Bools, Bools]:
    people, others = (3 * _count(title, words) + _count(abstract, words) for words in (PEOPLE, f"{ANIMALS}|{CELLS}"))
    return people > others, (others >= people) & (others > 0)


def _has(texts: pa.Array, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def _count(texts: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.count_substring_regex(texts, pattern))
