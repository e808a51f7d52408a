"""The other ways in which authors write a vocabulary's terms."""

import pyarrow as pa
import pyarrow.compute as pc

ORGANS = {
    "kidney": "renal",
    "liver": "hepatic",
    "heart": "cardiac",
    "lung": "pulmonary",
    "stomach": "gastric",
    "brain": "cerebral",
    "skin": "cutaneous",
    "eye": "ocular",
    "muscle": "muscular",
    "artery": "arterial",
    "nervous system": "neurological",
}
COMBINING_FORMS = {"kidney": "nephro", "liver": "hepato", "nervous system": "neuro"}
PREFIXES = "non|anti|pre|post|hyper|hypo|intra|extra|sub|co|multi|peri|neuro|cardio|myo|immuno"
SALTS = "(?:di)?hydrochloride|hydrobromide|mesylate|besylate|maleate|tartrate|fumarate"
_ORGAN = "|".join([*ORGANS, *ORGANS.values(), "myocardial", "retinal", "bone marrow"])

# Each step is a test and the rewrites of the terms that pass it. A step also sees the forms of the steps before.
STEPS: tuple[tuple[str, list[tuple[str, str]]], ...] = (
    # What a vocabulary adds to be exact, and authors leave out: 'Cold (Disease)', 'Acne Vulgaris'.
    (
        rf"(?i)\)$| (?:NOS|mellitus|pectoris|vulgaris|{SALTS})\b|ity$|ity syndromes?$|[yn] disorders$",
        [
            (r"^(.{4,}) \([A-Za-z][a-z ]{3,}\)$", r"\1"),
            (rf"(?i)^(.{{4,}}?),? (?:NOS|mellitus|pectoris|vulgaris|{SALTS})\b(.*)$", r"\1\2"),
            (r"(?i)^(?:drug|muscle) (\w+(?:ic|id)ity)$", r"\1"),
            (r"(?i)^(\w+(?:ity|iety|ssion)) (?:syndromes?|disorders)$", r"\1"),
        ],
    ),
    # Harm to an organ is a disease of it: 'renal damage', 'nephropathy'.
    (
        rf"(?i)^(?:drug-induced )?(?:{_ORGAN}) diseases$",
        [
            *((r"(?i)diseases$", harm) for harm in ("disorder", "damage", "dysfunction", "impairment", "toxicity")),
            *((rf"(?i)^{organ} diseases$", f"{form}pathy") for organ, form in COMBINING_FORMS.items()),
            (r"(?i)^kidney diseases$", "nephrotoxicity"),
            (r"(?i)^drug-induced liver diseases$", "hepatotoxicity"),
        ],
    ),
    # An organ's noun for its adjective, and back: 'renal failure', 'kidney failure'.
    (
        rf"(?i)\b(?:{_ORGAN}) \w",
        [
            (rf"(?i)\b{old} ", f"{new} ")
            for noun, adjective in ORGANS.items()
            for old, new in ((noun, adjective), (adjective, noun))
        ],
    ),
    # Hyphens that join what is otherwise one word: 'Non-Steroidal', 'post-operative'.
    (r"[a-z]-[A-Za-z]{4}", [(rf"(?i)\b({PREFIXES})-([a-z]{{4}})", r"\1\2")]),
    (rf"(?i)\b(?:{PREFIXES})[a-z]{{6}}", [(rf"(?i)\b({PREFIXES})([a-z]{{6}})", r"\1-\2")]),
)


def with_variants(terms: pa.Table) -> pa.Table:
    """Add rows for the variants of `term`, and the column `is_variant`."""
    inverted = _matching(terms, r", ")
    # 'Pain, Chest' must not match in 'abdominal pain, chest tightness'. 'Diabetes Mellitus, Type 2' may.
    usable = pc.match_substring_regex(terms["term"], r", (?i:type|class|stage|grade) ")
    natural = terms.filter(pc.or_(usable, pc.invert(pc.match_substring(terms["term"], ", "))))
    turned = [" ".join(reversed(term.split(", "))) for term in inverted["term"].to_pylist()]
    forms = pa.concat_tables(
        [
            natural,
            _with_terms(inverted, pa.array(turned, pa.string())),
            _rewritten(inverted, r"(?i)^(.+), ((?:type|class|stage|grade) \w+)$", r"\1 \2"),
            _rewritten(inverted, r"(?i)^(\w+(?:omas?|cancers?|tumors?|itis|osis)), (\w+)$", r"\1 of the \2"),
        ]
    )
    for test, rewrites in STEPS:
        passing = _matching(forms, test).combine_chunks()  # Arrow compiles a pattern anew for each chunk
        forms = pa.concat_tables([forms, *(_rewritten(passing, *rewrite) for rewrite in rewrites)]).combine_chunks()
    return forms.append_column("is_variant", pc.greater_equal(pa.arange(0, len(forms)), len(natural)))


def _matching(terms: pa.Table, pattern: str) -> pa.Table:
    return terms.filter(pc.match_substring_regex(terms["term"], pattern))


def _rewritten(terms: pa.Table, pattern: str, replacement: str) -> pa.Table:
    fitting = _matching(terms, pattern)
    return _with_terms(fitting, pc.replace_substring_regex(fitting["term"], pattern, replacement))


def _with_terms(table: pa.Table, terms: pa.Array) -> pa.Table:
    return table.set_column(table.schema.get_field_index("term"), "term", terms)
