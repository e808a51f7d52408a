"""The joint model, from labels to facts. Every text is invented, and the encoder is tiny and starts at random."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch
from conftest import SAMPLE_KNOWLEDGE, predict_lake
from hypothesis import given
from hypothesis import strategies as st
from invented import article, article_set, invented_trials, terms, write, write_tiny_encoder
from processes import cli
from safetensors.numpy import load_file, save_file

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.errors import UserError
from msds_spark.lake.examples import example_slices
from msds_spark.lake.vocabulary import read_knowledge_with_tree, read_terms
from msds_spark.sources.labeled.pubtator import read_documents
from msds_spark.supervise.knowledge import Knowledge
from msds_spark.supervise.pairs import MentionBatch
from msds_spark.supervise.verdicts import Statements, settle
from msds_spark.tables import ALIASES, ASSERTIONS, CONCEPTS, EVIDENCE, LABELED, LABELED_DOCUMENTS, RELATIONS
from msds_spark.vocabulary.generic import is_generic
from msds_training.abstracts import annotated
from msds_training.joint.claims import choose_claims, with_outcomes
from msds_training.joint.documents import KINDS, Documents
from msds_training.joint.features import Reading, claim_features
from msds_training.joint.judge import FEATURES
from msds_training.joint.sentences import CLASSES, MARKER, Tokeniser, masked
from msds_training.joint.wording import names_a_practice, worded
from msds_training.joint_training.invented import from_templates
from msds_training.joint_training.labels import by_indexing
from msds_training.models.hub import load_tokenizer
from msds_training.storage import load_model
from msds_training.text import Extractor

GOLD = """\
7|t|Budesonide for asthma in a small town.
7|a|We gave budesonide to 5 people with asthma there. Cough developed after budesonide.
7\t0\t10\tBudesonide\tChemicalEntity\tD900002
7\t15\t21\tasthma\tDiseaseOrPhenotypicFeature\tD900001
7\t83\t88\tCough\tDiseaseOrPhenotypicFeature\tD900007
7\tNegative_Correlation\tD900001\tD900002\tNovel
7\tPositive_Correlation\tD900002\tD900007\tNo
7\tAssociation\tD900001\tD900007\tNo
"""


@pytest.fixture(scope="module")
def joint(new_lake):
    msds = new_lake()
    folder = msds.root.parent
    trials = article_set(
        *invented_trials(range(10, 200), qualifiers="therapeutic use/adverse effects"),
        article(5, "A note.", "Metformin reduced obesity in rats."),
    )
    msds(medline=write(folder / "trials.xml", trials), recipe="default", relation="treats", **SAMPLE_KNOWLEDGE)
    other = (
        GOLD.replace("7|", "8|").replace("\n7\t", "\n8\t").replace("small town", "city").replace("5 people", "6 people")
    )
    other = other.replace("Cough developed", "Cough came")
    gold = (
        write(
            folder / "gold_test.txt",
            GOLD.replace("Cough developed", "Budesonide relieved asthma. Later, cough developed"),
        ),
        write(folder / "gold_train.txt", other),
    )
    assert cli("load", "labeled", *gold, "--format", "pubtator", "--name", "gold", "--lake", msds.root) == 0
    msds.model = folder / "joint"
    encoder = write_tiny_encoder(folder / "encoder", "we gave to people with developed after for symptom not relieved")
    options = "--encoder", encoder, "--labeled", "gold", "--epochs", 3, "--learning-rate", 0.003
    assert (
        cli("train", "--relation", "all", "--model", "encoder", *options, "--lake", msds.root, "--out", msds.model) == 0
    )
    return msds


@pytest.fixture(scope="module")
def read(sample_lake):
    annotator, knowledge = BuiltinAnnotator(read_terms(sample_lake.lake)), read_knowledge_with_tree(sample_lake.lake)

    def documents(*abstracts, title="A study."):
        rows = pa.table(
            {
                "doc_id": list(map(str, range(len(abstracts)))),
                "title": [title] * len(abstracts),
                "abstract": abstracts,
            }
        )
        return Documents(MentionBatch(annotated(rows, annotator).combine_chunks().to_batches()[0], knowledge))

    return documents


def verdicts(documents, assertions, stated=0.9, judged=0.9, alone=0.0):
    """Settle claims of `treats`, given each pair's assertion as though the encoder had read it."""
    treats, said = np.eye(len(RELATIONS))[0], np.array([ASSERTIONS.index(one) for one in assertions], np.int64)
    scores = np.tile(stated * treats, (len(documents.pairs), 1))
    reading = Reading(scores, np.eye(len(ASSERTIONS))[said])
    claims = choose_claims(documents, reading, np.tile(judged * treats, (len(documents.claims), 1)), 0.5, 0.35)
    claims = with_outcomes(
        documents, claims, lambda which: Reading(*(np.tile(one * treats, (len(which), 1)) for one in (alone, 1)))
    )
    return settle(Statements(documents.pairs, scores, said), RELATIONS, claims).verdicts.to_pylist()


