from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gac.stagnet.batch import Batch, Chunk
from gac.stagnet.inference import Verdict, read
from gac.stagnet.loss import (
    attention_loss,
    balancing_weights,
    group_loss,
    group_shares,
    head_losses,
)
from gac.stagnet.network import Output, Sizes, StagNet
from gac.stagnet.settings import PRESETS, StagNetSettings
from gac.stagnet.trainer import new_network, seeded
from tests.stagnet.clips import make_clip, ragged_clip, timelines_of, wander, with_rows, with_unions
from tests.stagnet.literal import run_literally

CPU = torch.device("cpu")


HEADS = {"actions": 4, "offsets": 4, "relations": 1, "group_activities": 2, "teams": 4}
FULL = {"geometry": "full", "layer_norm": True, "context_s": 1.0}
both_geometries = pytest.mark.parametrize("changes", [{}, FULL], ids=["default", "full"])


def untrained(heads=(), like=None, **changes):
    """For clips `like` one. Its weights are tripled, so that every path has a say in the scores."""
    settings, rng = StagNetSettings(hidden_size=8, **changes), np.random.default_rng(0)
    (timeline,) = timelines_of([like or ragged_clip(rng, 1, 1)], settings)
    outputs = {"classes": 3} | {name: HEADS[name] for name in heads}
    network = new_network(Sizes(timeline.widths, outputs), settings)
    for parameter in network.parameters():
        parameter.detach().mul_(1 if settings.layer_norm else 3)
    return network.eval()


def batch_of(clips, network):
    timelines = timelines_of(clips, network.settings)
    return Batch.of([Chunk.at(timeline, 0, network.settings) for timeline in timelines], CPU)


def scores_of(clips, network):
    return network(batch_of(clips, network)).scores


@pytest.fixture
def clips():
    rng = np.random.default_rng(0)
    return [ragged_clip(rng, *shape) for shape in [(12, 4), (7, 1), (16, 2), (4, 0), (1, 3)]]


@pytest.mark.parametrize(
    ("rounds", "neighbours", "layer_norm"), [(0, 0, False), (1, 2, True), (3, 2, False)]
)
def test_outputs_and_gradients_match_the_literal_version(clips, rounds, neighbours, layer_norm):
    clips = [with_unions(np.random.default_rng(1), clip, neighbours) for clip in clips]
    network = untrained(
        ["actions", "relations"], clips[0], message_rounds=rounds, layer_norm=layer_norm
    )
    output = network(batch_of(clips, network))
    literal = [run_literally(network, timeline) for timeline in timelines_of(clips)]

    for row, (scores, alpha, beta, heads) in enumerate(literal):
        expected = torch.zeros_like(output.person_weights[row])
        for place, weight in alpha.items():
            expected[place] = weight
        assert_close(output.scores[row], scores, atol=1e-4, rtol=0)
        assert_close(output.person_weights[row], expected, atol=1e-4, rtol=0)
        assert_close(output.step_weights[row, : len(beta)], beta, atol=1e-4, rtol=0)
        for name, by_place in heads.items():
            for place, value in by_place.items():
                assert_close(output.heads[name][row][place], value, atol=1e-4, rtol=0)

    def gradients(scores):
        parameters = list(network.parameters())
        return torch.autograd.grad(scores.square().sum(), parameters, materialize_grads=True)

    slow = torch.stack([scores for scores, *_ in literal])
    assert_close(gradients(output.scores), gradients(slow), atol=1e-3, rtol=1e-3)


@both_geometries
def test_every_parameter_learns(clips, changes):
    network = untrained(HEADS, **changes)
    output = network(batch_of(clips, network))
    sum(values.square().sum() for values in (output.scores, *output.heads.values())).backward()
    assert [name for name, value in network.named_parameters() if not value.grad.any()] == []


