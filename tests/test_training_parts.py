import math

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from invented import invented_pairs, invented_triplets, write
from sklearn.metrics import average_precision_score, f1_score

from msds_spark.config import TrainConfig
from msds_spark.errors import UserError
from msds_spark.supervise.held_out import HeldOut
from msds_training import dataset
from msds_training.backends import Backend
from msds_training.calibration import platt
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import Dataset, Split
from msds_training.encoding import MOST_TOKENS, OBJECT, SUBJECT, Rows, bind, encode, word_hash
from msds_training.ensembles import estimate
from msds_training.hardware import Hardware
from msds_training.metrics import f1, pr_auc
from msds_training.models import BiLstm, new_model
from msds_training.noise import losses
from msds_training.spans import SPANS

CPU = Hardware(torch.device("cpu"), is_mixed=False)


def score(*arguments):
    return probabilities(*arguments)[:, 1]


def test_binding():
    rows = [("TANTRUMs after a drug.", 17, 21, 0, 7), ("beta blocker use", 0, 12, 5, 12), ("é\x01 bétà x", 3, 5, 8, 9)]
    bound = bind(pa.record_batch(list(zip(*rows, strict=True)), ["sentence", *SPANS])).to_pylist()
    assert bound == [f"{OBJECT} after a {SUBJECT}.", f"{SUBJECT}{OBJECT} use", f"é  {SUBJECT} {OBJECT}"]


@given(st.data())
def test_both_entities_survive_in_any_text(data):
    sentence = data.draw(st.text(st.characters(exclude_categories=["Cs"]), min_size=1)) + " a word," * data.draw(
        st.integers(0, 150)
    )
    starts = [data.draw(st.integers(0, len(sentence) - 1)) for _ in range(2)]
    spans = [
        edge for start in starts for edge in (start, data.draw(st.integers(start + 1, min(start + 9, len(sentence)))))
    ]
    (tokens,) = encode(pa.record_batch([[sentence], *([edge] for edge in spans)], ["sentence", *SPANS])).to_pylist()
    assert tokens.count(word_hash(SUBJECT)) == tokens.count(word_hash(OBJECT)) == 1
    assert len(tokens) <= MOST_TOKENS


def test_the_backward_loss_by_hand():
    # With a = 0.1 and b = 0.3, and p = (0.8, 0.2).
    logits, noise = torch.tensor([[0.8, 0.2]] * 2).log(), np.array([[0.9, 0.1], [0.3, 0.7]])
    zero, one = -math.log(0.8), -math.log(0.2)
    expected = [(0.7 * zero - 0.1 * one) / 0.6, (0.9 * one - 0.3 * zero) / 0.6]
    assert losses(logits, torch.tensor([0, 1]), torch.zeros(2), noise).tolist() == pytest.approx(expected, abs=1e-6)
    assert losses(logits, torch.tensor([0, 1]), torch.zeros(2), None).tolist() == pytest.approx([zero, one])
    assert losses(torch.tensor([[1e4, 0.0]]), torch.tensor([0]), torch.zeros(1), noise).item() == pytest.approx(
        math.log(1e-7) / 6
    )


def test_the_loss_of_graded_labels_by_hand():
    logits, zero, one = torch.tensor([[0.8, 0.2]] * 2).log(), -math.log(0.8), -math.log(0.2)
    found = losses(logits, torch.tensor([0, 1]), torch.tensor([0.25, 0.4]), None)
    assert found.tolist() == pytest.approx([0.75 * zero + 0.25 * one, 0.4 * zero + 0.6 * one])


def data_of(pairs, held_out=()):
    return Dataset(pairs.to_batches(), HeldOut(held_out), "the pairs")


def test_planted_noise_rates_are_recovered():
    pairs = invented_pairs(60_000, flip=(0.1, 0.3), words=1)
    config = TrainConfig(noise_correction=True, epochs=6, batch_size=2048)
    _, noise = Trainer(config, Split(data_of(pairs), 0), Backend(), CPU).train(None)
    assert [noise[0, 1], noise[1, 0]] == pytest.approx([0.1, 0.3], abs=0.06)


def test_logistic_scores_are_calibrated():
    split = Split(data_of(invented_pairs(4000, flip=(0.1, 0.1))), 0)
    barely_trained = Trainer(TrainConfig(epochs=1, learning_rate=0.002), split, Backend(), CPU).fit(None).model
    assert np.abs(score(barely_trained, split.dev, CPU) - 0.5).mean() == pytest.approx(0.4, abs=0.07)


