import json
import math
import shutil
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from gradients import gradients
from hypothesis import given
from hypothesis import strategies as st
from invented import as_lines, invented_pairs, invented_triplets, write
from processes import BIN, LOOPBACK_ONLY, ROOT, cli, needs_horovod, needs_namespaces, run
from safetensors.torch import load_file, save_file
from sklearn.metrics import precision_recall_fscore_support
from transformers import AutoConfig, AutoModel

from msds_spark.config import TrainConfig
from msds_spark.lake.examples import example_slices
from msds_spark.tables import EXAMPLES
from msds_training.backends import Backend
from msds_training.classification import Trainer
from msds_training.encoding import Rows
from msds_training.metrics import all_metrics, class_metrics
from msds_training.models import encoding_for
from msds_training.models.encoder import read
from msds_training.models.hub import load_tokenizer
from msds_training.predictor import Predictor
from msds_training.pretraining import losses
from msds_training.pretraining.corruption import NOT_PREDICTED, Corruption
from msds_training.pretraining.model import LanguageModel
from msds_training.spans import SPANS
from msds_training.subwords import ID_BITS, ROLE_BITS


def encoding(encoder, blanking=0.0, **settings):
    return encoding_for(TrainConfig(model="encoder", encoder=str(encoder), **settings), blanking)


def pair(sentence, *spans):
    names = ["sentence", *SPANS, "subject_type", "object_type"]
    return pa.record_batch([[value] for value in (sentence, *spans, "DOSE", "Group")], names)


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ("masked", "# disease $ of [ sep ] @ drug $"),
        ("markers", "# ache $ of [ sep ] @ the trial $"),
        ("tags", "@ group $ of [ sep ] @ dose $"),
    ],
)
def test_how_entities_are_shown(tiny_encoder, entities, expected):
    (tokens,) = encoding(tiny_encoder, entities=entities)(pair("Ache of [SEP] the trial", 14, 21, 0, 4)).to_pylist()
    words = load_tokenizer(str(tiny_encoder)).convert_ids_to_tokens([(token & ID_BITS) - 1 for token in tokens])
    assert " ".join(words) == f"[CLS] {expected} [SEP]"
    assert [bool(token & ROLE_BITS["object"]) for token in tokens[:5]] == [False, True, True, True, False]


@pytest.fixture(scope="module")
def marking(tiny_encoder):
    return encoding(tiny_encoder, entities="markers", most_tokens=16)


@given(st.data())
def test_both_entities_and_the_frame_survive_in_any_text(marking, data):
    sentence = data.draw(st.text(st.characters(exclude_categories=["Cs"]), min_size=1)) + " a," * data.draw(
        st.integers(0, 40)
    )
    starts = [data.draw(st.integers(0, len(sentence) - 1)) for _ in range(2)]
    spans = [edge for start in starts for edge in (start, data.draw(st.integers(start + 1, len(sentence))))]
    (tokens,) = marking(pair(sentence, *spans)).to_pylist()
    assert (tokens[0], tokens[-1]) == (3, 4)
    assert len(tokens) <= 16
    assert [next(token for token in tokens if token & bit) & ID_BITS for bit in ROLE_BITS.values()] == [6, 7]


def test_blanking_and_corruption_have_their_rates(tiny_encoder):
    pairs = invented_triplets(3000).to_batches()[0]
    pairs = pairs.set_column(
        1, "sentence", pa.array(f"{text} {at}" for at, text in enumerate(pairs["sentence"].to_pylist()))
    )
    rows = Rows.of(encoding(tiny_encoder, 0.7, entities="markers")(pairs))
    tokens, rng = rows.padded(np.arange(3000)), np.random.default_rng(0)
    assert (tokens & ID_BITS == 13).any(1).mean() == pytest.approx(0.7, abs=0.03)  # 'disease', in place of 'ache'

    corruption = Corruption(rows, 25, range(5), mask_id=4)
    masked, targets = corruption.mask(tokens, rng)
    hidden, is_mark = targets != NOT_PREDICTED, np.isin(tokens & ID_BITS, (6, 7))
    assert hidden[(tokens > 5) & ~is_mark].mean() == pytest.approx(0.15, abs=0.01)
    assert (masked[hidden] & ID_BITS == 5).mean() == pytest.approx(0.8, abs=0.02)
    assert not hidden[(tokens <= 5) | is_mark].any()
    assert (masked[~hidden] == tokens[~hidden]).all()
    assert (targets[hidden] == (tokens[hidden] & ID_BITS) - 1).all()

    changed = corruption.substitute(tokens, rng) != tokens
    assert changed.any(1).mean() > 0.9
    assert not changed[(tokens > ID_BITS) | (tokens <= 5)].any()


