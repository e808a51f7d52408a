from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import write

from msds_spark.demo import SAMPLE
from msds_spark.errors import UserError
from msds_spark.sources.files import find_files
from msds_spark.sources.mesh import MeshRecord, read_mesh
from msds_spark.sources.pairs import read_pairs
from msds_spark.sources.semnet import read_semnet
from msds_spark.stages.load_knowledge import RELATIONS
from msds_spark.tables import CONCEPTS, TERMS
from msds_spark.vocabulary.mesh import Mesh


def pairs(path):
    found, rejects = read_pairs(path, RELATIONS, "treats")
    return [pair[:3] for pair in found], rejects


@given(
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "Known pairs\n\n"]),
    cell=st.sampled_from([str, str.upper, str.lower, '"{}"'.format, " {} ".format]),
    order=st.permutations(range(3)),
)
def test_pairs_as_people_save_them(tmp_path, delimiter, newline, above, cell, order):
    rows = [
        ("Subject", "Relation", "Object"),
        ("D900001", "Treats", "MESH:D900002"),
        ("", "", ""),
        ("C900003", "prevents", "D900000004"),
    ]
    text = above + "\n".join(delimiter.join(cell(row[at]) for at in order) for row in rows)
    expected = [("D900001", "treats", "D900002"), ("C900003", "prevents", "D900000004")]
    assert pairs(write(tmp_path / "p.csv", text.replace("\n", newline))) == (expected, [])


def test_bad_pairs_are_rejected_by_line(tmp_path):
    text = "subject,relation,object\naspirin,treats,D900002\nD900001,cures,D900002\nD900001\nD900001,treats,D900002\n"
    found, rejects = pairs(write(tmp_path / "p.csv", text))
    assert len(found) == 1
    assert [reject.position for reject in rejects] == [2, 3, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "needs a header"),
        ("subject,object\naspirin,pain\n", "line 2"),
        ('subject,object\n"D900001,D900002\n', "malformed"),
    ],
)
def test_unusable_pair_files(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"p\.csv.*{cause}"):
        pairs(write(tmp_path / "p.csv", text))


def test_semnet_by_id_and_by_name(data):
    links = read_semnet([data / "semnet"])
    assert sum(link.relation == "treats" for link in links) == 56
    assert read_semnet([data / "semnet" / "SRDEF", data / "semnet" / "SRSTRE2"]) == links


def test_semnet_faults(tmp_path):
    with pytest.raises(UserError, match="not the Semantic Network"):
        read_semnet([tmp_path])
    write(tmp_path / "2023AA" / "SRDEF", (SAMPLE / "semnet" / "SRDEF").read_bytes())
    write(tmp_path / "2023AA" / "SRSTRE1", "T121|T154|T047|\r\nT121|T154|T0")
    with pytest.raises(UserError, match="SRSTRE1: line 2 is truncated"):
        read_semnet([tmp_path])


def test_mesh_xml_and_ascii_agree(data):
    def essentials(name):
        return {
            r.concept_id: (r.name, {r.name, *r.terms}, r.tree_numbers, r.actions)
            for r in read_mesh(data / "mesh" / name)
        }

    from_xml = essentials("desc2024.xml.gz")
    assert len(from_xml) == 30_764
    assert from_xml == essentials("d2024.bin.gz")


def test_nlms_own_mesh_files(data):
    def first(name):
        return next(read_mesh(data / "mesh" / "samples" / name))

    assert (
        set(first("desc2014_head.xml").semantic_types)
        == set(first("d2010_excerpt.bin").semantic_types)
        == {"T109", "T195"}
    )
    assert "A-23187" in first("d2010_excerpt.bin").terms
    assert first("supp2016_sample.xml").mapped_to[:2] == ["Atropine Derivatives", "Camphor"]


def test_truncated_ascii_mesh(tmp_path):
    text = (SAMPLE / "mesh.bin").read_text()
    with pytest.raises(UserError, match=r"d\.bin.*truncated"):
        list(read_mesh(write(tmp_path / "d.bin", text.rstrip()[:-3])))


def test_mesh_files_load_in_any_order():
    drug_class = MeshRecord("D900001", "Remedies", [], ["D27.505.1"], [], [], [])
    files = {
        "d2020.bin": [MeshRecord("D900002", "Old name", ["Gone"], ["C01"], ["T184"], [], [])],
        "desc2024.xml": [drug_class, MeshRecord("D900002", "New name", ["Old name"], ["C04"], [], [], [])],
        "desc2023.xml": [MeshRecord("D900003", "Amides", [], ["D02.065"], [], [], [])],
        "supp2024.xml": [MeshRecord("C900004", "inventamide", [], [], [], ["Remedies"], ["Amides"])],
    }
    for order in permutations(files):
        concepts, terms = CONCEPTS.arrow([]), TERMS.arrow([])
        for name in order:
            mesh = Mesh(concepts, terms)
            mesh.add(name, files[name])
            concepts, terms = mesh.concepts(), mesh.terms()
        assert concepts["name"].to_pylist() == ["inventamide", "Remedies", "New name", "Amides"]
        assert concepts["semantic_types"].to_pylist() == [["T109", "T121"], ["T121"], ["T184"], ["T109", "T121"]]
        assert terms["term"].to_pylist() == ["inventamide", "Remedies", "New name", "Old name", "Amides"]


def test_folders_and_globs(tmp_path):
    for name in "a.xml.gz", "a.xml.gz.md5", "README.txt", "._a.xml", "updates/b.XML", "a_stats.html":
        write(tmp_path / name, "")
    expected = [tmp_path / "a.xml.gz", tmp_path / "updates" / "b.XML"]
    assert find_files([tmp_path, tmp_path / "a*.gz"], (".xml", ".txt")) == expected
    with pytest.raises(UserError, match=r"updates: this folder has no \.bin"):
        find_files([tmp_path / "updates"], (".bin",))
    with pytest.raises(UserError, match="no such file"):
        find_files([tmp_path / "*.nbib"], ())