def test_an_epoch_has_each_training_row_once_and_no_development_document(monkeypatch):
    monkeypatch.setattr(dataset, "ROWS_PER_CHUNK", 16)
    monkeypatch.setattr(dataset, "CHUNKS_PER_WINDOW", 4)
    sentences = [f"a b {at // 3} , {at}" for at in range(600)]
    columns = {
        "doc_id": [str(at // 3) for at in range(600)],
        "sentence": sentences,
        "label": [at % 2 for at in range(600)],
    }
    pairs = pa.table(columns | {name: [edge] * 600 for name, edge in zip(SPANS, (0, 1, 2, 3), strict=True)})
    split = Split(data_of(pairs, held_out=[sentences[0].upper()]), seed=0)
    train = np.concatenate([batch.rows.padded(batch.which) for batch in split.batches(epoch=0, size=7)])
    dev = split.dev.padded(np.arange(len(split.dev.labels)))
    assert sorted([*train[:, 4], *dev[:, 4]]) == sorted(word_hash(str(at)) for at in range(1, 600))
    assert len(dev) > 20
    assert set(train[:, 2]).isdisjoint(dev[:, 2])


@pytest.mark.parametrize("name", ["logistic", "bilstm"])
def test_a_score_does_not_depend_on_its_batch(name):
    data = Split(data_of(invented_pairs(200)), 0)
    rows, model = data.sample(), new_model(data, TrainConfig(model=name))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    alone = [score(model, rows, CPU, np.array([at]))[0] for at in range(20)]
    assert score(model, rows, CPU)[:20] == pytest.approx(alone, abs=1e-5)
    assert np.std(alone) > 1e-3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", b"2 3\nHelps 1 2 3\nhelps 4 5 6\n"),
        ("v.bin", b"2 3\nHelps " + np.float32([1, 2, 3]).tobytes() + b"\nother " + bytes(12)),
    ],
)
def test_word2vec_vectors(tmp_path, name, content):
    rows = Rows.of(encode(invented_pairs(200).to_batches()[0]))
    model = BiLstm.new([rows], 2, TrainConfig(vectors=str(write(tmp_path / name, content))))
    assert model.inputs(torch.tensor([[word_hash("helps")]]))[0, 0, :3].tolist() == [1, 2, 3]
    with pytest.raises(UserError, match=name):
        BiLstm.new([rows], 2, TrainConfig(vectors=str(write(tmp_path / name, content[:-13]))))


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0])), max_size=30))
def test_metrics_agree_with_scikit_learn(rows):
    labels, scores = map(np.array, zip((1, 0.7), *rows, strict=True))
    assert pr_auc(labels, np.stack([scores] * 2)) == pytest.approx([average_precision_score(labels, scores)] * 2)
    assert f1(labels, scores) == pytest.approx(f1_score(labels, scores >= 0.5))


def test_ensembles_of_half_the_pool():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=100)
    pool = rng.random((4, 100)) + 0.3 * labels
    every = [average_precision_score(labels, pool[a] + pool[b]) for a in range(4) for b in range(a)]
    found = estimate(pr_auc, labels, pool)
    assert (found.mean, found.spread) == pytest.approx((np.mean(every), np.std(every)), abs=0.002)
    assert found.low < min(every) < max(every) < found.high


def test_a_bag_stays_in_one_window(monkeypatch):
    monkeypatch.setattr(dataset, "ROWS_PER_CHUNK", 16)
    monkeypatch.setattr(dataset, "CHUNKS_PER_WINDOW", 4)
    windows = list(data_of(invented_triplets(300)).bag_windows(np.random.default_rng(0)))
    assert (len(windows), sum(len(window.rows.labels) for window in windows)) == (5, 300)
    assert sum(len(set(window.rows.bags)) for window in windows) == 40


@pytest.mark.parametrize("spread", [0, 1e-6, 1e-4, -1e-4])
def test_calibration_is_finite_where_the_scores_hardly_differ(spread):
    labels = np.arange(40) % 4 // 3
    scale, shift = platt((0.3 + spread * labels).astype(np.float32), labels)
    assert 0 < scale < 1e4
    assert 1 / (1 + np.exp(-scale * np.log(0.3 / 0.7) - shift)) == pytest.approx(0.25, abs=0.05)