def test_a_conclusion_overrules_the_background_and_the_aim(read):
    documents = read("Metformin is used in obesity. Metformin did not improve obesity. Does metformin help obesity?")
    (found,) = verdicts(documents, ["asserted", "negated", "uncertain"])
    assert (found["verdict"], found["sentence_index"], found["sentences"]) == ("negated", 2, 1)


@pytest.mark.parametrize(
    ("answer", "verdict", "shown"),
    [
        ("Metformin reduced it greatly.", "asserted", 2),
        ("Metformin was not effective.", "negated", 2),
        ("Metformin was bought locally.", "uncertain", 1),
        ("The risks of metformin outweigh the benefits.", "negated", 2),
        ("The risks of metformin do not outweigh the benefits.", "uncertain", 1),
        ("The benefits of metformin outweigh the risks.", "uncertain", 1),
    ],
)
def test_an_aim_is_answered_by_a_sentence_that_names_only_the_subject(read, answer, verdict, shown):
    (found,) = verdicts(read(f"We studied metformin in obesity. {answer}"), ["uncertain"])
    assert (found["verdict"], found["sentence_index"]) == (verdict, shown)
    assert found["sentence"][found["subject_start"] : found["subject_end"]].lower() == "metformin"
    assert (found["object_start"] is None) == (shown == 2)


@pytest.mark.parametrize(
    "sentence",
    [
        "Metformin was not associated with adverse events.",
        "Metformin did not reduce side effects.",
        "Metformin was well tolerated.",
        "Each member of the group received metformin.",
        "Most patients remained on metformin.",
        "Trials are needed to find the dose of metformin that gives this benefit.",
    ],
)
def test_a_sentence_on_safety_or_with_no_result_answers_no_aim(read, sentence):
    (found,) = verdicts(read(f"We studied metformin in obesity. {sentence}"), ["uncertain"], alone=0.9)
    assert found["verdict"] == "uncertain"


def test_the_encoder_finds_an_outcome_that_the_rules_miss(read, joint):
    documents = read("We studied metformin in obesity. With diuretics, metformin worked.")
    found = [verdicts(documents, ["uncertain"], alone=alone)[0]["verdict"] for alone in (0.1, 0.9)]
    assert found == ["uncertain", "asserted"]

    model, both = load_model(joint.model)[0].eval(), read("With diuretics, metformin worked in patients with obesity.")
    subjects = np.flatnonzero(documents.is_subject)
    assert model.read_alone(documents, subjects).relations[1:] == pytest.approx(model.read(both).relations, abs=1e-4)


@pytest.mark.parametrize(("last", "verdict"), [("She has pain.", "uncertain"), ("She denies pain.", "negated")])
def test_two_concepts_need_not_share_a_sentence(read, last, verdict):
    (found,) = verdicts(read(f"She took metformin. {last}"), [])
    assert (found["verdict"], found["sentence"], found["sentences"], found["subject_start"]) == (verdict, last, 0, None)
    assert verdicts(read(f"She took metformin. {last}"), [], judged=0.1) == []


def test_a_trials_adverse_events_are_labelled_as_caused_by_the_drug_in_its_title(read):
    documents = read("Furosemide was allowed. Adverse events included nausea.", title="Metformin in obesity.")
    documents.mentions.heading_sets = documents.mentions.nearby_sets = np.zeros(len(documents.kind), np.uint32)
    caused = documents.claims.only(by_indexing(documents).argmax(1) == CLASSES.index("causes")).columns()
    assert (caused["subject_id"].tolist(), caused["object_id"].tolist()) == (["D900011"], ["D900013"])


