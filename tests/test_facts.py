"""From verdicts to evidence and facts, and what they draw on: ancestors, drugs, novelty and kinds of study."""

import itertools
import random

import numpy as np
import pyarrow as pa
import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import atom, write

from msds_spark.annotate.studies import describe_studies
from msds_spark.corpora import LITERATURE
from msds_spark.stages.facts import update_facts
from msds_spark.supervise.ids import ConceptIds
from msds_spark.supervise.novelty import Novelty
from msds_spark.tables import ALIASES, ANCESTORS, ARTICLES, CONCEPTS, EVIDENCE, FACTS, VERDICTS

# Each has its name, its tree numbers, and any other fields.
RECORDS = [
    ("Diabetes Mellitus", "C18.452.394"),
    ("Type 2 Diabetes", "C18.452.394.750.149"),
    ("Obesity", "C18.654"),
    ("Nausea", "C23.888.821"),
    ("Hypoglycemic Agents", "D27.505.696.422", "ENTRY = Antidiabetics"),
    ("Biguanides", "D02.078.370"),
    ("Metformin", "D02.078.370.450", "PA = Antidiabetics"),
    ("Insulin", "D06.472.699", "PA = Hypoglycemic Agents"),
    ("Amyloid", "D12.776.049"),
    ("Carbon Tetrachloride", "D02.455.526"),
    ("Gastric Bypass", "E04.210.457"),
    ("Patients", "M01.643"),
    ("Ethics", "K01.752.566 F01.829.500.519"),
    ("Morals", "K01.752.566.869 F01.829.500"),
    ("inventformin", "", "HM = *Metformin/analogs & derivatives"),
]
IDS = {name: f"{'D' if places else 'C'}9000{at:02}" for at, (name, places, *_) in enumerate(RECORDS)}
NAMES = {concept_id: name for name, concept_id in IDS.items()}


@pytest.fixture
def mesh(tmp_path):
    def record(name, places, *others):
        fields = [f"{'MH' if places else 'NM'} = {name}", *(f"MN = {place}" for place in places.split()), *others]
        return "\n".join(["*NEWRECORD", *fields, f"UI = {IDS[name]}", "", ""])

    return write(tmp_path / "d2024.bin", "".join(record(*fields) for fields in RECORDS))


def test_ancestors_follow_the_tree_headings_and_actions(msds, mesh):
    def above(name):
        return {NAMES[row["ancestor_id"]] for row in msds.rows(ANCESTORS, concept_id=IDS[name])}

    msds.load(mesh=mesh)
    assert above("inventformin") == {"Metformin", "Biguanides", "Hypoglycemic Agents"}
    assert above("Type 2 Diabetes") == {"Diabetes Mellitus"}
    assert (above("Ethics"), above("Morals"), above("Obesity")) == ({"Morals"}, {"Ethics"}, set())
    drugs = {"Hypoglycemic Agents", "Biguanides", "Metformin", "Insulin", "inventformin"}
    assert {row["name"] for row in msds.rows(CONCEPTS, is_drug=True)} == drugs


@pytest.mark.parametrize("order", [("mesh", "umls"), ("umls", "mesh")])
def test_a_cui_has_its_descriptors_ancestors_and_marks(msds, mesh, tmp_path, order):
    headings = ["Metformin", "Metformin", "Biguanides", "Patients", "Carbon Tetrachloride"]
    names = ["Brandformin", *headings[1:]]
    atoms = [atom(f"C900000{at}", name, descriptor=IDS[headings[at]]) for at, name in enumerate(names)]
    write(tmp_path / "META" / "MRCONSO.RRF", "".join(atoms))
    write(tmp_path / "META" / "MRSTY.RRF", "".join(f"C900000{at}|T121|A1|Name|AT1||\n" for at in range(5)))
    for kind in order:
        msds.load(**{kind: mesh if kind == "mesh" else tmp_path / "META"})
    links = {tuple(names[int(cui[-1])] for cui in row.values()) for row in msds.rows(ANCESTORS)}
    assert links == {("Brandformin", "Metformin"), ("Brandformin", "Biguanides"), ("Metformin", "Biguanides")}
    concepts = msds.rows(CONCEPTS, vocabulary="umls")
    assert [row["name"] for row in concepts if row["is_generic"]] == ["Patients"]
    assert [row["name"] for row in concepts if row["is_drug"]] == names[:3]
    msds.load(terms=write(tmp_path / "mine.csv", "concept_id,semantic_types\nC9000004,T200\n"))
    assert msds.rows(CONCEPTS, concept_id="C9000004")[0]["is_drug"]


