import tracemalloc
from collections import Counter

import numpy as np
import pytest
import torch

from gac.appearance.augmenting import augment
from gac.appearance.cutting import Cutter
from gac.appearance.examples import Targets, TuningSample, choose_examples
from gac.appearance.reservoir import Reservoir
from gac.appearance.settings import AppearanceSettings
from gac.rows import Rows
from gac.video.frame import Frame

CUTTER = Cutter(AppearanceSettings(crop_height_px=64, crop_width_px=32, scene_side_px=48), None)
BOXES = np.array([[x, 0, x + 10, 10] for x in (0, 10, 20)], np.float32)


def frames(length, grey=0):
    """Three people side by side. A pixel holds whose it is, the tick and `grey`."""
    for tick in range(length):
        image = np.full((10, 30, 3), [0, tick % 256, grey], np.uint8)
        image[..., 0] = np.arange(30) // 10
        yield Frame(tick, tick / 5, tick / 5, image), Rows.at(tick / 5, np.arange(3), box=BOXES)


def choose(samples, most):
    rng = np.random.default_rng(0)
    return choose_examples(samples, len(samples), most, Targets(2, 3), CUTTER, rng)


def test_people_learn_their_nearest_action_or_else_the_class():
    # The first changes action, the second has none, the third is not annotated, and one is missed.
    boxes = np.array([BOXES[1], BOXES[0], BOXES[0] + 50, BOXES[0]])
    columns = {"box": boxes, "action": np.array([-1, 2, 1, 0])}
    people = Rows(np.array([0, 0, 0, 0.6]), np.array([7, 8, 9, 8]), columns)
    examples = choose([TuningSample(1, people, frames(4))], 100)
    crops = [example for example in examples if example.picture.shape == (64, 32, 3)]
    taught = {tuple(crop.picture[0, 0, :2]): crop.target for crop in crops}
    assert [[taught[person, tick] for tick in range(4)] for person in range(3)] == [
        [6, 6, 4, 4],
        [3, 3, 3, 3],
        [3, 3, 3, 3],
    ]
    assert [example.target for example in examples if example not in crops] == [1] * 4


def test_a_long_sample_does_not_crowd_out_the_others():
    samples = [TuningSample(0, None, frames(5 if grey else 200, grey)) for grey in range(10)]
    examples = choose(samples, 80)
    by_sample = Counter(example.picture[0, 0, 2] for example in examples)
    assert (len(examples), len(by_sample)) == (80, 10)
    assert max(by_sample.values()) <= 16


def test_a_rare_class_survives_when_samples_outnumber_crops():
    examples = choose([TuningSample(int(n == 3), None, frames(1)) for n in range(200)], 16)
    assert Counter(example.target for example in examples) == {0: 3, 1: 1, 2: 11, 3: 1}


@pytest.mark.parametrize(("count", "length"), [(1, 400), (400, 1)])
def test_memory_does_not_grow_with_the_footage(count, length):
    samples = [TuningSample(0, None, frames(length)) for _ in range(count)]
    tracemalloc.start()
    choose(samples, 16)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6  # All the crops would take 10 MB.


def test_early_and_late_items_are_kept_alike():
    reservoir = Reservoir(300, np.random.default_rng(0))
    for item in range(3000):
        reservoir.add(item, kind=item % 2)
    assert np.bincount([item // 1000 for item in reservoir]) == pytest.approx([100] * 3, abs=25)


def test_weights_balance_each_head_apart():
    seen = np.array([0, 0, 0, 1, 4, 6, 6])
    assert Targets(2, 3).weights(seen)[[0, 1, 4, 6]] == pytest.approx([2 / 3, 2, 1.5, 0.75])


def test_augmentation_varies_pictures_and_never_mirrors():
    ramp = 60 + 4 * torch.arange(16)[:, None] + 4 * torch.arange(12)
    pictures = augment(ramp[None, ..., None].expand(50, -1, -1, 3), np.random.default_rng(0))
    assert pictures.shape == (50, 16, 12, 3)
    assert len(pictures.unique(dim=0)) == 50
    assert (pictures.diff(dim=1) > 0).all()
    assert (pictures.diff(dim=2) > 0).all()