def test_a_drug_is_preferred_to_its_class(read):
    documents = read("Diuretics such as furosemide relieve edema.")
    (found,) = verdicts(documents, ["asserted"] * 2)
    assert found["sentence"][found["subject_start"] : found["subject_end"]] == "furosemide"


def test_a_claims_features_do_not_depend_on_the_other_documents(read):
    def features(documents):
        return claim_features(documents, Reading(*np.full((2, len(documents.pairs), 4), 0.3, np.float32)))

    text, other = "Metformin helps obesity. It caused nausea.", "Diuretics and furosemide relieve edema. Pain too."
    assert np.array_equal(features(read(text)), features(read(other, text, other))[4:6])


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("Metformin markedly attenuated obesity.", ["treats"]),
        ("Propranolol reduced the risk of tremor.", ["prevents"]),
        ("Nausea is a side effect of metformin.", ["causes"]),
        ("Metformin reduced furosemide-induced nausea.", ["treats", "causes"]),
        ("Furosemide was associated with higher odds of nausea.", ["causes"]),
        ("We adjusted for metformin and obesity.", ["NA"]),
    ],
)
def test_rules_of_wording(read, sentence, wanted):
    assert [CLASSES[label] for label in np.nonzero(worded(read(sentence)))[1]] == wanted


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("Plasma metformin was reduced in obesity.", []),
        ("Metformin (MET) levels fell in obesity.", []),
        ("Furosemide eased amoxicillin-resistant pneumonia.", ["Furosemide"]),
        ("Antibodies against metformin eased obesity.", []),
        ("Albuterol eased metformin-intolerant asthma.", ["Albuterol"]),
        ("Albuterol eased asthma that was refractory to budesonide.", ["Albuterol"]),
        ("Budesonide cut the use of rescue albuterol in asthma.", ["Budesonide"]),
        ("A metformin-furosemide reuptake blocker eased pain.", []),
        ("Albuterol challenge worsened asthma.", []),
        ("Metformin has anti-inflammatory effects in obesity.", ["Metformin"]),
        ("Metformin effects on obesity were large.", ["Metformin"]),
        ("Diuretic therapy relieved edema.", ["Diuretic"]),
    ],
)
def test_a_substance_that_modifies_another_noun_is_no_subject(read, text, subjects):
    documents = read(text)
    start, end = (edge[documents.is_subject] for edge in (documents.mentions.start, documents.mentions.end))
    assert [text[slice(*span)] for span in zip(start, end, strict=True)] == subjects


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Serotonin levels were low. Serotonin reduced pain.", "protein"),
        ("Serotonin levels were low. An infusion of serotonin reduced pain.", "drug"),
        ("Serotonin reduced pain.", "drug"),
        ("Metformin levels were low. Metformin reduced pain.", "drug"),
    ],
)
def test_a_substance_that_is_measured_and_never_given_is_the_bodys_own(text, kind):
    amines = [("Biogenic Amines", "D02.092.211", "D001679"), ("Serotonin", "D02.092.211.215", "D900099")]
    rows = [{"name": name, "tree_numbers": [place], "concept_id": ui} for name, place, ui in amines]
    rows += [{"name": "Metformin", "tree_numbers": ["D02.078"], "concept_id": "D900011"}]
    rows = [row | {"semantic_types": ["T121"], "is_drug": True} for row in rows]
    rows += [{"name": "Pain", "tree_numbers": ["C23"], "concept_id": "D900030", "semantic_types": ["T184"]}]
    more = {"actions": [], "mapped_to": []}
    concepts = pa.Table.from_pylist(
        [row | more | {"descriptor_id": row["concept_id"]} for row in rows], CONCEPTS.schema
    )
    knowledge = Knowledge(concepts, ALIASES.arrow([]), [])
    knowledge.set_tree(concepts)
    annotator = BuiltinAnnotator(terms(**{row["concept_id"]: [row["name"]] for row in rows}))
    (sentences,) = annotated(pa.table({"doc_id": ["1"], "title": [""], "abstract": [text]}), annotator).to_batches()
    documents = Documents(MentionBatch(sentences, knowledge))
    assert [KINDS[one] for one in documents.kind[documents.pairs.subject]] == [kind]