def at_angles(*degrees):
    radians = torch.tensor(degrees, dtype=torch.double).deg2rad()
    return 3 * torch.stack([radians.cos(), radians.sin()], -1)


def term(positive, *negatives):
    weights = [math.exp(math.cos(math.radians(angle)) / 0.05) for angle in (positive, *negatives)]
    return -math.log(weights[0] / sum(weights))


def test_cp_by_hand():
    vectors, labels = at_angles(0, 20, 30, 10, 50), torch.tensor([1, 1, 1, 0, 0])
    # Another positive is not in the denominator, and the two unrelated rows are not drawn together.
    terms = {(0, 1): term(20, 10, 50), (0, 2): term(30, 10, 50), (1, 0): term(20, 10, 30)}
    terms |= {(1, 2): term(10, 10, 30), (2, 0): term(30, 20, 20), (2, 1): term(10, 20, 20)}
    assert losses.relation_contrast(vectors, labels, torch.ones(5)).item() == pytest.approx(np.mean([*terms.values()]))
    weights = [1, 0.5, 0, 1, 1]
    expected = np.average([*terms.values()], weights=[weights[a] * weights[b] for a, b in terms])
    assert losses.relation_contrast(vectors, labels, torch.tensor(weights)).item() == pytest.approx(expected)
    assert losses.relation_contrast(vectors, torch.ones(5), torch.ones(5)).item() == 0


def test_cil_by_hand():
    sentences = torch.tensor([[[1.0, 0.0], [0.0, 1.0]]])
    assert losses.attend(sentences, torch.tensor([[math.log(3), 0]])).tolist() == [pytest.approx([0.75, 0.25])]

    vectors, augmented, bags = at_angles([0, 10], [40, 60]), at_angles([15, 30], [45, 90]), at_angles(5, 35)
    expected = np.mean([term(15, 35), term(20, 25), term(5, 35), term(30, 55)])
    assert losses.instance_contrast(vectors, augmented, bags, torch.ones(2, 2)).item() == pytest.approx(expected)

    logits, weights = torch.tensor([[0.8, 0.2], [0.4, 0.6]]).log(), torch.tensor([[1, 1], [1, 0.0]])
    expected = -(math.log(0.2) + 0.5 * math.log(0.6)) / 1.5
    assert losses.bag_classification(logits, torch.tensor([1, 1]), weights).item() == pytest.approx(expected)


def test_the_language_loss_is_the_whole_heads(tiny_encoder):
    model = LanguageModel(TrainConfig(encoder=str(tiny_encoder))).eval()
    tokens = Rows.of(encoding(tiny_encoder)(invented_triplets(2).to_batches()[0])).padded(np.arange(2))
    targets = np.full_like(tokens, NOT_PREDICTED)
    targets[0, 4], targets[1, 2] = 9, 12
    chances = read(model.network, torch.from_numpy(tokens)).logits.log_softmax(2)
    assert model(tokens, targets)[1].item() == pytest.approx(-(chances[0, 4, 9] + chances[1, 2, 12]).item())


