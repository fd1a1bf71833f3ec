from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from gac.metric import method as module
from gac.metric.method import CayleyKleinMethod
from gac.metric.settings import CayleyKleinSettings
from gac.rows import SCENE
from gac.wavelet.layout import ENERGY_SHAPE
from tests.metric.clips import clip_of, window

SETTINGS = CayleyKleinSettings(steps=10, words=8, dimensions=8)
LABELS = np.arange(36) % 3

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def random():
    return np.random.default_rng(1)


def plain_clips(labels, random, **options):
    return [clip_of(window(random, scene=label, people=[label] * 2, **options)) for label in labels]


def fitted(clips, labels, **changes):
    method = CayleyKleinMethod(replace(SETTINGS, **changes))
    method.fit(clips, labels, np.arange(len(labels)))
    return method


def answers(method, clips):
    return method.predict(clips).probabilities.argmax(axis=1).tolist()


@pytest.fixture(scope="module")
def method():
    return fitted(plain_clips(LABELS, np.random.default_rng(0)), LABELS)


def test_classifies_new_clips_each_by_itself(method, random):
    clips = plain_clips(LABELS, random)
    prediction = method.predict(clips)
    probabilities = prediction.probabilities

    assert probabilities.dtype == np.float32
    assert (prediction.key_track.dtype, prediction.key_time_s.dtype) == (np.int32, np.float64)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), LABELS)
    assert 0.8 < probabilities.max(axis=1).mean() < 0.99
    np.testing.assert_array_equal(method.predict(clips[5:6]).probabilities, probabilities[5:6])


def test_labels_that_mean_nothing_give_no_confidence(random):
    guesser = fitted(plain_clips([None] * 36, random), LABELS)
    assert guesser.predict(plain_clips([None] * 20, random)).probabilities.max(axis=1).mean() < 0.5


def test_a_window_with_nobody_is_answered_from_its_scene(method, random):
    clips = [clip_of(window(random, scene=label)) for label in range(3)]
    prediction = method.predict(clips)
    assert answers(method, clips) == [0, 1, 2]
    assert prediction.key_track.tolist() == [SCENE] * 3
    assert prediction.key_time_s.tolist() == [0.25] * 3


def test_key_track_and_time_are_where_the_evidence_is(method, random):
    clip = clip_of(
        window(random, 4.0, people=[None] * 3),
        window(random, 6.0, scene=2, people=[None, 2, None]),
        window(random, 8.0),
    )
    prediction = method.predict([clip])
    assert prediction.probabilities.argmax() == 2
    assert (prediction.key_track[0], prediction.key_time_s[0]) == (11, 6.75)


@pytest.mark.parametrize(("start_s", "end_s"), [(0.0, 0.1), (1.5, 2.0)])
def test_key_time_stays_inside_a_clip_shorter_than_its_window(method, random, start_s, end_s):
    clip = replace(plain_clips([0], random)[0], start_s=start_s, end_s=end_s)
    assert start_s <= method.predict([clip]).key_time_s[0] < end_s


@pytest.mark.parametrize("descriptor", ["inner-distance", "shape-context"])
def test_contours_alone_can_tell_classes_apart(descriptor, random):
    labels = np.arange(40) % 2
    clips = [clip_of(window(random, people=[None], shape=label)) for label in labels]
    by_shape = fitted(clips[:30], labels[:30], contour_descriptor=descriptor)
    assert answers(by_shape, clips[30:]) == labels[30:].tolist()


def test_energy_alone_can_tell_classes_apart_unless_it_has_no_weight(random):
    def moving(label):
        rows = window(random, people=[None])
        energy = random.gamma(20, 0.001, (2, *ENERGY_SHAPE))
        energy[:, 1, :, label] *= 3
        return clip_of(replace(rows, columns=rows.columns | {"energy": energy.reshape(2, -1)}))

    seen, unseen = ([moving(label) for label in LABELS] for _ in range(2))
    assert answers(fitted(seen, LABELS), unseen) == LABELS.tolist()
    assert np.mean(answers(fitted(seen, LABELS, energy_weight=0), unseen) == LABELS) < 0.6


def test_a_scene_of_no_weight_has_no_say(random):
    people_only = fitted(plain_clips(LABELS, random), LABELS, scene_weight=0)
    clips = [clip_of(window(np.random.default_rng(2), scene=c, people=[1])) for c in (0, 2)]
    np.testing.assert_array_equal(*people_only.predict(clips).probabilities)


@pytest.mark.parametrize("geometry", ["elliptic", "hyperbolic", "mahalanobis"])
@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 1, 1], [0, 0, 1, 1, 2, 2], [0] * 20 + [1] * 2])
def test_tiny_datasets(geometry, labels, random):
    tiny = fitted(plain_clips(labels, random), np.array(labels), geometry=geometry)
    assert answers(tiny, plain_clips(labels, random)) == labels
    assert tiny.predict(plain_clips(labels, random)).probabilities.max() < 0.9999


def test_training_with_nobody_in_view_and_no_change_column(random):
    empty = [clip_of(window(random, scene=label, change=False)) for label in LABELS]
    assert answers(fitted(empty, LABELS), plain_clips(range(3), random, change=False)) == [0, 1, 2]


def test_long_clips_are_thinned_and_stream_through_the_reduction(monkeypatch, random):
    monkeypatch.setattr(module, "MOMENTS_PER_TRAINING_CLIP", 3)
    monkeypatch.setattr(module, "REDUCTION_MOMENTS", 12)
    labels = np.repeat([0, 1, 2], 3)
    clips = [clip_of(*(window(random, 2.0 * i, c, [c]) for i in range(8))) for c in labels]
    streamed = fitted(clips, labels)

    assert streamed.tensors()["prototypes"].shape == (9 * 3, 12 // 2)
    assert answers(streamed, plain_clips(range(3), random)) == [0, 1, 2]


def test_a_second_fit_survives_safetensors_and_predicts_the_same(method, random):
    again = fitted(plain_clips(LABELS, np.random.default_rng(0)), LABELS)
    restored = CayleyKleinMethod(SETTINGS)
    restored.restore(safetensors.numpy.load(safetensors.numpy.save(again.tensors())))

    clips = plain_clips(LABELS[:6], random)
    np.testing.assert_equal(vars(restored.predict(clips)), vars(method.predict(clips)))