@pytest.mark.parametrize(
    ("sentence", "is_practice"),
    [
        ("We studied tremor in patients treated with metformin for obesity.", True),
        ("It is unclear why metformin is widely used in obesity.", True),
        ("Patients were randomized to be treated with metformin for obesity.", False),
        ("We studied metformin in obesity.", False),
    ],
)
def test_a_sentence_may_take_a_treatment_for_granted(read, sentence, is_practice):
    documents = read(sentence)
    assert names_a_practice(documents, np.array([len(documents.pairs) - 1])).tolist() == [is_practice]


def test_the_heads_keep_float32_when_the_encoder_does_not(joint):
    model, kinds = load_model(joint.model)[0].eval(), []
    for head in model.pair, model.output:
        head.register_forward_hook(lambda _, __, output: kinds.append(output.dtype))
    tokens = model.tokenise(["@ drug for @ disease"])
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        model(tokens.values.to_numpy(), np.array([0, len(tokens.values)]), np.array([0]), np.array([1]))
    assert kinds == [torch.float32] * 2


def test_only_sentences_with_a_pair_are_read(read):
    documents = read("Obesity is common. Metformin helps obesity. Metformin is cheap.")
    (text,) = documents.texts(documents.beside(documents.pairs.subject))
    assert text.split() == "@ drug helps @ disease .".split()


def test_a_model_of_format_1_opens(joint, tmp_path):
    old = shutil.copytree(joint.model, tmp_path / "old")
    weights, description = load_file(old / "model.safetensors"), json.loads((old / "model.json").read_text())
    dropped = [38] * 12 + [50] * 12
    for name in "judge.mean", "judge.spread", "judge.layers.1.weight":
        weights[name] = np.ascontiguousarray(np.insert(weights[name][..., :-1], dropped, 7.0, axis=-1))
    save_file(weights, old / "model.safetensors")
    write(old / "model.json", json.dumps(description | {"format": 1}))
    (migrated, _), (current, _) = load_model(old), load_model(joint.model)
    features = np.random.default_rng(0).random((9, FEATURES), np.float32)
    features[:, -1] = current.judge.mean[-1]
    kinds = np.full(9, KINDS.index("drug"))
    assert migrated.eval().judged(features, kinds) == pytest.approx(current.eval().judged(features, kinds), abs=1e-5)


@given(st.data())
def test_each_masked_span_gives_one_marker_in_any_text(tiny_encoder, data):
    tokenise = Tokeniser(load_tokenizer(str(tiny_encoder)).backend_tokenizer)
    text = data.draw(st.text(st.sampled_from("a @＠\n-é\x00[SEP]"), min_size=1)) + " a," * data.draw(
        st.integers(0, 400)
    )
    starts = sorted(data.draw(st.lists(st.integers(0, len(text) - 1), min_size=1, max_size=5)))
    tokens = tokenise([masked(text, [(start, start + 1, "drug") for start in starts]), "a"])
    assert len(tokenise.markers(np.array(tokens[0].as_py()))) == len(starts)
    assert len(tokens[0]) <= 512
    assert len(tokens[1]) == 3


def test_invented_sentences_are_whole_and_their_pairs_name_their_markers():
    rows = from_templates(3000, seed=0).to_pylist()
    assert not [row["text"] for row in rows if set(row["text"]) & set("[]{}|") or "<" in row["text"].replace("p <", "")]
    assert all(
        max(pair["subject"], pair["object"]) < row["text"].count(MARKER) for row in rows for pair in row["pairs"]
    )
    assert {int(np.argmax(pair["relation"])) for row in rows for pair in row["pairs"]} == set(range(len(CLASSES)))


def test_generic_concepts_follow_from_the_tree():
    places = {"root": "C04", "tumor": "C04.588", "people": "M01.643", "tablets": "D26.255.830", "family": "D02.092"}
    places |= {f"amine {at}": f"D02.092.{at}" for at in range(60)}
    rows = [
        {
            "concept_id": name,
            "tree_numbers": [place],
            "semantic_types": ["T121"],
            "actions": ["x"] * (name == "amine 0"),
        }
        for name, place in places.items()
    ]
    concepts = pa.Table.from_pylist(rows)
    assert concepts["concept_id"].filter(is_generic(concepts)).to_pylist() == ["root", "people", "tablets", "family"]


