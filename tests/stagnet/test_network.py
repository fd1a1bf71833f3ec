from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gac.stagnet.batch import Batch, Chunk
from gac.stagnet.inference import judge
from gac.stagnet.loss import attention_loss, balancing_weights, group_loss
from gac.stagnet.network import Output, StagNet
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.training import seeded
from tests.stagnet.clips import WIDTHS, make_clip, ragged_clip, timelines_of, wander, with_rows
from tests.stagnet.literal import run_literally

CPU = torch.device("cpu")


def untrained(**changes):
    """Its weights are tripled, so that every path has a say in the scores."""
    with seeded(0, CPU):
        network = StagNet(WIDTHS, 3, StagNetSettings(hidden_size=8, **changes))
    for parameter in network.parameters():
        parameter.detach().mul_(3)
    return network.eval()


def batch_of(clips, network):
    return Batch.of([Chunk.at(line, 0, network.settings) for line in timelines_of(clips)], CPU)


def scores_of(clips, network):
    return network(batch_of(clips, network)).scores


@pytest.fixture
def clips():
    rng = np.random.default_rng(0)
    return [ragged_clip(rng, *shape) for shape in [(12, 4), (7, 1), (16, 2), (4, 0), (1, 3)]]


@pytest.mark.parametrize("rounds", [0, 1, 3])
def test_outputs_and_gradients_match_the_literal_version(clips, rounds):
    network = untrained(message_rounds=rounds)
    output = network(batch_of(clips, network))
    literal = [run_literally(network, timeline) for timeline in timelines_of(clips)]

    for row, (scores, alpha, beta) in enumerate(literal):
        expected = torch.zeros_like(output.person_weights[row])
        for place, weight in alpha.items():
            expected[place] = weight
        assert_close(output.scores[row], scores, atol=1e-4, rtol=0)
        assert_close(output.person_weights[row], expected, atol=1e-4, rtol=0)
        assert_close(output.step_weights[row, : len(beta)], beta, atol=1e-4, rtol=0)

    def gradients(scores):
        parameters = list(network.parameters())
        return torch.autograd.grad(scores.square().sum(), parameters, materialize_grads=True)

    slow = torch.stack([scores for scores, _, _ in literal])
    assert_close(gradients(output.scores), gradients(slow), atol=1e-3, rtol=1e-3)


def test_every_parameter_learns(clips):
    network = untrained()
    scores_of(clips, network).square().sum().backward()
    assert [name for name, value in network.named_parameters() if not value.grad.any()] == []


@pytest.mark.parametrize("max_people", [3, 8])
def test_the_order_of_people_does_not_matter(max_people):
    rng = np.random.default_rng(1)
    clip = make_clip(rng, wander(rng, 10, 6).round())  # All are equally prominent.
    ids = np.array([40, 3, 17, 0, 9, 5])
    shuffled = with_rows(clip, **{name: rows.renumbered(ids) for name, rows in clip.rows.items()})
    before, after = judge(untrained(max_people=max_people), timelines_of([clip, shuffled]))
    assert after.scores == pytest.approx(before.scores, abs=1e-5)
    assert (after.key_track, after.key_time_s) == (ids[before.key_track], before.key_time_s)


def test_the_rest_of_the_batch_does_not_matter(clips):
    network = untrained()
    alone = torch.cat([scores_of([clip], network) for clip in clips])
    assert_close(scores_of(clips, network), alone, atol=1e-5, rtol=0)


def test_what_the_padding_holds_does_not_matter(clips):
    network = untrained()
    batch = batch_of(clips, network)

    def spoil(values, mask):
        return torch.where(mask[..., None], values, 100 * torch.rand_like(values))

    spoiled = replace(
        batch,
        boxes=spoil(batch.boxes, batch.present),
        people={stage: spoil(values, batch.present) for stage, values in batch.people.items()},
        scene={stage: spoil(values, batch.steps) for stage, values in batch.scene.items()},
    )
    assert_close(vars(network(spoiled)), vars(network(batch)))


def test_resolution_does_not_matter(clips):
    network = untrained()
    batch = batch_of(clips, network)
    larger = replace(batch, boxes=batch.boxes * 4, size=batch.size * 4)
    assert_close(network(larger).scores, network(batch).scores)


def test_dead_temporal_attention_gives_the_mean_over_steps_and_still_learns(clips):
    dead, even = untrained(), untrained()
    for network, bias in ((dead, -1), (even, 1)):
        for parameter in network.temporal_attention.parameters():
            parameter.detach().zero_()
        network.temporal_attention.from_input.bias.detach().fill_(bias)
    assert_close(scores_of(clips, dead), scores_of(clips, even))
    scores_of(clips, dead).sum().backward()
    assert dead.embed_person.weight.grad.abs().max() > 1e-3


def test_training_drops_appearance_from_whole_clips(clips):
    network = untrained(dropout=0, input_dropout=0, appearance_dropout=0.25)
    batch = batch_of(clips[:1] * 200, network)
    blind = replace(
        batch,
        people={**batch.people, "appearance": 0 * batch.people["appearance"]},
        scene={**batch.scene, "appearance": 0 * batch.scene["appearance"]},
    )
    whole, without = network(batch).scores, network(blind).scores
    with seeded(0, CPU):
        scores = network.train()(batch).scores
    dropped = scores.isclose(without, atol=1e-5).all(1)
    assert (dropped ^ scores.isclose(whole, atol=1e-5).all(1)).all()
    assert 30 < dropped.sum() < 70


def test_mixed_precision_stays_near_float32(clips, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Not every CPU has bfloat16.
    network = untrained()
    with torch.autocast("cpu", torch.bfloat16):
        scores = scores_of(clips, network)
    assert_close(scores, scores_of(clips, network), atol=0.1, rtol=0)


def test_attention_loss_on_a_worked_example():
    # Two people and two steps, then a slot and a step of padding.
    alpha = torch.tensor([[[1.0, 0.5, 0], [0, 0.5, 0], [0, 0, 0]]])
    beta = torch.tensor([[3.0, 1, 0]])
    batch = Batch(steps=beta > 0, present=alpha > 0, boxes=None, size=None, people={}, scene={})
    settings = StagNetSettings(spatial_penalty=1, temporal_penalty=10, attention_penalty=100)
    loss = attention_loss(Output(None, alpha, beta), batch, [torch.tensor([[1.0, -2]])], settings)
    assert loss.item() == pytest.approx(0.25**2 + 0.75**2 + 10 * 2 + 100 * 3)


def test_a_rare_class_weighs_as_much_as_a_common_one():
    labels = torch.tensor([0, 0, 0, 1])
    scores = torch.tensor([[0.9, 0.1]] * 4).log()
    loss = group_loss(scores, labels, balancing_weights(labels), smoothing=0)
    assert loss.item() == pytest.approx(-(np.log(0.9) + np.log(0.1)) / 2)
