"""Semantic types for MeSH records, from their places in the MeSH tree and their pharmacological actions."""

import re
from collections.abc import Collection, Iterable

Rule = tuple[str, str]
"""A rule pairs branches of the tree with the types that they give. Both are lists separated by spaces."""

DRUG, ANTIBIOTIC, THERAPY, RESEARCH_ACTIVITY = "T121", "T195", "T061", "T062"
OTHER_ROLES = {"T130", "T131"}  # reagents and diagnostic aids, poisons

# A record can sit in several branches. The earliest rule that covers any of them decides,
# so the specific comes before the general: a lung cancer is a neoplasm before it is a lung disease.
TREE_RULES: list[Rule] = [
    ("C04.182", "T047"),  # cysts
    ("C04", "T191"),  # neoplasms
    ("C26 C25.723", "T037"),  # injuries, poisoning
    ("C16.131.077", "T047"),  # multiple abnormalities, which are named syndromes
    ("C16.131", "T019"),  # congenital abnormalities
    ("F03 C10.597.606", "T048"),  # mental disorders
    ("C23.888", "T184"),  # signs and symptoms
    ("C23.300.575", "T190"),  # fistulas
    ("C23.550.210", "T049"),  # chromosome aberrations
    ("C23.550.414", "T046"),  # haemorrhage
    ("C01 C02 C03 C05 C06 C07 C08 C09 C10 C11 C12 C13 C14 C15 C16 C17 C18 C19 C20 C21 C22 C24 C25", "T047"),  # diseases
    ("C23.550.291", "T033"),  # disease attributes: recurrence, chronic disease
    ("C23", "T046"),  # pathologic processes
    ("D27.505.954.122.085", "T195"),  # antibacterial agents
    ("D27.505 D26", "T121"),  # drug classes
    ("D27.888", "T131"),  # toxic agents
    ("D27", "T120"),  # other uses of chemicals
    ("D08", "T116 T126"),  # enzymes
    ("D06.472.699", "T116 T125"),  # peptide hormones
    ("D06", "T109 T125"),  # other hormones
    ("D20.215.894", "T121 T129"),  # vaccines
    ("D23.050 D12.776.124.486", "T116 T129"),  # antigens, antibodies
    ("D12.776.543.750 D12.776.826", "T116 T192"),  # receptors
    ("D12", "T116 T123"),  # proteins
    ("D13", "T114"),  # nucleic acids
    ("D25", "T122"),  # biomedical materials
    ("D02 D03 D04 D05 D09 D10", "T109"),  # organic chemicals
    ("D01.268 D01.496 D01.552", "T196"),  # elements
    ("D01", "T197"),  # inorganic chemicals
    ("D20.215", "T121"),  # biological products
    ("D20 D23", "T123"),  # other biological substances
    ("E07 E06.780", "T074"),  # devices
    ("E02.760", "T058"),  # patient care
    ("E01.370.388", "T060"),  # surgical diagnosis
    ("E02 E03 E04 E06 F04.754", "T061"),  # therapy
    ("E01.370.225 E05.196 E05.200 E05.242 E05.478", "T059"),  # laboratory procedures
    ("E01 F04.711", "T060"),  # diagnosis
    ("E05.393", "T063"),  # genetic techniques
    ("E05.318.740 E05.318.308 G17 N01 N05 N06", "T081"),  # measures
    ("E05.318 E05.337 E05.581", "T062"),  # research designs
    ("E05.599 L01 V01 V02 V03 V04", "T170"),  # models, information
    ("E05", "T059"),  # other techniques
    ("A11.284 A20 A21", "T026"),  # cell components
    ("A11", "T025"),  # cells
    ("A12", "T031"),  # body substances
    ("A16", "T018"),  # embryonic structures
    ("A01", "T029"),  # body regions
    ("A10", "T024"),  # tissues
    ("A18 B01.875 B01.650", "T002"),  # plants
    ("A19 B01.300", "T004"),  # fungi
    ("A02 A03 A04 A05 A06 A07 A08 A09 A13 A14 A15 A17", "T023"),  # organs
    ("B01.050.150.900.649", "T015"),  # mammals
    ("B01.050.150.900.248", "T012"),  # birds
    ("B01.050.150.900.493", "T013"),  # fish
    ("B01", "T204"),  # other eukaryotes
    ("B02", "T194"),  # archaea
    ("B03", "T007"),  # bacteria
    ("B04", "T005"),  # viruses
    ("B05", "T001"),  # organism forms
    ("M01.526", "T097"),  # occupational groups
    ("M01.643", "T101"),  # patients
    ("M01.060", "T100"),  # age groups
    ("M01", "T098"),  # other groups
    ("F01.145.126", "T184"),  # behavioural symptoms
    ("F01.145", "T055"),  # behaviour
    ("F01.829 I01", "T054"),  # social behaviour
    ("F01 F02", "T041"),  # mental processes
    ("F04 H01 H02", "T091"),  # biomedical disciplines
    ("J02", "T168"),  # food
    ("G05.360", "T028"),  # genes
    ("G05", "T045"),  # genetic functions
    ("G04", "T043"),  # cell functions
    ("G02.111 G03 G12", "T044"),  # molecular functions
    ("G09 G10 G11 G13 G14", "T042"),  # organ functions
    ("G07 G08 G15", "T040"),  # organism functions
    ("G01 G02 G06 G16", "T070"),  # natural phenomena
    ("I02", "T065"),  # education
    ("I03", "T056"),  # daily activities
    ("J01 J03", "T073"),  # manufactured objects
    ("K01", "T078"),  # ideas
    ("N02 N03 N04", "T058"),  # health care
    ("Z01", "T083"),  # places
]

