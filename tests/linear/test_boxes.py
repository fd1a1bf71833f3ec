import numpy as np
import pytest
from safetensors.numpy import load, save

from gac.classifier import Clip
from gac.linear.boxes import box_features
from gac.linear.method import LinearMethod
from gac.linear.settings import PRESETS, LinearSettings
from gac.rows import SCENE, Rows

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = LinearSettings(**PRESETS["boxes"]["linear"])


def clip_of(boxes, scale=1):
    """A clip of (frames, people, 4) boxes, two frames a second."""
    frames, people, _ = np.shape(boxes)
    tracks = Rows(
        np.repeat(np.arange(frames) / 2, people),
        np.tile(np.arange(people, dtype=np.int32), frames),
        {"box": scale * np.reshape(boxes, (-1, 4)).astype(np.float32)},
    )
    return Clip(0.0, frames / 2, (400 * scale, 200 * scale), {"tracks": tracks})


def crouch_on_one_side(generator, label):
    """One frame of six in a row, anywhere. The first or the last of them crouches."""
    corners = generator.uniform(0, 100, 2) + np.c_[np.arange(6) * 40, generator.normal(0, 5, 6)]
    sides = generator.normal([20, 60], 2, (6, 2))
    sides[-label] = 40
    return clip_of([np.c_[corners, corners + sides]])


def one_runs(generator, label):
    """Three people, of whom the last runs left or right."""
    corners = generator.uniform(100, 200, (3, 2)) + generator.normal(0, 1, (4, 3, 2))
    corners[:, 2, 0] += (2 * label - 1) * 30 * (np.arange(4) - 1.5)
    return clip_of(np.concatenate([corners, corners + np.array([20, 60])], axis=-1))


def test_features_worked_by_hand():
    still = [0, 0, 50, 100]
    boxes = [[still, [100, 0, 200, 100]], [still, [150, 0, 250, 100]]]
    features = box_features(clip_of(boxes))["features"]
    place, spacing, manner = features[3, :2], features[3, 2:7], features[3, 7:13]
    assert place == pytest.approx([0.5, 0.5])
    assert spacing == pytest.approx(np.log1p([0.875, 0, 0.875, 0, 1.75]))
    assert manner == pytest.approx(np.log([2, 1, 2, 1, 2, 1]))
    assert box_features(clip_of(boxes, scale=3))["features"] == pytest.approx(features)


@pytest.mark.parametrize("make", [crouch_on_one_side, one_runs])
def test_it_learns_from_boxes_alone(make):
    generator, labels = np.random.default_rng(0), np.arange(60) % 2
    method, restored = LinearMethod(SETTINGS), LinearMethod(SETTINGS)
    method.fit([make(generator, label) for label in labels], labels, np.arange(60) // 6)
    restored.restore(load(save(method.tensors())))
    prediction = restored.predict([make(generator, label) for label in labels])
    assert SETTINGS.stages == ()
    assert (prediction.probabilities.argmax(axis=1) == labels).mean() > 0.9


def test_nobody_and_boxes_of_no_size():
    clips = [clip_of(np.zeros((1, people, 4))) for people in (0, 0, 1, 2)]
    method = LinearMethod(SETTINGS)
    method.fit(clips, np.array([0, 0, 1, 1]), np.zeros(4, int))
    prediction = method.predict(clips)
    assert prediction.probabilities.argmax(axis=1).tolist() == [0, 0, 1, 1]
    assert prediction.key_track.tolist() == [SCENE, SCENE, 0, 0]
