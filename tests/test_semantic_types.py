import pyarrow as pa
import pytest

from msds_spark.sources.mesh import MeshRecord, read_mesh
from msds_spark.sources.pairs import read_pairs
from msds_spark.tables import CONCEPTS, TERMS
from msds_spark.vocabulary import tree_types
from msds_spark.vocabulary.mesh import Mesh

TREATMENTS = {"T121", "T195", "T061", "T074", "T203"}


def descriptor(number, name, places, types="", actions=()):
    return MeshRecord(f"D9{number:05}", name, [], places.split(), types.split(), list(actions), [])


def supplementary(number, name, *headings, actions=()):
    return MeshRecord(f"C9{number:05}", name, [], [], [], list(actions), list(headings))


EXPECTED = [
    (descriptor(1, "Tumour Remedies", "D27.505.954.248"), "T121"),
    (descriptor(2, "Reagents", "D27.720.470.410"), "T120"),
    (descriptor(3, "Inventplatin", "D01.710", actions=["Tumour Remedies", "Reagents"]), "T121 T130 T197"),
    (descriptor(4, "Invented Dye", "D02.1", actions=["Reagents"]), "T109 T130"),
    (descriptor(5, "Invented Hormone", "D06.472.1", "T125"), "T121 T125"),
    (descriptor(6, "Antibodies, Monoclonal", "D12.776.124.486.485.114.224"), "T116 T121 T129"),
    (descriptor(7, "Kinases", "D08.811.1"), "T116 T126"),
    (descriptor(8, "Lung Tumours", "C08.785 C04.588"), "T191"),
    (descriptor(9, "Nerve Cells", "A08.675 A11.671"), "T025"),
    (descriptor(10, "Invented Trial", "V03.175.1", "T061 T170"), "T170"),
    (descriptor(11, "Invented Trials as Topic", "E05.318.1", "T061"), "T062"),
    (descriptor(12, "Invented Sterol", "D04.210.1 D10.570.938.1"), "T109"),
    (supplementary(1, "inventumab", "Antibodies, Monoclonal"), "T116 T121 T129"),
    (supplementary(2, "INV1 protein, human", "Invented Hormone"), "T109 T125"),
    (supplementary(3, "invented kinase", "Kinases"), "T116 T126"),
    (supplementary(4, "invented stain", "Invented Dye", actions=["Reagents"]), "T109 T130"),
]


def mesh_of(*files):
    mesh = Mesh(CONCEPTS.arrow([]), TERMS.arrow([]))
    for records in files:
        mesh.add("mesh", records)
    return mesh


def types_of(mesh):
    concepts = mesh.concepts()
    return dict(zip(concepts["concept_id"].to_pylist(), concepts["semantic_types"].to_pylist(), strict=True))


def test_types_follow_from_the_tree_and_the_actions():
    assert types_of(mesh_of(record for record, _ in EXPECTED)) == {
        record.concept_id: types.split() for record, types in EXPECTED
    }


def test_stored_types_are_corrected():
    mesh = mesh_of(record for record, _ in EXPECTED)
    outdated = [record.semantic_types or ["T047"] for record, _ in sorted(EXPECTED)]
    at = CONCEPTS.schema.get_field_index("semantic_types")
    stored = mesh.concepts().set_column(at, "semantic_types", pa.array(outdated))
    assert Mesh(stored, mesh.terms()).concepts() == Mesh(mesh.concepts(), mesh.terms()).concepts() == mesh.concepts()


@pytest.mark.parametrize("later", ["C04", "C04.1"])
def test_a_rule_that_another_hides_is_refused(later):
    with pytest.raises(ValueError, match="can never apply"):
        tree_types._Rules([("C04", "T191"), (later, "T047")])


@pytest.mark.parametrize("name", ["desc2024.xml.gz", "d2024.bin.gz"])
def test_known_drugs_can_be_treatments(data, name):
    pairs, _ = read_pairs(data / "known_pairs" / "drug_indications.tsv.gz", ["treats", "prevents"], "treats")
    drugs = {pair[0] for pair in pairs}
    types = types_of(mesh_of(read_mesh(data / "mesh" / name)))
    found = [not TREATMENTS.isdisjoint(types[drug]) for drug in drugs & types.keys()]
    assert sum(found) / len(found) >= 0.97
