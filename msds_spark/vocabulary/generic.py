"""Which concepts are too general to be half of a useful fact, judged by their places in the MeSH tree."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import Bools, to_numpy

# These branches say who, where or how, and name no treatment, test or disease.
CIRCUMSTANCES = (
    *("H", "I01", "I02", "K", "L", "M", "N", "V", "Z"),  # disciplines, society, information, people, care, places
    *("C22.232", "C23.550.288", "C23.550.291"),  # disease models, disease as such, its attributes
    *("D26", "D27.720"),  # dosage forms, uses of chemicals outside medicine
    *("E01.370.600", "E01.789", "E05.318", "E05.337"),  # vital signs, prognosis, study design
    *("E02.319.267", "E02.319.283", "E02.319.300", "E02.319.310", "E02.760"),  # routes, schedules, patient care
)
# In each branch, a heading is a mere category if it has this many headings below it. The first that fits applies.
FAMILY_SIZES = {
    "C23": 100,
    "C": 10**6,
    "D27": 45,
    "D": 55,
    "E01.370.350": 100,
    "F03": 10**6,
    "F": 100,
    "B": 150,
    "": 45,
}
# No rule finds these: Death, Body Weight, Drug-Related Side Effects, Postoperative Complications, Water, DNA, Vaccines,
# Antibodies, Monoclonal Antibodies, Combined Modality Therapy, Drug Therapy, Off-Label Use, Early Diagnosis,
# Differential Diagnosis and Reoperation.
CATCH_ALLS = (
    "D003643 D001835 D064420 D011183 D014867 D004247 D014612 "
    "D000906 D000911 D003131 D004358 D056687 D042241 D003937 D012086"
).split()
# These types are for a vocabulary that has no tree: people, organisations, ideas, and research.
GENERIC_TYPES = "T062 T078 T079 T080 T081 T092 T093 T096 T097 T098 T099 T100 T101 T169 T170".split()


def is_generic(concepts: pa.Table) -> Bools:
    """The table needs `concept_id`, `tree_numbers`, `semantic_types` and `actions`, and all of its vocabulary."""
    has_places = to_numpy(pc.list_value_length(concepts["tree_numbers"].combine_chunks()).fill_null(0)) > 0
    rows = concepts.select(["concept_id", "tree_numbers", "actions"]).filter(has_places).to_pylist()
    below = Counter(above for row in rows for above in {one for place in row["tree_numbers"] for one in _above(place)})

    def is_category(place: str) -> bool:
        size = next(size for branch, size in FAMILY_SIZES.items() if place.startswith(branch))
        return "." not in place or below[place] >= size

    def is_too_general(row: dict) -> bool:
        places = row["tree_numbers"]
        if row["actions"]:  # MeSH gives actions only to particular substances.
            return row["concept_id"] in CATCH_ALLS
        own = [place for place in places if place.startswith(("C", "D", "E", "F03", "F04.754"))] or places
        is_circumstance = any if own[0].startswith("D") else all
        is_about_how = is_circumstance(place.startswith(CIRCUMSTANCES) for place in own)
        return is_about_how or any(map(is_category, places)) or row["concept_id"] in CATCH_ALLS

    types = pc.binary_join(concepts["semantic_types"].combine_chunks(), " ").fill_null("")
    generic = np.array(pc.match_substring_regex(types, f"^(?:(?:{'|'.join(GENERIC_TYPES)}) ?)+$"))
    generic[has_places] = list(map(is_too_general, rows))
    return generic


def _above(place: str) -> Iterator[str]:
    while place := place.rpartition(".")[0]:
        yield place