def test_verdicts_become_evidence_and_facts(msds, mesh, tmp_path):
    known = "subject,object\n" + "".join(
        f"{IDS[drug]},{IDS['Diabetes Mellitus']}\n" for drug in ("Insulin", "Biguanides")
    )
    msds.load(mesh=mesh, semnet=SAMPLE_KNOWLEDGE["semnet"], pairs=write(tmp_path / "pairs.csv", known))
    articles = [
        {"title": "A randomised trial in adults", "year": 2001},
        {"title": "A cohort of patients", "year": 1999},
        {"title": "Diabetic mice", "year": 2010},
        {"title": "A case report", "year": 2020},
        {"title": "A randomised trial: study protocol", "year": 2024},
        {"title": "Retracted", "year": 1950, "is_retracted": True},
    ]
    verdicts = [
        *((at, "Metformin treats Obesity", "asserted") for at in (0, 1, 2, 5)),
        (3, "Metformin treats Obesity", "negated"),
        (4, "Metformin treats Obesity", "uncertain"),
        (3, "Metformin causes Obesity", "asserted"),
        (3, "Metformin diagnoses Obesity", "asserted"),
        (0, "Insulin treats Type 2 Diabetes", "asserted"),
        (3, "Insulin treats Type 2 Diabetes", "contraindicated"),
        (0, "Insulin causes Type 2 Diabetes", "negated"),
        (0, "Hypoglycemic Agents treats Type 2 Diabetes", "asserted"),
        (0, "Metformin treats Diabetes Mellitus", "asserted"),
        (1, "Gastric Bypass treats Obesity", "asserted"),
        (2, "Amyloid causes Nausea", "asserted"),
        (0, "Metformin treats Patients", "asserted"),
    ]

    def verdict(at, fact, said):
        (relation,) = {"treats", "causes", "diagnoses"} & set(fact.split())
        subject, object_ = (IDS[name] for name in fact.split(f" {relation} "))
        ids = {"doc_id": str(at), "subject_id": subject, "relation": relation, "object_id": object_}
        return ids | {"verdict": said, "score": 0.75 if said == "asserted" else 1, "sentences": 2, "model": "m"}

    rows = [{"doc_id": str(at), "is_retracted": False} | row for at, row in enumerate(articles)]
    msds.lake.append(ARTICLES, pa.Table.from_pylist(rows, ARTICLES.schema))
    msds.lake.append(VERDICTS, pa.Table.from_pylist([verdict(*one) for one in verdicts], VERDICTS.schema))

    def derive(job):
        with job.stage("facts"):
            update_facts(job.tables, LITERATURE, "m")

    msds(derive)
    facts = {"{subject_name} {relation} {object_name}".format(**row): row for row in msds.rows(FACTS)}
    expected = {
        **{"doc_ids": ["0", "1", "2"], "documents": 3, "sentences": 6, "best_score": 0.75},
        **{"negated": 1, "contraindicated": 0, "uncertain": 1, "first_year": 1999, "last_year": 2010},
        **{"randomized_trials": 1, "human_studies": 2, "evidence_score": 4 + 2 + 0.25 - 1},
    }
    assert {name: facts["Metformin treats Obesity"][name] for name in expected} == expected
    assert facts["Insulin treats Type 2 Diabetes"]["evidence_score"] == 4 - 1
    assert {fact: (row["is_novel"], row["is_side_effect"], row["is_conflicting"]) for fact, row in facts.items()} == {
        "Metformin treats Obesity": (True, False, True),
        "Metformin causes Obesity": (None, True, True),
        "Metformin diagnoses Obesity": (None, False, False),
        "Insulin treats Type 2 Diabetes": (False, False, False),
        "Hypoglycemic Agents treats Type 2 Diabetes": (False, False, False),
        "Metformin treats Diabetes Mellitus": (True, False, False),
        "Gastric Bypass treats Obesity": (None, False, False),
        "Amyloid causes Nausea": (None, False, False),
    }
    assert len(msds.rows(EVIDENCE)) == len(verdicts) - 2
    (denied,) = msds.rows(EVIDENCE, subject_name="Insulin", relation="causes")
    assert [denied[name] for name in ("study", "year", "is_human", "weight")] == ["randomized trial", 2001, True, -4]


