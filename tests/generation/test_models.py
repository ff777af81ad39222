from dataclasses import replace

import numpy as np
import pytest
import torch

from generation.batches import collate, shuffled_batches
from generation.catalog import ARCHITECTURES
from generation.config import PRESETS, configure
from generation.decoding import sample, sample_top_k
from generation.examples import Example
from generation.models import build_model
from generation.models.layers import BiLstm
from generation.text.vocabulary import BOS, EOS, PAD, UNK
from generation.training import training_step, weighted_loss

CPU = torch.device("cpu")
VOCABULARY = 40
NETWORKS = [(s, aids) for s in ("cmr", "seq2seq") for aids in (True, False)]


def make_model(system="cmr", aids=True):
    torch.manual_seed(0)
    config = replace(configure(system, "tiny"), reading_aids=aids)
    return build_model(config, VOCABULARY).double().eval(), config


def make_examples(lengths=((3, 9, 4), (7, 1, 2), (1, 20, 6))):
    rng = np.random.default_rng(0)
    return [Example(*(rng.integers(4, VOCABULARY, n, np.int32) for n in row)) for row in lengths]


@pytest.mark.parametrize(("system", "aids"), NETWORKS)
def test_padding_and_batch_mates_change_nothing(system, aids):
    model, config = make_model(system, aids)
    examples, draws = make_examples(), torch.rand(3, config.response_tokens)
    together = collate(examples, CPU)
    alone = [collate([example], CPU) for example in examples]
    torch.testing.assert_close(model(together), torch.cat([model(batch) for batch in alone]))
    assert sample(model, together, draws, config) == [
        sample(model, batch, draws[i : i + 1], config)[0] for i, batch in enumerate(alone)
    ]


@pytest.mark.parametrize(("system", "aids"), NETWORKS)
def test_only_cmr_sees_the_document(system, aids):
    model, _ = make_model(system, aids)
    batch = collate(make_examples(), CPU)
    swapped = replace(batch, document=batch.document.roll(1, 0))
    assert torch.equal(model(batch), model(swapped)) == (system == "seq2seq")


def test_bilstm_equals_torchs_own_on_an_unpadded_row():
    ours, reference = BiLstm(5, 3), torch.nn.LSTM(5, 3, batch_first=True, bidirectional=True)
    backward = {f"{name}_reverse": value for name, value in ours.right_to_left.state_dict().items()}
    reference.load_state_dict(ours.left_to_right.state_dict() | backward)
    x = torch.randn(1, 7, 5)
    torch.testing.assert_close(ours(x, torch.arange(7)[None] < 4)[:, :4], reference(x[:, :4])[0])


@pytest.mark.parametrize("index", range(3))
def test_weight_i_scales_example_i_alone(index):
    model, _ = make_model()
    examples = make_examples()
    batch = replace(collate(examples, CPU), closeness=7 * torch.eye(3)[index])
    own_loss = model(collate([examples[index]], CPU))[0]
    # Normalised to mean 1, its weight is 3; the batch has 12 response tokens.
    torch.testing.assert_close(weighted_loss(model, batch), 3 * own_loss / 12)


def test_a_batch_with_no_closeness_trains_unweighted():
    model, _ = make_model()
    batch = collate(make_examples(), CPU)
    zeros = replace(batch, closeness=torch.zeros(3))
    assert weighted_loss(model, zeros) == weighted_loss(model, batch)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("system", ARCHITECTURES)
def test_a_step_reaches_every_parameter(system, preset):
    torch.manual_seed(0)
    config = configure(system, preset)
    model = build_model(config, VOCABULARY)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    training_step(model, optimizer, collate(make_examples(), CPU), config)
    for name, parameter in model.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any(), name


def test_special_tokens_are_never_emitted_and_no_reply_is_empty():
    model, config = make_model()
    with torch.no_grad():
        model.output.bias[[PAD, UNK, BOS]] = 200.0
        model.output.bias[EOS] = 100.0
    replies = sample(model, collate(make_examples(), CPU), torch.rand(3, 30), config)
    assert [len(reply) for reply in replies] == [1, 1, 1]
    assert min(reply[0] for reply in replies) > EOS


def test_top_k_draws_in_proportion_from_the_k_likeliest():
    draws = (torch.arange(900) + 0.5) / 900
    logits = torch.tensor([0.1, 0.4, 0.2, 0.3]).log().expand(900, 4)
    assert sample_top_k(logits, draws, k=3).flatten().bincount().tolist() == [0, 400, 200, 300]


def test_each_epoch_is_a_new_shuffle_of_everything():
    batches = shuffled_batches(list(range(10)), size=4, seed=0)
    first, second = ([x for _ in range(3) for x in next(batches)] for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second