def test_pubtator_labels_are_read_as_chemical_then_disease(tmp_path):
    (document,) = read_documents([str(write(tmp_path / "dev.txt", GOLD))])
    assert document.relations == [("D900002", "causes", "D900007"), ("D900002", "treats", "D900001")]
    assert (document.split, document.covers) == ("dev", ["causes", "treats"])
    with pytest.raises(UserError, match=r"none\.txt: it has no mentions"):
        list(read_documents([str(write(tmp_path / "none.txt", GOLD.split("\n7\t")[0]))]))


def test_every_relation_of_a_recipe_is_labelled_in_one_run(msds, tmp_path):
    recipe = "relations: {treats: &r {rules: [{name: any, label: 1, pair: type_valid}]}, causes: *r}"
    trials = write(tmp_path / "trials.xml", article_set(*invented_trials(range(1, 5))))
    counts = msds(medline=trials, recipe=write(tmp_path / "two.yaml", recipe), relation="all", **SAMPLE_KNOWLEDGE)
    assert example_slices(msds.lake) == [("two", "causes"), ("two", "treats")]
    assert counts["pairs_of_spans"] == counts["dropped_by_semnet"] + counts["positives"] > counts["positives"] > 0


def test_the_joint_model_finds_facts_in_a_lake_and_in_a_text(joint, capsys):
    joint(predict_lake, joint.model)
    found = {(row["subject_name"], row["relation"], row["object_name"]) for row in joint.rows(EVIDENCE)}
    assert {("Budesonide", "treats", "Asthma"), ("Budesonide", "causes", "Cough")} <= found

    extract = Extractor(joint.model)
    found = extract("We gave budesonide to 5 people with asthma. Cough developed after budesonide.")
    assert [(one.relation, one.assertion, one.sentence[one.object_start : one.object_end]) for one in found] == [
        ("treats", "uncertain", "asthma"),
        ("causes", "asserted", "Cough"),
    ]
    assert extract.why_no_pairs("Asthma and cough.") == [
        "Asthma (D900001, T047) can be the object",
        "cough (D900007, T184) can be the object",
    ]


def test_a_set_of_abstracts_is_scored_from_its_text(joint, capsys):
    assert [row["split"] for row in joint.rows(LABELED_DOCUMENTS)] == ["test", "train"]
    capsys.readouterr()
    assert cli("evaluate", joint.model, "--labeled", "gold", "--lake", joint.root, "--json") == 0
    assert json.loads(capsys.readouterr().out)["classes"]["treats"] == {"f1": 1.0, "precision": 1.0, "recall": 1.0}
    assert cli("train", "--labeled", "gold", "--lake", joint.root, "--out", joint.root.parent / "pairs") == 1
    assert "labels whole abstracts" in capsys.readouterr().err


def test_given_pairs_are_scored_in_either_order(joint):
    text = "Cough developed after budesonide."
    pairs = pa.record_batch(
        {"sentence": [text], "subject_start": [22], "subject_end": [32], "object_start": [0], "object_end": [5]}
    )
    extract = Extractor(joint.model)
    (relation,), (score,) = extract.predictor.best(pairs)
    assert relation.as_py() == "causes"
    assert score > 0.5


def test_a_yes_or_no_set_is_scored_on_its_own_relation_alone(joint):
    def row(sentence, subject, object_, label):
        spans = [(sentence.index(name), sentence.index(name) + len(name), None) for name in (subject, object_)]
        return ("1", sentence, *spans[0], *spans[1], "treats", label, None, "test", "asked", None)

    rows = [
        row("We gave metformin to 5 people with obesity.", "metformin", "obesity", 1),
        row("Cough developed after metformin.", "metformin", "Cough", 0),
    ]
    joint.lake.append(LABELED, LABELED.arrow(rows))
    assert Extractor(joint.model).predictor.evaluate(joint.lake, "asked")["precision"] == 1