@both_geometries
@pytest.mark.parametrize("max_people", [3, 8])
def test_the_order_of_people_does_not_matter(max_people, changes):
    rng = np.random.default_rng(1)
    clip = make_clip(rng, wander(rng, 10, 6).round())  # All are equally prominent.
    ids = np.array([40, 3, 17, 0, 9, 5])
    shuffled = with_rows(clip, **{name: rows.renumbered(ids) for name, rows in clip.rows.items()})
    network = untrained(HEADS, max_people=max_people, **changes)
    before, after = map(Verdict.of, read(network, timelines_of([clip, shuffled], network.settings)))
    assert after.scores == pytest.approx(before.scores, abs=1e-5)
    assert (after.key_track, after.key_time_s) == (ids[before.key_track], before.key_time_s)


@both_geometries
def test_the_rest_of_the_batch_does_not_matter(clips, changes):
    network = untrained(HEADS, **changes)
    alone = torch.cat([scores_of([clip], network) for clip in clips])
    assert_close(scores_of(clips, network), alone, atol=1e-5, rtol=0)


@both_geometries
def test_what_the_padding_holds_does_not_matter(clips, changes):
    network = untrained(["teams", "relations"], **changes)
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


@both_geometries
def test_resolution_does_not_matter(clips, changes):
    def enlarged(clip):
        tracks = clip.rows["tracks"]
        tracks = replace(tracks, columns=tracks.columns | {"box": 4 * tracks["box"]})
        return replace(with_rows(clip, tracks=tracks), size=(4 * clip.size[0], 4 * clip.size[1]))

    network = untrained(**changes)
    assert_close(scores_of(map(enlarged, clips), network), scores_of(clips, network))


def test_dead_temporal_attention_gives_the_mean_over_steps_and_still_learns(clips):
    dead, even = untrained(), untrained()
    for network, bias in ((dead, -1), (even, 1)):
        for parameter in network.temporal_attention.parameters():
            parameter.detach().zero_()
        network.temporal_attention.from_input.bias.detach().fill_(bias)
    assert_close(scores_of(clips, dead), scores_of(clips, even))
    scores_of(clips, dead).sum().backward()
    assert dead.embedding.person[0].weight.grad.abs().max() > 1e-3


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


@both_geometries
def test_mixed_precision_stays_near_float32(clips, monkeypatch, changes):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Not every CPU has bfloat16.
    network = untrained(HEADS, **changes)
    with torch.autocast("cpu", torch.bfloat16):
        scores = scores_of(clips, network)
    assert_close(scores, scores_of(clips, network), atol=0.1, rtol=0)


def test_attention_loss_on_a_worked_example():
    # Two people and two steps, then a slot and a step of padding.
    alpha = torch.tensor([[[1.0, 0.5, 0], [0, 0.5, 0], [0, 0, 0]]])
    beta = torch.tensor([[3.0, 1, 0]])
    batch = SimpleNamespace(steps=beta > 0, present=alpha > 0)
    settings = StagNetSettings(spatial_penalty=1, temporal_penalty=10, attention_penalty=100)
    loss = attention_loss(
        Output(None, alpha, beta, {}), batch, [torch.tensor([[1.0, -2]])], settings
    )
    assert loss.item() == pytest.approx(0.25**2 + 0.75**2 + 10 * 2 + 100 * 3)


def test_a_rare_class_weighs_as_much_as_a_common_one():
    labels = torch.tensor([0, 0, 0, 1])
    scores = torch.tensor([[0.9, 0.1]] * 4).log()
    loss = group_loss(scores, labels, balancing_weights(labels), smoothing=0)
    assert loss.item() == pytest.approx(-(np.log(0.9) + np.log(0.1)) / 2)


def test_a_long_recording_can_weigh_as_much_as_a_short_one_of_its_class():
    labels, groups = torch.tensor([0, 0, 0, 1]), torch.tensor([5, 5, 2, 5])
    weights = balancing_weights(labels, group_shares(labels, groups, balance=1))
    assert weights.tolist() == pytest.approx([0.5, 0.5, 1, 2])


