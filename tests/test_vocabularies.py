"""The words that the logistic and BiLSTM models know."""

import pyarrow as pa
import pytest
import torch
from invented import invented_pairs

from msds_spark.config import TrainConfig
from msds_spark.supervise.held_out import HeldOut
from msds_training import dataset
from msds_training.dataset import Dataset, Split
from msds_training.models import bilstm, new_model


def model_of(name):
    """Each rare word is in only a few rows of any window."""
    rows = invented_pairs(600).to_pylist()
    for number, row in enumerate(rows):
        row["sentence"] += f" rare{'abcdefghijklmnopqrst'[number % 20]}"
    data = Dataset(pa.Table.from_pylist(rows).to_batches(), HeldOut([]), "invented")
    return new_model(Split(data, seed=0), TrainConfig(model=name))


@pytest.mark.parametrize(("name", "counted"), [("logistic", "idf"), ("bilstm", "vocabulary")])
def test_words_are_counted_over_every_window(monkeypatch, name, counted):
    in_one_window = getattr(model_of(name), counted)
    monkeypatch.setattr(dataset, "ROWS_PER_CHUNK", 10)
    monkeypatch.setattr(dataset, "CHUNKS_PER_WINDOW", 2)
    assert torch.equal(getattr(model_of(name), counted), in_one_window)


def test_only_the_commonest_words_are_counted_beyond_the_limit(monkeypatch):
    every_word = set(model_of("bilstm").vocabulary.tolist())
    monkeypatch.setattr(bilstm, "MOST_WORDS_TO_COUNT", 12)
    assert len(set(model_of("bilstm").vocabulary.tolist()) & every_word) == 13  # and 0, for all the others
