"""Which concepts are medicines. The type Pharmacologic Substance is wider: it has whatever might be given as one."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, any_match, any_member

DRUG_TYPES = ("T121", "T195")
MEDICAL_USES, TOXIC_ACTIONS, CONTRAST_MEDIA = "D27.505", "D27.888", "D27.505.259.500"
# A substance with a toxic action is a medicine only if it has one of these: a therapeutic use, or an action on
# hormones or on the peripheral nerves.
USES_OF_POISONS = ("D27.505.954", "D27.505.696.399", "D27.505.696.663")
# MeSH gives these actions to much that is only a part of the body.
NATURAL_ACTIONS = (
    *("Immunologic Factors", "Trace Elements", "Antioxidants", "Free Radical Scavengers", "Mitogens"),
    *("Calcium-Regulating Hormones and Agents", "Intercellular Signaling Peptides and Proteins"),
)
# Without another medical action, a heading that has one of these types or places is not a medicine.
OTHER_TYPES = ("T123", "T126", "T131")
OTHER_BRANCHES = (
    *("D01.029", "D01.248", "D01.268", "D01.362.200", "D01.650"),  # acids, ions, elements, carbon monoxide, oxides
    *("D02.047", "D02.241.081", "D02.241.511.459", "D02.455"),  # aldehydes, acyclic acids, lactates, hydrocarbons
    *("D03.383.129.308.207", "D03.132.960.877", "D23.767"),  # creatinine, uric acid, pigments
    *("D05.750", "D09.400", "D10.212", "D10.627"),  # polymers, glycoconjugates, fats, oils
    *("D12.776.124.486", "D23.050"),  # antibodies and complement, antigens
)
MEDICINE_BRANCHES = (
    *("D01.268.549.450", CONTRAST_MEDIA),  # lithium
    *("D12.776.124.486.485.114.224", "D12.776.124.486.485.114.632"),  # monoclonal antibodies, intravenous ones
)


def is_drug(concepts: pa.Table) -> Bools:
    """The table needs `name`, `semantic_types`, `tree_numbers` and `actions`, and all of its vocabulary."""

    def has_type(types: Iterable[str]) -> Bools:
        return any_match(concepts["semantic_types"], "|".join(types))

    def is_under(*branches: str) -> Bools:
        return any_match(concepts["tree_numbers"], f"^({'|'.join(map(re.escape, branches))})")

    def acts_as(*branches: str) -> Bools:
        names = pa.array({*concepts["name"].filter(is_under(*branches)).to_pylist()} - {*NATURAL_ACTIONS}, pa.string())
        return any_member(concepts["actions"], lambda actions: pc.is_in(actions, names))

    is_heading = is_under("D")
    seems_other = (is_heading & has_type(OTHER_TYPES)) | is_under(*OTHER_BRANCHES)
    is_other = (seems_other & ~acts_as(MEDICAL_USES)) | (acts_as(TOXIC_ACTIONS) & ~acts_as(*USES_OF_POISONS))
    is_sure = acts_as(CONTRAST_MEDIA) | is_under(*MEDICINE_BRANCHES)
    return (has_type(DRUG_TYPES) & ~is_other) | is_sure
