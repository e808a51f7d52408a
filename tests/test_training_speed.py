"""The fast paths give what the plain ones do."""

import re
import sys
from hashlib import blake2b
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from invented import as_lines, invented_pairs, write
from processes import cli, run
from tokenizers import ByteLevelBPETokenizer, SentencePieceUnigramTokenizer
from transformers import AutoConfig, AutoModel

from msds_spark.config import ExportConfig, TrainConfig
from msds_spark.errors import UserError
from msds_spark.lake.sampling import Sample
from msds_spark.supervise.held_out import HeldOut
from msds_training import dataset, launch, progress
from msds_training.backends import Backend
from msds_training.dataset import Dataset, Split
from msds_training.encoding import encode
from msds_training.hardware import Hardware
from msds_training.loop import Loop
from msds_training.models import BiLstm
from msds_training.models.encoder import Transformer
from msds_training.subwords import Pieces

CPU = torch.device("cpu")
SIZES = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 5, "num_attention_heads": 2, "pad_token_id": 1}


def transformer(family):
    torch.manual_seed(0)
    network = AutoModel.from_config(AutoConfig.for_model(family, intermediate_size=48, **SIZES))
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return Transformer(network, None)


def texts(count):
    rng = np.random.default_rng(count)
    offsets = np.cumsum([0, *rng.integers(1, 150, count)])
    return rng.integers(3, 50, offsets[-1]).astype(np.uint32), offsets, rng.integers(offsets[-1], size=2 * count)


def one_by_one(network, tokens, offsets, places):
    each = np.split(tokens.astype(np.int64) - 1, offsets[1:-1])
    return torch.cat([network(input_ids=torch.from_numpy(ids)[None]).last_hidden_state[0] for ids in each])[places]