@pytest.mark.parametrize(
    "launcher",
    [
        pytest.param(
            [
                sys.executable,
                "-m",
                "msds_training.launch",
                "-np",
                2,
                "-H",
                "127.0.0.1:2",
                "--gloo",
                "--network-interfaces",
                "lo",
                "--disable-cache",
                sys.executable,
            ],
            marks=needs_horovod,
            id="horovod",
        ),
        pytest.param(
            [
                *LOOPBACK_ONLY,
                BIN / "torchrun",
                "--nproc-per-node",
                2,
                "--master-addr",
                "127.0.0.1",
                "--master-port",
                29500,
            ],
            marks=[needs_namespaces, pytest.mark.slow],
            id="torchrun",
        ),
    ],
)
def test_two_workers_have_one_workers_gradients(tiny_encoder, tmp_path, launcher):
    run(
        *launcher,
        ROOT / "tests" / "gradients.py",
        tiny_encoder,
        tmp_path / "two",
        GLOO_SOCKET_IFNAME="lo",
        OMP_NUM_THREADS="1",
    )
    alone = gradients(tiny_encoder, Backend())
    assert (
        min(alone[f"{name}0/network.bert.encoder.layer.0.output.dense.weight"].norm() for name in ("cp", "cil")) > 0.1
    )
    torch.testing.assert_close(load_file(tmp_path / "two"), alone, rtol=1e-3, atol=1e-4)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_micro_scores_agree_with_scikit_learn(rows):
    labels, said = map(np.array, zip(*rows, strict=True))
    scores, names = np.eye(4)[said], ("precision", "recall", "f1")
    expected = precision_recall_fscore_support(labels, said, labels=[1, 2, 3], average="micro", zero_division=0)
    assert [all_metrics(labels, scores)[name] for name in names] == pytest.approx(expected[:3])
    expected = precision_recall_fscore_support(labels, said, labels=[2], average="micro", zero_division=0)
    assert [class_metrics(labels, scores)[2][name] for name in names] == pytest.approx(expected[:3])