def test_the_heads_losses_on_a_worked_example():
    # One step of three people, of whom the last has no labels.
    people = {
        "action": torch.tensor([[[0], [1], [-1]]]),
        "group": torch.tensor([[[7], [7], [-1]]]),
        "offset": torch.tensor([[[[0.5, 0, 0, 0, 1]], [[0, 0, 0, 0, 1]], [[9, 9, 9, 9, 0]]]]),
    }
    odds = torch.tensor([0.8, 0.2]).log()
    heads = {
        "actions": odds.expand(1, 3, 1, 2),
        "offsets": torch.zeros(1, 3, 1, 4),
        "relations": torch.full((1, 3, 3, 1), np.log(3)),
        "teams": odds.expand(1, 2, 2),
    }
    losses = head_losses(heads, SimpleNamespace(people=people), torch.tensor([[1, 1]]))
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(
        {
            "actions": -np.log(0.8 * 0.2) / 2,
            "offsets": (0.5 - 0.025) / 2,
            "relations": -np.log(0.75),
            "teams": -np.log(0.2),
        }
    )


@pytest.mark.parametrize("over_boxes", [{}, PRESETS["boxes"]["stagnet"] | {"pixels": True}])
def test_the_paper_preset_has_the_papers_sizes(over_boxes):
    settings = StagNetSettings(**over_boxes | PRESETS["paper"]["stagnet"])
    # With a number of updates and no validation, `epochs` and `refit` have no say.
    unused = {"epochs": settings.epochs, "refit": settings.refit}
    assert settings == StagNetSettings(**PRESETS["paper"]["stagnet"] | unused)
    assert settings.stages == ("appearance",)
    with torch.device("meta"):
        network = StagNet(Sizes({"appearance": 513, "union": 513}, {"classes": 8}), settings)
    assert network.embedding.person[0].in_features == 1365 + 1440 == 2805
    assert network.embedding.scene[0].in_features == 1024
    assert network.graph.edge_lstm.cells.weight_ih_l0.shape == (4 * 1024, 6 + 1024 + 1024)


def test_the_convolution_is_shared_by_people_pairs_and_the_scene(clips):
    clips = [with_unions(np.random.default_rng(1), clip, 2) for clip in clips]
    network, ranks = untrained(like=clips[0], convolution_size=5, appearance_size=7), []
    network.embedding.convolution.register_forward_hook(lambda *io: ranks.append(io[2].shape[:-2]))
    scores_of(clips, network)
    assert ranks == [(5,), (5, 4), (12 + 2 + 6,)]  # Clips; their slots; their ordered pairs.


def test_without_attention_all_count_the_same(clips):
    network = untrained(attention=False)
    batch = batch_of(clips, network)
    output = network(batch)
    assert network.attention_weights() == []
    assert_close(output.step_weights, batch.steps.float())
    assert_close(output.person_weights * batch.present.sum(1, keepdim=True), batch.present.float())


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("structure", ["scene", "pooled"])
def test_each_baseline_reads_what_it_should_and_no_more(clips, structure, recurrent):
    network = untrained(structure=structure, recurrent=recurrent, attention=False)
    batch = batch_of(clips[:1], network)

    def changed_by(**parts):
        scores = network(replace(batch, **parts)).scores
        return not torch.allclose(scores, network(batch).scores, atol=1e-5)

    def each(change, inputs):
        return {name: change(values) for name, values in inputs.items()}

    assert changed_by(scene=each(torch.neg, batch.scene)) == (structure == "scene")
    assert changed_by(people=each(torch.neg, batch.people)) == (structure == "pooled")
    assert recurrent == changed_by(
        present=batch.present.flip(2),
        boxes=batch.boxes.flip(2),
        people=each(lambda values: values.flip(2), batch.people),
        scene=each(lambda values: values.flip(1), batch.scene),
    )


@pytest.mark.parametrize("rounds", [0, 1])
def test_only_messages_let_one_persons_features_reach_another(clips, rounds):
    network = untrained(["actions"], message_rounds=rounds, attention=False)
    batch = batch_of(clips[:1], network)
    motion = batch.people["motion"].requires_grad_()
    network(batch).heads["actions"][0, 0].sum().backward()
    assert motion.grad[0, 1:].any() == bool(rounds)


def test_the_scene_alone_needs_pixels():
    with pytest.raises(ValueError, match="needs pixels"):
        StagNetSettings(structure="scene", pixels=False)
