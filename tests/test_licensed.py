"""UMLS and SemMedDB are licensed. These tests use invented files and stand-ins in their layouts."""

import gzip

import pytest
from conftest import SAMPLE_KNOWLEDGE
from hypothesis import given
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, predication, write, write_umls

from msds_spark.errors import UserError
from msds_spark.sources.semmeddb import read_predications
from msds_spark.sources.umls import find_rrf, read_rrf
from msds_spark.tables import CONCEPTS, EXAMPLES, PREDICATIONS, REJECTS, SENTENCES, TERMS


def test_filters(msds, tmp_path):
    def names(**filters):
        msds.load(umls=write_umls(tmp_path), **{f"umls_filter__{key}": value for key, value in filters.items()})
        return {row["term"] for row in msds.rows(TERMS, concept_id="C9000001")}

    assert names() == {"Asthma", 'Wheezy "chest'}
    assert {row["name"] for row in msds.rows(CONCEPTS, descriptor_id="D900002")} == {"Budesonide", "Inventicort"}
    assert names(languages=["fre"]) == {"Asthme"}
    assert names(sources=["SNOMEDCT_US"], suppressed=True) == {'Wheezy "chest', "Phthisic"}
    assert msds.rows(CONCEPTS, concept_id="C9000001")[0]["descriptor_id"] == "D900001"


@given(st.lists(st.integers(1, 400), min_size=1, max_size=3, unique=True))
def test_parts_may_be_cut_anywhere(tmp_path_factory, cuts):
    folder = write_umls(tmp_path_factory.mktemp("META"))

    def read():
        return [
            row
            for block in read_rrf("MRCONSO", find_rrf([folder])["MRCONSO"], ["CUI", "STR"])
            for row in block.to_pylist()
        ]

    whole, content = read(), (folder / "MRCONSO.RRF").read_bytes()
    (folder / "MRCONSO.RRF").unlink()
    edges = [0, *sorted(cuts), len(content)]
    for at, letter in enumerate("abcd"[: len(cuts) + 1]):
        write(folder / f"MRCONSO.RRF.a{letter}.gz", gzip.compress(content[edges[at] : edges[at + 1]]))
    assert read() == whole
    (folder / "MRCONSO.RRF.aa.gz").unlink()
    with pytest.raises(UserError, match="one is missing"):
        read()


def test_a_truncated_metathesaurus_commits_nothing(msds, tmp_path):
    path = write_umls(tmp_path) / "MRCONSO.RRF"
    write(path, path.read_bytes()[:-20])
    with pytest.raises(UserError, match=r"MRCONSO\.RRF: this is truncated"):
        msds.load(umls=tmp_path)
    assert not msds.lake.has(TERMS)


def predications(path):
    blocks = list(read_predications(path))
    return [row for block in blocks for row in block.rows.to_pylist()], [at for block in blocks for at in block.corrupt]


def test_csv_and_dump_agree(data):
    samples = data / "umls_layout" / "samples"
    rows, corrupt = predications(samples / "CONSTRUCTED_PREDICATION.csv.gz")
    assert (len(rows), corrupt) == (21, [])
    assert predications(samples / "CONSTRUCTED_PREDICATION.sql") == (rows, [])


@given(st.text(st.sampled_from("ab ,'\"\\();é"), max_size=12), st.booleans())
def test_any_name_survives_either_format(tmp_path, name, is_dump):
    quote = "'" if is_dump else '"'
    escaped = name.replace("\\", "\\\\").replace(quote, f"\\{quote}")
    row = f"1,2,~3~,~TREATS~,~C0000001||920~,~{escaped}~,~phsu~,1,~C0000002~,~b~,~dsyn~,0".replace("~", quote)
    text = (
        f"-- a dump\nINSERT INTO `PREDICATION` VALUES ({row}),({row},NULL,NULL,NULL);\n"
        if is_dump
        else f"{row}\r\n{row},\\N,\\N,\\N"
    )
    rows, corrupt = predications(write(tmp_path / "p", text.encode("latin-1")))
    assert [(row["subject_ids"], row["subject_name"], row["object_novelty"]) for row in rows] == [
        (["C0000001", "920"], name, False)
    ] * 2
    assert not corrupt


