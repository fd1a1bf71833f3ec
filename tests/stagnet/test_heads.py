"""What is learned beside the clip's class, and only where there are labels for it."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from gac.classifier import Lessons
from gac.stagnet.details import sub_groups
from gac.stagnet.settings import PRESETS, StagNetSettings
from tests.stagnet.clips import (
    annotate,
    dataset,
    fit,
    make_clip,
    near_or_far,
    restored,
    with_unions,
)

pytestmark = pytest.mark.filterwarnings("error")

BOXES = StagNetSettings(
    **PRESETS["boxes"]["stagnet"] | {"hidden_size": 16, "patience": 0, "epochs": 25, "jitter": 0}
)
SHIFT = [0, 8, 0, 8]
TEAMS = np.array([[0, 1], [1, 0]])


def two_pairs(rng, label):
    """Two pairs, far apart. The left one walks if the label is 0, and else the right one."""
    side = rng.permutation([0, 0, 1, 1])
    walks = (side == label).astype(int)
    centres = np.column_stack([120 + 350 * side, [200] * 4]) + rng.uniform(-30, 30, (4, 2))
    moves = np.arange(4)[:, None, None] * np.outer(walks, [0, 8])
    return make_clip(rng, centres + moves), side, walks


@pytest.fixture(scope="module")
def method():
    scenes, labels = dataset(two_pairs, 48, seed=0)
    people = [
        annotate(clip, shift=SHIFT, action=walks, group=side, group_activity=2 * walks)
        for clip, side, walks in scenes
    ]
    return fit([clip for clip, *_ in scenes], labels, BOXES, Lessons(people, 2, 3, teams=TEAMS))


@pytest.fixture(scope="module")
def tested(method):
    """Details of ten new clips, and by clip and track the true side and whether they walk."""
    clips, sides, walks = zip(*dataset(two_pairs, 10, seed=1)[0], strict=True)
    return method.predict(clips).details, np.array(sides), np.array(walks)


def test_actions(tested):
    details, _, walks = tested
    rows = details["actions"]
    assert len(rows) == 40
    assert (rows["probabilities"].argmax(axis=1) == walks[rows["clip"], rows.track_id]).all()


def test_offsets_lead_from_the_track_to_the_annotated_box(tested):
    assert tested[0]["offsets"]["offset"].mean(axis=0) == pytest.approx(SHIFT, abs=1.5)


def test_relations(tested):
    details, sides, _ = tested
    rows = details["relations"]
    together = sides[rows["clip"], rows.track_id] == sides[rows["clip"], rows["other_track_id"]]
    assert len(rows) == 10 * 6
    assert ((rows["probability"] > 0.5) == together).all()


def test_two_groups_in_one_view_get_an_activity_each(tested):
    details, sides, walks = tested
    rows = details["groups"]
    assert (rows["group"].reshape(10, 4) == (sides != sides[:, :1])).all()
    assert (rows["probabilities"].argmax(axis=1) == 2 * walks.ravel()).all()


def test_teams_get_an_activity_each(tested):
    details, sides, walks = tested
    rows = details["teams"]
    assert (rows["group"] == sides.ravel()).all()
    assert (rows["probabilities"].argmax(axis=1) == 1 - walks.ravel()).all()


def test_a_restored_model_has_the_same_heads(method):
    clips = [two_pairs(np.random.default_rng(2), 0)[0]]
    np.testing.assert_equal(asdict(restored(method).predict(clips)), asdict(method.predict(clips)))


ALL = {"shift": SHIFT, "action": [0, 1], "group": [0, 0], "group_activity": [1, 1]}


@pytest.mark.parametrize(
    ("structure", "labelled", "tables"),
    [
        ("graph", {}, set()),
        ("graph", {"action": [0, -1]}, {"actions"}),
        ("graph", {"shift": SHIFT}, {"offsets"}),
        ("graph", {"group": [0, 1]}, {"relations", "groups"}),
        ("pooled", ALL, {"actions", "offsets"}),
        ("scene", ALL, set()),
    ],
)
def test_a_head_with_no_labels_is_not_built(structure, labelled, tables):
    clips, labels = dataset(near_or_far, 2, seed=0)
    lessons = Lessons([annotate(clip, **labelled) for clip in clips], 2, 2)
    method = restored(fit(clips, labels, StagNetSettings(structure=structure, epochs=1), lessons))
    details = method.predict(clips).details
    assert set(details) == tables | {"attention"}
    assert set(method.network.heads) == tables - {"groups"}
    if "groups" in tables:
        assert details["groups"]["probabilities"].shape == (4, 0)


def test_one_doubtful_pair_does_not_chain_two_groups():
    truth = np.array([0, 1, 0, 1, 2])
    together = np.where(truth[:, None] == truth, 0.9, 0.1)
    together[0, 1] = together[1, 0] = 0.7
    assert sub_groups(together).tolist() == truth.tolist()


def test_learns_a_class_that_lies_in_the_union_box():
    def make(rng, label):
        clip = with_unions(rng, make_clip(rng, rng.uniform(100, 400, (1, 2, 2))), neighbours=1)
        clip.rows["appearance"]["union_features"][:] += 4 * label - 2
        return clip

    settings = replace(BOXES, pixels=True, appearance_components=24, epochs=12, context_s=0)
    method, (clips, labels) = fit(*dataset(make, 64, seed=0), settings), dataset(make, 40, seed=1)
    assert np.mean(restored(method).predict(clips).probabilities.argmax(axis=1) == labels) >= 0.9
