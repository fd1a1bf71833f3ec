import numpy as np
import pytest

from gac.errors import GacError
from gac.synthetic.scenes import ACTIVITIES, render_scene


def film(*args, **kwargs):
    images, boxes = zip(*render_scene(*args, **kwargs), strict=True)
    return np.stack(images), boxes


def inside(boxes, shape):
    """The pixels within the boxes, give or take the rounding of strokes."""
    mask = np.zeros(shape, bool)
    for x1, y1, x2, y2 in np.rint(boxes + np.array([-2, -2, 2, 2])).astype(int).clip(0):
        mask[y1:y2, x1:x2] = True
    return mask


def test_size_rate_and_types():
    images, boxes = film(ACTIVITIES, 0.5, seed=0, size=(161, 90), rate_hz=10)
    assert (images.shape, images.dtype) == ((20, 90, 161, 3), np.uint8)
    assert all(b.dtype == np.float32 and b.shape[1] == 4 for b in boxes)


def test_the_seed_decides_the_footage():
    first, again, other = (film(["talking"], 0.2, seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert (first != other).mean() > 0.5


def test_a_repeated_activity_goes_on_without_a_break():
    assert np.array_equal(film(["walking"] * 2, 1, seed=3)[0], film(["walking"], 2, seed=3)[0])


def test_outside_the_boxes_every_activity_has_the_same_backdrop():
    (reference, reference_boxes), *_ = render_scene(["walking"], 1, seed=4, rate_hz=1)
    for activity in ACTIVITIES:
        for image, boxes in render_scene([activity, "walking"], 2, seed=4, rate_hz=3):
            people = inside(np.vstack([reference_boxes, boxes]), image.shape[:2])
            assert people.mean() < 0.6
            assert np.array_equal(image[~people], reference[~people])


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_two_to_five_people_stay_in_view(activity):
    counts = set()
    for seed in range(12):
        boxes = np.stack(film([activity], 30, seed, size=(80, 60), rate_hz=1)[1])
        counts.add(boxes.shape[1])
        assert (boxes[..., 2] - boxes[..., 0]).min() > 2
        assert (boxes[..., 3] - boxes[..., 1]).min() > 12
    assert counts == {2, 3, 4, 5}


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_everyone_moves_enough_to_differ_from_a_clips_median(activity):
    for seed in range(3):
        images, boxes = film([activity], 2, seed, size=(160, 120))
        moving = np.abs(images - np.median(images, axis=0)).max(axis=3) > 30
        shares = [
            [mask[inside(box[None], mask.shape)].mean() for box in frame_boxes]
            for mask, frame_boxes in zip(moving, boxes, strict=True)
        ]
        assert np.mean(shares, axis=0).min() > 0.15


def test_an_unknown_activity_is_named():
    with pytest.raises(GacError, match=r"'dancing'.*walking"):
        film(["dancing"], 1, seed=0)