def test_a_corrupt_row_costs_only_itself(tmp_path):
    good = predication(1, "TREATS", "C0000001", "C0000002")
    text = good + good.replace("C0000002", "1|humn") + good.replace('"a"', '"a') + good + good[:30]
    rows, corrupt = predications(write(tmp_path / "p.csv", text))
    assert (len(rows), corrupt) == (2, [2, 3, 5])
    for name, content in ("other.csv", "a,b\n1,2\n"), ("cut.sql", "INSERT INTO `P` VALUES (1,2),(3,'fo"):
        with pytest.raises(UserError, match=name):
            predications(write(tmp_path / name, content))


def test_semmeddb_filters_negatives(msds, tmp_path):
    medline = write(
        tmp_path / "a.xml",
        article_set(article(1, "Inventicort or budesonide for asthma, cough or a common cold", "", THERAPY)),
    )
    rows = [
        predication(1, "TREATS(INFER)", "C8000002|920", "C9000003"),  # by a retired CUI
        predication(2, "NEG_TREATS", "C9000002", "C9000004"),
        predication(3, "TREATS", "C7000000", "C9000004"),
        "corrupt\n",
    ]
    semmeddb = write(tmp_path / "PREDICATION.csv", "".join(rows))
    msds.load(semmeddb=semmeddb)
    counts = msds(
        medline=medline, umls=write_umls(tmp_path / "META"), semmeddb=semmeddb, semnet=SAMPLE_KNOWLEDGE["semnet"]
    )
    assert (len(msds.rows(PREDICATIONS)), len(msds.rows(REJECTS))) == (3, 1)
    assert (counts["known_pairs"], counts["known_pairs_in_the_vocabulary"]) == (2, 1)

    def labels():
        return {(row["subject_id"][-1], row["object_id"][-1]): row["label"] for row in msds.rows(EXAMPLES)}

    assert labels() == {("2", "1"): 1, ("7", "1"): 1, ("7", "3"): 0, ("2", "4"): 0, ("7", "4"): 0}
    msds(pairs=write(tmp_path / "pairs.csv", "subject,object\nD900002,D900004\n"))  # MeSH ids reach each of their CUIs
    assert labels() == {("2", "1"): 1, ("7", "1"): 1, ("7", "3"): 0}


def test_semmeddb_against_mesh_alone_is_an_error(new_lake, tmp_path):
    semmeddb = write(tmp_path / "PREDICATION.csv", predication(1, "TREATS", "C9000002", "C9000001"))
    with pytest.raises(UserError, match=r"PREDICATION\.csv: its CUIs match nothing"):
        new_lake().load(semmeddb=semmeddb, **SAMPLE_KNOWLEDGE)
    other_order = new_lake()
    other_order.load(semmeddb=semmeddb)
    with pytest.raises(UserError, match=r"PREDICATION\.csv: its CUIs match nothing"):
        other_order(**SAMPLE_KNOWLEDGE)


def test_the_two_routes_and_metamaplite_find_the_same_positives(new_lake, data):
    def positives(msds):
        places = ("doc_id", "sentence_index", "subject_start", "subject_end", "object_start", "object_end")
        return {tuple(row[name] for name in places) for row in msds.rows(EXAMPLES, label=1)}

    common = {"medline": data / "pubmed" / "exports" / "rct_*", "semnet": data / "semnet"}
    by_mesh, by_umls = new_lake(), new_lake()
    by_mesh(mesh=data / "mesh" / "desc2024.xml.gz", **common)
    by_umls(umls=data / "umls_layout", semmeddb=data / "umls_layout" / "PREDICATION.csv.gz", **common)
    builtin = positives(by_mesh)
    assert len(builtin & positives(by_umls)) >= 0.95 * len(builtin | positives(by_umls)) > 200

    by_mesh(annotator="metamaplite")
    assert {row["annotator"].split("/")[0] for row in by_mesh.rows(SENTENCES)} == {"metamaplite"}
    assert len(builtin & positives(by_mesh)) > 0.5 * len(builtin)
