"""The annotator that learns from labelled mentions. All the text here is invented."""

import random
from itertools import pairwise

import numpy as np
import pytest
from conftest import SAMPLE_KNOWLEDGE
from hypothesis import given
from hypothesis import strategies as st
from invented import THERAPY, article, article_set, write

from msds_spark.annotate.builtin import BuiltinAnnotator
from msds_spark.annotate.learned.annotator import LearnedAnnotator
from msds_spark.annotate.learned.linker import NearestName, name_key
from msds_spark.errors import UserError
from msds_spark.sources.labeled.pubtator import read_documents
from msds_spark.sources.mesh import read_mesh
from msds_spark.stages.load_labeled import load_labeled
from msds_spark.tables import CONCEPTS, LABELED_DOCUMENTS, LABELED_MENTIONS, SENTENCES, TERMS
from msds_spark.vocabulary.mesh import Mesh

# The vocabulary lacks the last two names, and the labellers never mark the pain of a "pain clinic".
DISEASES = {
    "asthma": "D900001",
    "cough": "D900007",
    "pain": "D900030",
    "the shakes": "D900004",
    "dizzy spells": "D900016",
}


def labelled(pmids):
    lines = []
    for pmid in pmids:
        name, concept = random.Random(pmid).choice(list(DISEASES.items()))
        title = f"Adults with {name} were seen."
        lines += [f"{pmid}|t|{title}", f"{pmid}|a|They came to the pain clinic."]
        lines += [f"{pmid}\t12\t{12 + len(name)}\t{name}\tSpecificDisease\t{concept}", ""]
    return "\n".join(lines)


@pytest.fixture(scope="module")
def annotator(tmp_path_factory):
    mesh = Mesh(CONCEPTS.arrow([]), TERMS.arrow([]))
    mesh.add("mesh.bin", read_mesh(SAMPLE_KNOWLEDGE["mesh"]))
    documents = read_documents([str(write(tmp_path_factory.mktemp("gold") / "a.txt", labelled(range(1, 200))))])
    rows = LABELED_MENTIONS.arrow([(*one[:3], one.mentions, one.kinds, "train", "a") for one in documents])
    return LearnedAnnotator(BuiltinAnnotator(mesh.terms()), mesh.terms(), mesh.concepts(), rows.to_batches()[0])


def rows_of(annotator, sentences):
    return annotator.annotate(sentences, np.arange(len(sentences))).rows_by_sentence()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Adults with dizzy spells were seen.", [("dizzy spells", "D900016")]),
        ("Adults with hypokalaemmia were seen.", [("hypokalaemmia", "D900025")]),
        ("They came to the pain clinic.", []),
        ("Adults with pain were given budesonide.", [("pain", "D900030"), ("budesonide", "D900002")]),
    ],
)
def test_it_learns_names_and_senses_and_leaves_unlabelled_kinds_alone(annotator, text, expected):
    assert [(text[start:end], concept) for _, start, end, concept, _ in rows_of(annotator, [text])[0]] == expected


WORDS = [*DISEASES, "Adults with", "were seen", "budesonide", "heart failure (HF)", "HF", "β", "-", "(", "'s", "."]


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join), min_size=1, max_size=4))
def test_spans_are_disjoint_and_depend_on_their_own_document_alone(annotator, sentences):
    together = rows_of(annotator, sentences)
    for number, text in enumerate(sentences):
        assert [row[1:] for row in together[number]] == [row[1:] for row in rows_of(annotator, [text])[0]]
        edges = [edge for row in together[number] if row[4] for edge in row[1:3]]
        assert all(one <= other for one, other in pairwise([0, *edges, len(text)]))


def test_the_nearest_name_ignores_order_and_plurals():
    nearest = NearestName({name_key("Failure, Heart"): "heart", name_key("kidney failure"): "kidney"})
    assert nearest(name_key("heart failures")) == ("heart", pytest.approx(1))
    assert nearest(name_key("kidny failure"))[0] == "kidney"
    assert nearest(name_key("zzz")) == ("", 0)


def test_a_lake_learns_from_training_splits_and_keeps_the_users_terms(msds, tmp_path):
    def found():
        rows = msds.rows(SENTENCES)
        return sorted(row["text"][one["start"] : one["end"]] for row in rows for one in row["mentions"])

    text = "Adults with dizzy spells were seen.", "They came to the pain clinic with QZ rash."
    terms = write(tmp_path / "mine.csv", "concept_id,term,semantic_types\nLAB:1,QZ rash,T047\n")
    msds.annotate(
        medline=write(tmp_path / "a.xml", article_set(article(1, *text, THERAPY))), terms=terms, **SAMPLE_KNOWLEDGE
    )
    assert found() == ["QZ rash", "pain"]

    msds(load_labeled, [str(write(tmp_path / "test.txt", labelled(range(1, 9))))], "gold", "pubtator")
    with pytest.raises(UserError, match="no labelled mentions to learn from"):
        msds.annotate(annotator="learned")
    msds(load_labeled, [str(write(tmp_path / "train.txt", labelled(range(1, 200))))], "gold", "pubtator")
    assert msds.rows(LABELED_DOCUMENTS) == []
    assert msds.annotate(annotator="learned")["documents_annotated"] == 1
    assert found() == ["QZ rash", "dizzy spells"]
    assert msds.annotate()["documents_annotated"] == 0
