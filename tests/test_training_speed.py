"""The fast paths give what the plain ones do."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from msds_training.hardware import Hardware
from msds_training.models.encoder import Transformer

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
    model, given = transformer(family).train(), texts(30)
    assert model.is_packed == is_packed
    trained, direction = [one for one in model.parameters() if one.requires_grad], torch.randn(60, 32)
    found, expected = model.states_at(*given), one_by_one(model.network, *given)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)
    gradients = (torch.autograd.grad((states * direction).sum(), trained) for states in (found, expected))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
    with torch.no_grad():
        torch.testing.assert_close(model.eval().states_at(*given), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("hardware", [Hardware(CPU, is_mixed=True), Hardware(CPU, is_mixed=False)])
def test_scoring_follows_the_weights_as_they_change(hardware):
    model, given = transformer("bert"), texts(8)
    model.prepare(hardware)

    def check():
        with torch.no_grad():
            expected = one_by_one(model.network, *given)
            with hardware.autocast():
                assert (model.states_at(*given) - expected).norm() < 0.02 * expected.norm()

    model.eval()
    check()
    model.train().network.encoder.layer[4].output.dense.weight.data.neg_()
    model.eval()
    check()
    model.load_state_dict(transformer("bert").state_dict())
    check()
