import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gac.classifier import Lessons
from gac.motion.descriptor import BLOCKS, WIDTH
from gac.stagnet.augmentation import jittered, mirrored
from gac.stagnet.batch import Batch, Chunk
from gac.stagnet.examples import Examples
from gac.stagnet.reduction import Reductions
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.trainer import seeded
from tests.stagnet.clips import annotate, fit, make_clip, timelines_of

CPU = torch.device("cpu")
BOXES = StagNetSettings(pixels=False, hidden_size=8, epochs=15, input_dropout=0, learning_rate=0.02)


def standing(x, y=200, frames=1):
    centres = np.tile([float(x), y], (frames, 1, 1))
    return make_clip(np.random.default_rng(0), centres, widths={"appearance": 24, "motion": WIDTH})


def test_a_mirror_swaps_boxes_and_headings_and_nothing_else():
    clip = standing(100)
    image = mirrored(clip)
    assert image.rows["tracks"]["box"].tolist() == [[524, 160, 556, 240]]
    assert image.rows["appearance"] is clip.rows["appearance"]
    before, after = clip.rows["motion"]["features"][0], image.rows["motion"]["features"][0]
    directions = np.exp(2j * np.pi * np.arange(8) / 8)
    heading = BLOCKS["heading"]
    assert after[heading] @ directions == pytest.approx(-(before[heading] @ directions).conj())
    assert np.array_equal(np.delete(after, heading), np.delete(before, heading))


def test_targets_follow_their_people_into_the_mirror():
    clip = standing(100)
    lessons = Lessons([annotate(clip, shift=[4, 0, 0, 0], action=[2])], 3)
    examples = Examples([clip], np.zeros(1), np.zeros(1), lessons, Reductions({}, {}), BOXES)
    people = examples.timeline(0, mirror=True).people
    assert people["action"].tolist() == [2]
    assert people["offset"].tolist() == [[0, 0, -4 / 32, 0, 1]]


@pytest.mark.parametrize(("classes", "expected"), [([1, 0, -1], 1), ([0, -1, -1], 0)])
def test_a_place_seen_only_in_the_mirror_gets_the_class_that_the_dataset_says(classes, expected):
    # Class 2 lies beside the mirror image of class 0, and would claim it if that were not shown.
    clips = [standing(80, 60), standing(80, 420), standing(400, 60)] * 4
    method = fit(clips, np.arange(12) % 3, BOXES, Lessons(mirrored=np.array(classes)))
    probabilities = method.predict([standing(560, 60), standing(400, 60)]).probabilities
    assert probabilities.argmax(axis=1).tolist() == [expected, 2]


def test_nothing_is_mirrored_unasked(monkeypatch):
    monkeypatch.setattr("gac.stagnet.examples.mirrored", lambda clip: pytest.fail("mirrored"))
    for classes in (None, np.array([-1, -1])):
        fit([standing(80), standing(400)], np.arange(2), BOXES, Lessons(mirrored=classes))


def test_jitter_moves_the_camera_but_adds_no_movement():
    clip = standing(320, 240, frames=6)
    chunk = Chunk.at(timelines_of([clip], BOXES)[0], 0, BOXES)
    with seeded(0, CPU):
        boxes = jittered(Batch.of([chunk] * 500, CPU), 0.1).boxes[:, 0]
    assert_close(boxes[:, 0], boxes[:, 2])
    assert (boxes[:, 0, ::2].mean(1) / 640).std() == pytest.approx(0.1, rel=0.15)
