"""Text that spells a term but does not name its concept."""

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.annotate import roles
from msds_spark.annotate.batch import Batch, Candidates
from msds_spark.annotate.senses import in_another_sense
from msds_spark.arrays import Bools

# Inside a longer term ('drug therapy', 'Down syndrome') these still match.
TOO_GENERAL = """
    disease disorder syndrome illness symptom sign complication condition injury injuries
    recurrence relapse
    therapy therapies therapeutic treatment drug medication medicine pharmaceutical agent acid element
"""
# Their everyday sense is far commoner than the one in the vocabulary.
EVERYDAY_WORDS = """
    will who can may mine same past strain emergency emergencies retinal fit control advantage today
    counter perform monitor balance basis spectrum maintain arrest impact precede prevail
    pilot biologic methyl ethyl
"""
_STOP_TERM = "|".join(
    [
        rf"^(?i:{'|'.join((TOO_GENERAL + EVERYDAY_WORDS).split())})s?$",
        r"^(?i:(?:disease|clinical) (?:progression|course|susceptibility)s?)$",
        r"^\PL*\pL?\PL?$|^[A-Z] ?\d\d?$",  # numbers, single letters, and codes such as 'B2'
        r"^(?i:a|an)[ -][a-z]+$",  # 'A-factor'
    ]
)


def is_stop_term(terms: pa.ChunkedArray) -> pa.ChunkedArray:
    """An acronym such as 'WHO' is not a stop term."""
    acronym = pc.match_substring_regex(terms, r"^[A-Z]{2,4}$")
    return pc.and_not(pc.match_substring_regex(terms, _STOP_TERM), acronym)


def misread(batch: Batch, found: Candidates, is_disorder: Bools) -> Bools:
    """Find the candidates to which their neighbours give another meaning."""
    first, tokens = found.first, batch.tokens
    # 'Drug-induced hypotension' is not the procedure 'induced hypotension', and 'non-diabetic' is not diabetes.
    in_compound = batch.has(first, roles.PARTICIPLE) | batch.has(first - 1, roles.PREFIX)
    in_compound[in_compound] = batch.follows_hyphen(first[in_compound])
    return (
        in_compound
        | (tokens.codes[tokens.start[first] - 1] == ord(")"))  # '(phenylethynyl)pyridine'
        | (is_disorder & batch.has(found.stop, roles.INSTRUMENT))
        | in_another_sense(batch, found)
    )