def test_pretrain_fine_tune_evaluate_and_predict(tiny_encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAVA_HOME", "/none")
    pairs = invented_triplets(900)
    pq.write_table(pairs[:120], "pairs.parquet")
    write(tmp_path / "set" / "train.jsonl", as_lines(pairs[60:]))
    test = write(tmp_path / "set" / "test.jsonl", as_lines(pairs[:60]))
    assert cli("load", "labeled", "set", "--name", "mine", "--format", "opennre") == 0

    assert (
        cli("pretrain", "--objective", "cp", "--input", "pairs.parquet", "--encoder", tiny_encoder, "--out", "cp") == 0
    )
    start, moved = (
        AutoModel.from_pretrained(folder).embeddings.word_embeddings.weight for folder in (tiny_encoder, "cp")
    )
    assert not torch.equal(start, moved)
    options = ["--labeled", "mine", "--model", "encoder", "--epochs", 5, "--learning-rate", 0.01]
    assert cli("train", *options, "--encoder", "cp", "--entities", "tags", "--out", "model") == 0
    capsys.readouterr()
    assert cli("evaluate", "model", "--labeled", "mine", "--json") == 0
    metrics = json.loads(capsys.readouterr().out)
    assert metrics["f1"] > 0.95
    assert set(metrics["classes"]) == {"helps", "harms"}
    assert cli("predict", "model", "--input", test, "--out", "scored.jsonl") == 0
    scored = map(json.loads, (tmp_path / "scored.jsonl").read_text().splitlines())
    assert (
        np.mean([row["relation"] == (row["predicted_relation"] if row["score"] >= 0.5 else "NA") for row in scored])
        > 0.95
    )

    weighted = ["--objective", "cil", "--input", "pairs.parquet", "--reliability", "model", "--epochs", 1]
    assert cli("pretrain", *weighted, "--encoder", "model", "--out", "cil") == 0
    untyped = write(tmp_path / "untyped.jsonl", '{"text": "a b", "h": {"pos": [0, 1]}, "t": {"pos": [2, 3]}}')
    assert cli("predict", "model", "--input", untyped, "--out", "scored.jsonl") == 1
    mistyped = write(tmp_path / "mistyped.jsonl", untyped.read_text().replace('"pos"', '"type": "gene", "pos"'))
    assert cli("predict", "model", "--input", mistyped, "--out", "scored.jsonl") == 1
    assert cli("train", *options, "--encoder", tmp_path / "set", "--out", "other") == 1
    assert cli("train", "--labeled", "mine", "--out", "other") == 1
    errors = capsys.readouterr().err
    assert all(
        cause in errors for cause in ("no entity types", "reads the tags", "cannot be loaded", "learns one relation")
    )


@pytest.mark.slow
def test_wans_table_from_a_share_of_the_labels(tiny_encoder, msds, tmp_path, capsys):
    pairs = invented_triplets(600).to_pylist()
    for at, row in enumerate(pairs):  # each relation has its own subject
        row["sentence"] = f"{['dose', 'week', 'drug'][at % 3]}{row['sentence'][4:]} {at}"
    write(tmp_path / "set" / "train.jsonl", as_lines(pa.Table.from_pylist(pairs[30:])))
    write(tmp_path / "set" / "test.jsonl", as_lines(pa.Table.from_pylist(pairs[:30])))
    notes = "".join(f"{at},The {word} and ache on day {at}.\n" for at, word in enumerate(["dose", "week", "drug"] * 9))
    msds.load(notes=write(tmp_path / "notes.csv", f"id,text\n{notes}"))
    assert cli("load", "labeled", tmp_path / "set", "--name", "mine", "--format", "opennre", "--lake", msds.root) == 0

    options = [
        "--labeled",
        "mine",
        "--share",
        0.5,
        "--seeds",
        2,
        "--epochs",
        1,
        "--clinical",
        "--encoder",
        tiny_encoder,
    ]
    assert cli("experiment", "wan-table3", *options, "--lake", msds.root, "--out", tmp_path / "out") == 0
    table = pa.csv.read_csv(tmp_path / "out" / "wan-table3.csv").to_pydict()
    assert (table["method"], table["seeds"]) == (["FT", "CIL + FT", "CP + FT"], [2, 2, 2])
    (run_,) = (json.loads(path.read_text()) for path in tmp_path.glob("out/*/*/cp-1/model/run.json"))
    assert 230 < run_["examples"] < 340
    assert run_["settings"]["encoder"].endswith("cp-1/pretrained")
    assert {recipe for recipe, _ in example_slices(msds.lake, EXAMPLES.clinical)} == {"aligned:mine-0.5"}


def without_tokeniser(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()


def with_renamed_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({f"_orig_mod.{name}": weight.clone() for name, weight in weights.items()}, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (without_tokeniser, ["--model", "encoder"], "has no tokeniser"),
        (with_renamed_weights, ["--model", "encoder"], "of its weights, such as embeddings"),
        (str, ["--model", "encoder", "--learning-rate", "1e30"], "training has diverged"),
        (str, [], "--encoder is for --model encoder"),
    ],
)
def test_what_would_give_a_useless_model_is_refused(tiny_encoder, tmp_path, capsys, damage, options, message):
    damage(encoder := shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    pq.write_table(invented_pairs(200), pairs := tmp_path / "pairs.parquet")
    assert cli("train", "--input", pairs, "--encoder", encoder, "--out", tmp_path / "model", *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model" / "model.json").exists()


@pytest.mark.parametrize("family", [None, "deberta", "mpnet", "distilbert"])
def test_other_families_train_and_a_changed_folder_is_noticed(tiny_encoder, tmp_path, capsys, family):
    """None is an early BERT, whose settings do not name its family."""
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    sizes = {"vocab_size": 32, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    AutoModel.from_config(AutoConfig.for_model(family or "bert", **sizes)).save_pretrained(encoder)
    if not family:
        settings = json.loads((encoder / "config.json").read_text())
        write(encoder / "config.json", json.dumps({key: settings[key] for key in settings.keys() - {"model_type"}}))
    pq.write_table(invented_pairs(200), pairs := tmp_path / "pairs.parquet")
    command = ["train", "--model", "encoder", "--input", pairs, "--encoder", encoder, "--out", tmp_path / "model"]
    command += ["--epochs", 1, "--precision", "bf16"]
    assert cli(*command) == cli(*command) == 0
    assert np.isfinite(Predictor(tmp_path / "model").probabilities(invented_pairs(5).to_batches()[0])).all()
    shutil.copy(tiny_encoder / "model.safetensors", encoder)
    assert cli(*command) == 1
    assert "another encoder" in capsys.readouterr().err


@pytest.mark.parametrize(("rows", "kept_epoch"), [(300, 3), (3000, 1)])
def test_only_enough_development_rows_choose_the_epoch(tiny_encoder, tmp_path, monkeypatch, rows, kept_epoch):
    falling = iter([0.9, 0.8, 0.7])
    monkeypatch.setattr(Trainer, "assess", lambda *_: {"pr_auc": next(falling), "f1": 0.5})
    pq.write_table(invented_pairs(rows), data := tmp_path / "pairs.parquet")
    options = "--model", "encoder", "--encoder", tiny_encoder, "--epochs", 3, "--batch-size", 256
    assert cli("train", "--input", data, *options, "--out", tmp_path / "model") == 0
    assert Predictor(tmp_path / "model").description["best_epoch"] == kept_epoch