@pytest.mark.parametrize(
    ("family", "is_packed"), [("bert", True), ("roberta", True), ("modernbert", False), ("mpnet", False)]
)
def test_states_and_gradients_are_the_networks_own(family, is_packed):
    model, read = transformer(family).train(), texts(30)
    assert model.is_packed == is_packed
    trained, direction = [one for one in model.parameters() if one.requires_grad], torch.randn(60, 32)
    found, expected = model.states_at(*read), one_by_one(model.network, *read)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)
    gradients = (torch.autograd.grad((states * direction).sum(), trained) for states in (found, expected))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
    with torch.no_grad():
        torch.testing.assert_close(model.eval().states_at(*read), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("hardware", [Hardware(CPU, is_mixed=True), Hardware(CPU, is_mixed=False)])
def test_scoring_follows_the_weights_as_they_change(hardware):
    model, read = transformer("bert"), texts(8)
    model.prepare(hardware)

    def check():
        with torch.no_grad():
            expected = one_by_one(model.network, *read)
            with hardware.autocast():
                assert (model.states_at(*read) - expected).norm() < 0.02 * expected.norm()

    model.eval()
    check()
    model.train().network.encoder.layer[4].output.dense.weight.data.neg_()
    model.eval()
    check()
    model.load_state_dict(transformer("bert").state_dict())
    check()


TEXT = "In New York, 2 of the 10 patients took the drug of the day; it is of no use."
WORDS = st.lists(
    st.sampled_from([*TEXT.split(), " ", "\t", "\u00a0", "β-x", "Straße", "STRASSE", "_", "İ"]), max_size=25
)


@pytest.fixture(scope="module", params=["bytes", "unigram", "phrases"])
def tokenizer(request):
    made = SentencePieceUnigramTokenizer() if request.param == "unigram" else ByteLevelBPETokenizer()
    if request.param == "phrases":  # its tokens can span several words
        made.pre_tokenizer = None
    unknown = {"unk_token": "<unk>", "special_tokens": ["<unk>"]} if request.param == "unigram" else {}
    made.train_from_iterator([f"{TEXT} a"] * 9, show_progress=False, **unknown)
    return made


@given(st.lists(WORDS.map(" ".join), min_size=1, max_size=4))
def test_word_by_word_gives_the_tokenisers_own_ids(tokenizer, sentences):
    ids, offsets = Pieces(tokenizer)(pa.array(sentences))
    expected = [tokenizer.encode(f" {' '.join(one.split())}".rstrip()).ids for one in sentences]
    assert [one.tolist() for one in np.split(ids, offsets[1:-1])] == expected


@given(st.lists(WORDS, min_size=1, max_size=4), st.integers(0, 9), st.sampled_from([" ", "-", "", " é "]))
def test_a_column_is_held_out_as_its_sentences_are(sentences, start, between):
    held_out = HeldOut(map(" ".join, sentences[::2]))
    asked = [
        *(between.join(words).upper() for words in sentences),
        *(" ".join(["x", *one[start:]]) for one in sentences),
    ]
    assert held_out.has_each(pa.array(["", *asked])[1:]).tolist() == [one in held_out for one in asked]


@pytest.mark.parametrize(
    ("size", "ratio", "shares"), [(401, None, None), (None, "1:3", (222, 666)), (9, "2:1", (6, 3))]
)
def test_a_streamed_sample_is_the_first_rows_in_the_seeds_order(size, ratio, shares):
    rows = [
        {"doc_id": str(at % 70), "sentence_index": -at, "subject_start": 0, "object_start": 0, "example_id": str(at)}
        | {"label": int(at % 3 == 0)}
        for at in range(1000)
    ]
    source = ds.dataset(pa.Table.from_pylist(rows).to_batches(300))
    rows.sort(
        key=lambda row: (blake2b(f"5 {row['doc_id']}".encode(), digest_size=8).digest()[::-1], row["sentence_index"])
    )
    classes = [[row for row in rows if row["label"] == label] for label in (1, 0)]
    taken = classes[0][: shares[0]] + classes[1][: shares[1]] if shares else rows[:size]
    found = Sample(source, ExportConfig(size=size, ratio=ratio, seed=5)).table()
    assert found.to_pylist() == [row for row in rows if row in taken]


def test_rows_are_tokenised_once_and_only_when_they_are_near(monkeypatch):
    monkeypatch.setattr(dataset, "ROWS_PER_CHUNK", 10)
    monkeypatch.setattr(dataset, "CHUNKS_PER_WINDOW", 5)
    counts = []

    def counting(pairs):
        counts.append(len(pairs))
        return encode(pairs)

    whole, dev = (
        Dataset(invented_pairs(rows).to_batches(), HeldOut([]), "", way)
        for rows, way in ((1000, counting), (9, encode))
    )
    split, _ = Split(whole, 0, dev), counts.clear()
    assert len([*split.batches(0, 10)][-1].rows.labels) == sum(counts) == 50
    assert all(len(batch.rows.labels) for epoch in (0, 1) for batch in split.batches(epoch, 10))
    assert sum(counts) == 1000


def test_a_file_is_trained_on_and_scored_with_neither_spark_nor_deltalake(tiny_encoder, tmp_path):
    pq.write_table(invented_pairs(200), tmp_path / "pairs.parquet")
    write(tmp_path / "pairs.jsonl", as_lines(invented_pairs(5)))
    program = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys(["pyspark", "py4j", "delta", "deltalake", "duckdb", "s3fs"]))
        from msds_spark.cli import main
        assert not main("train --input pairs.parquet --model encoder --encoder {tiny_encoder} --out m".split())
        assert not main("predict m --input pairs.jsonl --out scored.jsonl".split())
    """
    assert "5 scored pairs" in run(sys.executable, "-c", program, cwd=tmp_path)


def test_progress_reaches_a_file_within_an_epoch(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    pq.write_table(invented_pairs(400), tmp_path / "pairs.parquet")
    assert cli("train", "--input", tmp_path / "pairs.parquet", "--epochs", 2, "--out", tmp_path / "model") == 0
    assert re.match(
        r"epoch 1 of 2: \d+ of 7\d\d examples, [\d,]+ a second, about \d+ s left\n", capsys.readouterr().err
    )


def test_a_gpu_that_torch_cannot_use_is_passed_over(monkeypatch, capsys):
    def fail(number):
        raise RuntimeError("The NVIDIA driver on your system is too old\nand so on")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", fail)
    assert Hardware.choose(TrainConfig()).device == CPU
    assert "too old), so this runs on the CPU" in capsys.readouterr().err
    with pytest.raises(UserError, match="cannot use GPU 0"):
        Hardware.choose(TrainConfig(device="cuda"))


@pytest.mark.parametrize(
    ("device", "workers", "examples", "batch"),
    [
        ("cpu", 8, 10**7, 32),
        ("cuda", 8, 10**7, 2048),
        ("cuda", 1, 10**7, 256),
        ("cuda", 8, 40_000, 64),
        ("cuda", 1, 900, 32),
    ],
)
def test_the_batch_suits_the_hardware_and_the_data(device, workers, examples, batch):
    backend, hardware = Backend(), Hardware(torch.device(device), is_mixed=True)
    backend.size = workers
    assert Loop(TrainConfig(), SimpleNamespace(size=examples), backend, hardware).batch_size(BiLstm.defaults) == batch


def test_remote_workers_get_proxies_and_certificates_but_no_secrets(monkeypatch, capsys):
    passed = {"https_proxy": "http://proxy:3128", "SSL_CERT_FILE": "/ca.pem", "HADOOP_CONF_DIR": "/etc/hadoop"}
    secret = {"HTTP_PROXY": "http://me:pass@proxy", "HADOOP_CREDSTORE_PASSWORD": "pass", "HF_TOKEN": "pass"}
    monkeypatch.setattr(launch.os, "environ", passed | secret)
    assert launch.remote_environment() == passed
    assert "HTTP_PROXY, HADOOP_CREDSTORE_PASSWORD may hold a password" in capsys.readouterr().err
