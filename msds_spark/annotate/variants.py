"""The other ways in which authors write a vocabulary's terms."""

import pyarrow as pa
import pyarrow.compute as pc

PREFIXES = "non|anti|pre|post|hyper|hypo|intra|extra|sub|co|multi|peri|neuro|cardio|myo|immuno"
# Authors leave out what a vocabulary adds to be exact: 'Acne Vulgaris', 'Donepezil Hydrochloride', 'Cold (Disease)'.
OMITTED = "NOS|mellitus|pectoris|vulgaris|(?:di)?hydrochloride|hydrobromide|mesylate|besylate|maleate|tartrate|fumarate"
TAGS = "[A-Z][a-z ]{3,}|disease|disorder|finding|substance|product|procedure|organism"
# A disease of an organ has Greek names too.
GREEK_NAMES = {
    "kidney": ("nephropathy", "nephrotoxicity"),
    "liver": ("hepatopathy",),
    "drug-induced liver": ("hepatotoxicity",),
    "nervous system": ("neuropathy",),
    "retinal": ("retinopathy",),
    "bone marrow": ("myelotoxicity",),
    "hematologic": ("hematotoxicity",),
}
INHERITANCE = ("autosomal dominant", "autosomal recessive", "recessive")

# Each step is a quick test and the rewrites of the terms that pass it. A step also sees the forms of the steps before.
STEPS: tuple[tuple[str, list[tuple[str, str]]], ...] = (
    (
        rf"(?i)\)$| (?:{OMITTED})\b|ity$|ity syndromes?$|[yn] disorders$|^drug |compounds$|ic acid$",
        [
            (rf"^(.{{4,}}) \((?:{TAGS})\)$", r"\1"),
            (rf"(?i)^(.{{4,}}?),? (?:{OMITTED})\b(.*)$", r"\1\2"),
            (r"(?i)^(?:drug|muscle) (\w+(?:ic|id)ity|over\w+)$", r"\1"),
            (r"(?i)^(\w+(?:ity|iety|ssion)) (?:syndromes?|disorders)$", r"\1"),
            (r"(?i)^(\w{9,}[^m]) compounds$", r"\1"),
            (r"(?i)^([a-z]{4,})ic acid$", r"\1ate"),  # an acid goes by the name of its salt
        ],
    ),
    (
        r"(?i) (?:diseases?|syndrome|disorder)$|adrenergic",
        [
            (r"(?i)^([\w -]+ \w{3,}(?:osis|itis|ia|ssive|ivity|ance|ency|pathy|trophy)) (?:syndrome|disorder)$", r"\1"),
            *((rf"(?i)^{organ} diseases$", name) for organ, names in GREEK_NAMES.items() for name in names),
            (r"(?i)nervous system diseases$", "neurological diseases"),
            *((r"(?i)^hereditary disease$", f"{mode} disease") for mode in INHERITANCE),
            (r"(?i)^(alpha|beta)[- ]adrenergic (blockers?|agonists?)$", r"\1 \2"),
        ],
    ),
    # A hyphen may join what is otherwise one word: 'Non-Steroidal', 'post-operative'.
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
