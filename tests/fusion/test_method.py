import pickle
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save

from gac.classifier import Lessons, Prediction
from gac.fusion.method import FusionMethod, inner_folds
from gac.fusion.settings import FusionSettings
from gac.metric.settings import CayleyKleinSettings
from gac.rows import Rows
from gac.stagnet.settings import StagNetSettings
from tests.metric.clips import window
from tests.stagnet.clips import make_clip, wander, with_rows

pytestmark = pytest.mark.filterwarnings("error")


def small_fusion(**stagnet):
    return FusionMethod(
        FusionSettings(trees=20),
        StagNetSettings(epochs=2, hidden_size=8, **stagnet),
        CayleyKleinSettings(steps=0, words=3, dimensions=4, contour_descriptor="shape-context"),
    )


def make_clips(seed, labels, stage):
    """Clips whose class shows in one stage alone."""
    generator, clips = np.random.default_rng(seed), []
    for label in labels:
        motion = 3.0 * (stage == "motion") * (np.arange(6) // 2 == label)
        shown = label if stage == "wavelet" else None
        clip = make_clip(generator, wander(generator, 4, 2), motion=motion)
        clips.append(with_rows(clip, wavelet=window(generator, scene=shown, people=[shown])))
    return clips


@pytest.mark.parametrize("stage", ["wavelet", "motion"])
def test_it_follows_the_members_that_know(stage):
    labels, method = np.arange(36) % 2, small_fusion()
    method.fit(make_clips(0, labels, stage), labels, np.arange(36) // 4)
    probabilities = method.predict(make_clips(1, labels, stage)).probabilities
    assert (probabilities.argmax(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ([0, 0, 1, 1], [0, 1, 2, 3]),
        ([0, 1] * 4, [7] * 8),
        ([0, 1] * 4 + [2], [0, 0, 1, 1, 2, 2, 3, 3, 9]),
    ],
    ids=["two clips a class", "one group", "a class in one group"],
)
def test_tiny_datasets_fit_and_restore(labels, groups):
    method, restored = small_fusion(), small_fusion()
    clips = make_clips(0, labels, "motion")
    method.fit(clips, np.array(labels), np.array(groups))
    restored.restore(load(save(method.tensors())))
    whole, part = method.predict(clips), restored.predict(clips[2:])
    assert whole.probabilities.argmax(axis=1).tolist() == labels
    assert whole.probabilities.dtype == np.float32
    assert whole.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert part.probabilities == pytest.approx(whole.probabilities[2:], abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_inner_folds_learn_every_class_and_score_only_unseen_groups(seed):
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.repeat([0, 1, 2], [20, 8, 1 + seed % 3]))
    groups = 5 * generator.integers(12, size=len(labels))
    folds = list(inner_folds(labels, groups, seed))
    scored = np.concatenate([score for _, score in folds])
    assert len(set(scored)) == len(scored) > 0
    for learn, score in folds:
        assert set(labels[learn]) == {0, 1, 2}
        assert not set(groups[learn]) & set(groups[score])


class Spy:
    """A member that notes what it is given, and knows only the clips that it was fitted to."""

    def __init__(self, fits):
        self.fits = fits

    def fit(self, clips, labels, groups, lessons):
        self.known = {clip.start_s: label for clip, label in zip(clips, labels, strict=True)}
        self.fits.append((pickle.loads(pickle.dumps(clips))[:], lessons))

    def predict(self, clips):
        chance = np.array([self.known.get(clip.start_s, clip.start_s // 2 % 2) for clip in clips])
        keys = np.full(len(clips), id(self.fits))
        return Prediction(np.c_[1 - chance, chance], keys, keys, {"attention": self.fits})


@pytest.fixture
def spied(tmp_path):
    """Fusion of spies, fitted to clips that start at 0, 1, 2... s and have context after them."""
    generator, labels = np.random.default_rng(0), np.arange(24) % 2
    clips = [make_clip(generator, wander(generator, 20, 1), start_s=i) for i in range(24)]
    clips = [
        with_rows(replace(clip, end_s=i + 0.95), wavelet=window(generator, i))
        for i, clip in enumerate(clips)
    ]
    method = small_fusion(context_s=0.5)
    fits = {name: [] for name in method.members}
    for name, member in method.members.items():
        method.members[name] = replace(member, build=lambda name=name: Spy(fits[name]))
    people = [Rows.at(clip.start_s, np.array([0])) for clip in clips]
    method.fit(clips, labels, np.arange(24) // 2, Lessons(people, 3, checkpoint=tmp_path))
    return method, clips, fits


def test_each_fit_sees_its_own_rows_lessons_and_folder(spied, tmp_path):
    _, _, fits = spied
    expected = {
        "stagnet": ({"appearance", "motion"}, 1.4),
        "cayley_klein": ({"wavelet"}, 0.9),
        "linear": ({"appearance", "motion"}, 0.9),
        "forest": ({"motion"}, 0.9),
    }
    for name, (stages, last_s) in expected.items():
        assert [len(clips) for clips, _ in fits[name]] == [16, 16, 16, 24]
        for clips, lessons in fits[name]:
            assert set(clips[0].rows) == {"tracks", *stages}
            assert np.ptp(clips[0].rows["tracks"].time_s) == pytest.approx(last_s)
            assert [rows.time_s[0] for rows in lessons.people] == [clip.start_s for clip in clips]
            assert (lessons.actions, lessons.checkpoint.parent) == (3, tmp_path)
    assert len({lessons.checkpoint for each in fits.values() for _, lessons in each}) == 16


def test_members_that_only_memorise_earn_no_confidence(spied):
    method, clips, _ = spied
    assert method.predict(clips).probabilities.max() < 0.65


def test_keys_and_details_are_stagnets(spied):
    method, clips, fits = spied
    prediction = method.predict(clips[:1])
    assert prediction.details["attention"] is fits["stagnet"]
    assert prediction.key_track[0] == prediction.key_time_s[0] == id(fits["stagnet"])