# A substance also has a type for each thing that it does: cisplatin is a drug as well as a reagent.
ACTION_RULES: list[Rule] = [
    ("D27.505.954.122.085 D27.505.954.248.106", "T195"),  # antibiotics
    ("D27.505.259 D27.720.470", "T130"),  # diagnostic agents, reagents
    ("D27.505", "T121"),  # drugs
    ("D27.888 D27.720.031", "T131"),  # toxic agents, pesticides
]

# MeSH gives no action to many medicines and most supplementary concepts, but it files them in these families.
MEDICINE_FAMILIES = (
    *("D06", "D12.644.548"),  # hormones
    "D12.125",  # amino acids and their derivatives
    *("D12.644.456", "D12.644.641"),  # oligopeptides, cyclic peptides
    *("D12.776.124.486.485.114.224", "D20.215.401"),  # monoclonal antibodies, immune sera
    "D12.776.828",  # recombinant proteins
    *("D23.119", "D12.776.034.841"),  # blood products: clotting factors, serum albumin
    *("D01.268.549", "D01.268.552"),  # alkali and alkaline earth metals, which are given as salts
    *("D01.362.670", "D01.362.641"),  # oxygen and the noble gases
    *("D10.212", "D10.627"),  # fats and oils
)
# Any other small molecule may be a drug too, unless its types or its actions say that it is something else.
SMALL_MOLECULES = (
    *("D01", "D02", "D03", "D04"),  # inorganic and organic chemicals
    *("D09.067", "D09.408", "D09.698", "D09.811"),  # amino sugars, glycosides, polysaccharides, sugar acids
    *("D13.570", "D13.695.578.424"),  # nucleosides, oligonucleotides
)
NOT_MEDICINES = (
    *("D01.268", "D01.496", "D01.552"),  # elements, isotopes and metals
    *("D01.045", "D01.339"),  # water and other alkalies, free radicals
    *("D10.570", "D23.767.193"),  # cholesterol and other membrane lipids, bile pigments
)
DRUG_THERAPY = ("E02.319",)
# NLM typed some publication types, study designs and protocols as therapies. They are ways of studying one.
RESEARCH = ("V", "E05.318", "E05.337", "E05.581", "E02.183")
# A supplementary concept for a gene's product has a name such as "TP53 protein, human".
GENE_PRODUCT = re.compile(r"\b(?:protein|microRNA|RNA)\b.*, | protein$")


class _Rules:
    def __init__(self, rules: list[Rule]) -> None:
        self._types = [types.split() for _, types in rules]
        self._rank: dict[str, int] = {}
        for rank, (branches, _) in enumerate(rules):
            for branch in branches.split():
                if branch.startswith(tuple(self._rank)):
                    raise ValueError(f"the rule for {branch} can never apply, because an earlier rule covers it")
                self._rank[branch] = rank
        self._pattern = re.compile("|".join(map(re.escape, self._rank)))

    def types(self, tree_numbers: Iterable[str]) -> list[str]:
        ranks = [self._rank[found[0]] for number in tree_numbers if (found := self._pattern.match(number))]
        return self._types[min(ranks)] if ranks else []


_TREE, _ACTIONS = _Rules(TREE_RULES), _Rules(ACTION_RULES)
Places = Collection[str]
"""These are the tree numbers of one descriptor."""


def descriptor_types(places: Places, actions: Iterable[Places], stated: Collection[str] = ()) -> set[str]:
    """Return the types that NLM has `stated`, if any, or else derive them from the tree and the actions.

    Either way, whatever may be given as a medicine is a drug, and no way of doing research is a therapy.
    """
    roles = _roles(actions)
    types = set(stated) or {*_TREE.types(places), *roles}
    is_small_molecule = _any_under(places, SMALL_MOLECULES) and not _any_under(places, NOT_MEDICINES)
    may_be_a_drug = is_small_molecule and OTHER_ROLES.isdisjoint(types)
    if (DRUG in roles or may_be_a_drug or _any_under(places, MEDICINE_FAMILIES)) and ANTIBIOTIC not in types:
        types.add(DRUG)
    if THERAPY in types and _any_under(places, RESEARCH) and not _any_under(places, DRUG_THERAPY):
        types = (types - {THERAPY}) or {RESEARCH_ACTIVITY}
    return types


def supplementary_types(
    name: str,
    headings: Collection[tuple[Places, Collection[str]]],
    actions: Iterable[Places],
    stated: Collection[str] = (),
) -> set[str]:
    """Return a supplementary concept's types, given the tree numbers and types of the headings that it maps to."""
    roles = _roles(actions)
    places = [number for numbers, _ in headings for number in numbers]
    types = set(stated) or {*_TREE.types(places), *roles}
    is_like_a_drug = _any_under(places, SMALL_MOLECULES) or any({DRUG, ANTIBIOTIC} & {*kinds} for _, kinds in headings)
    is_medicine = is_like_a_drug and OTHER_ROLES.isdisjoint(types) and not GENE_PRODUCT.search(name)
    if (DRUG in roles or is_medicine) and ANTIBIOTIC not in types:
        types.add(DRUG)
    return types


def _roles(actions: Iterable[Places]) -> set[str]:
    return {kind for places in actions for kind in _ACTIONS.types(places)}


def _any_under(places: Places, branches: tuple[str, ...]) -> bool:
    return any(number.startswith(branches) for number in places)