def test_novelty_agrees_with_its_definition():
    rng, size = random.Random(0), 40
    above = {}
    for concept in range(size):
        parents = rng.sample(range(concept), min(concept, rng.choice([0, 1, 1, 2])))
        above[concept] = {concept}.union(*(above[parent] for parent in parents))
    known = {(rng.randrange(size), rng.randrange(size)) for _ in range(12)}
    generic = min(known)[1]
    novelty = Novelty(
        ConceptIds(pa.array(map(str, range(size))), ALIASES.arrow([])),
        np.arange(size) == generic,
        np.ones(size, bool),
        ANCESTORS.arrow([(str(one), str(other)) for one in above for other in above[one] - {one}]),
        {"treats": np.array(sorted(subject << 32 | object_ for subject, object_ in known))},
    )
    pairs = list(itertools.product(range(size), repeat=2))
    facts = [{"subject_id": str(subject), "relation": "treats", "object_id": str(ill)} for subject, ill in pairs]
    assert novelty(pa.RecordBatch.from_pylist(facts)).to_pylist() == [
        not any(
            subject in above[drug] and (object_ in above[ill] or ill in above[object_])
            for drug, ill in known
            if generic not in (drug, ill)
        )
        for subject, object_ in pairs
    ]


@pytest.mark.parametrize(
    ("text", "types", "headings", "study", "is_human"),
    [
        ("X for Y|", "Randomized Controlled Trial", "Humans", "randomized trial", True),
        ("X for Y|", "Randomized Controlled Trial;Clinical Trial Protocol", "Humans", "other", True),
        ("X for Y: study protocol for a randomised trial|", "Randomized Controlled Trial", "Humans", "other", True),
        ("X for Y: a randomised trial|Patients will be randomised to X or Z.", "", "", "other", True),
        ("X for Y|Sixty were randomly assigned to X or placebo.", "Journal Article", "", "randomized trial", True),
        ("X for Y|Sixty mice were randomly assigned to X or saline.", "", "", "laboratory", False),
        ("X for Y|", "Randomized Controlled Trial", "Animals;Dogs", "laboratory", False),
        ("X for Y: an open-label, non-randomized study|", "", "", "trial", True),
        ("X for Y: a meta-analysis of randomised trials|It had 900 patients.", "REVIEW", "", "meta-analysis", True),
        ("X for Y|We review what is known.", "", "", "review", None),
        ("X for Y|A 54-year-old took X.", "", "", "case report", True),
        ("X for Y|", "", "Humans;Retrospective Studies", "observational", True),
        ("X for Y|", "", "Humans;Cell Line, Tumor", "laboratory", False),
        ("X for Y|Randomised trials are needed.", "", "", "other", None),
    ],
)
def test_kinds_of_study(text, types, headings, study, is_human):
    title, abstract = text.split("|")
    lists = (pa.array([list(filter(None, names.split(";")))], pa.list_(pa.string())) for names in (types, headings))
    columns = [[title], pa.array([abstract or None], pa.string()), *lists]
    (found,) = describe_studies(
        pa.record_batch(columns, ["title", "abstract", "publication_types", "headings"])
    ).to_pylist()
    assert (found["study"], found["is_human"]) == (study, is_human)
