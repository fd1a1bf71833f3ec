import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from gac.metric.estimator import CayleyKleinClassifier
from gac.metric.geometry import GEOMETRIES

each_geometry = pytest.mark.parametrize("geometry", GEOMETRIES)
no_warnings = pytest.mark.filterwarnings("error")


def hidden_in_noise(counts, seed, gap=4.0, noise=11):
    """Classes `gap` apart along one axis, beside axes of louder noise."""
    labels = np.repeat(np.arange(len(counts)), counts)
    samples = np.random.default_rng(seed).normal(size=(len(labels), 1 + noise))
    samples[:, 0] += gap * labels
    samples[:, 1:] *= 5
    return samples, labels


@parametrize_with_checks(
    [CayleyKleinClassifier(steps=2), CayleyKleinClassifier("hyperbolic", per_class=False, steps=2)]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@no_warnings
@pytest.mark.parametrize(
    ("geometry", "per_class"), [("elliptic", True), ("hyperbolic", True), ("mahalanobis", False)]
)
def test_learning_finds_the_axis_that_matters(geometry, per_class):
    train, test = hidden_in_noise([50] * 3, 0), hidden_in_noise([200] * 3, 1)
    model = CayleyKleinClassifier(geometry, per_class=per_class, steps=60, batch_size=64)
    accuracy = model.fit(*train).score(*test)

    assert model.matrices_.shape == (3 if per_class else 1, 13, 13)
    assert (
        (np.linalg.eigvalsh(model.matrices_) < -1e-9).sum(1) == (geometry == "hyperbolic")
    ).all()
    assert accuracy > 0.85
    assert accuracy > model.set_params(steps=0).fit(*train).score(*test) + 0.1


def test_unlearned_and_flat_it_is_the_nearest_neighbour_rule():
    train, (test, _) = hidden_in_noise([30, 10, 20], 0), hidden_in_noise([500] * 3, 1)
    model = CayleyKleinClassifier("mahalanobis", steps=0, shrinkage=1, neighbours=1, balanced=False)
    expected = KNeighborsClassifier(1).fit(*train).predict(test)
    np.testing.assert_array_equal(model.fit(*train).predict(test), expected)


@each_geometry
def test_no_collapse_where_the_plain_objective_has_one(geometry):
    samples, labels = load_wine(return_X_y=True)
    samples = scale(samples)
    model = CayleyKleinClassifier(geometry, per_class=False, mu=1, nu=0.1, stiffness=0, steps=60)
    model.set_params(batch_size=48).fit(samples[::2], labels[::2])

    # Without the constant k, which would hide a collapse.
    d = model.pairwise_distances(samples, samples) / model.prototypes_.scale
    assert np.median(d) > 0.1
    assert model.score(samples[1::2], labels[1::2]) > 0.9


def test_sequences_pool_the_evidence_of_their_frames():
    model = CayleyKleinClassifier(steps=10).fit(*hidden_in_noise([150, 150], 0, gap=1.5, noise=1))
    frames, labels = hidden_in_noise([200, 200], 1, gap=1.5, noise=1)
    ids = np.arange(400) // 20
    shuffled = np.random.default_rng(0).permutation(400)

    expected = model.class_distances(frames).reshape(20, 20, 2).mean(axis=1)
    np.testing.assert_allclose(model.class_distances(frames[shuffled], ids[shuffled]), expected)
    assert model.score(frames, labels) < 0.8
    assert (model.predict(frames, ids) == labels[::20]).mean() >= 0.95


def test_a_rare_class_is_not_drowned():
    train = hidden_in_noise([400, 12], 0, gap=2.5, noise=3)
    test, labels = hidden_in_noise([300, 300], 1, gap=2.5, noise=3)

    def recalls(balanced):
        found = CayleyKleinClassifier(steps=30, balanced=balanced).fit(*train).predict(test)
        return (found == labels).reshape(2, -1).mean(axis=1)

    balanced = recalls(True)
    assert balanced.min() > 0.7
    assert balanced[1] > recalls(False)[1] + 0.1


def test_groups_keep_near_copies_from_making_it_confident():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    samples = random.normal(size=(40, 8))[groups] + 0.01 * random.normal(size=(160, 8))
    new = random.normal(size=(200, 8))

    def confidence(groups_given):
        model = CayleyKleinClassifier(steps=10).fit(samples, groups % 2, groups_given)
        return model.predict_proba(new).max(axis=1).mean()

    assert confidence(groups) < 0.65 < confidence(None)


@no_warnings
@each_geometry
@pytest.mark.parametrize(
    "samples",
    [np.zeros((12, 3)), np.eye(2)[[0, 1]], np.eye(12, 40), np.eye(2)[[0, 1] * 6]],
    ids=["constant", "one each", "wide", "duplicates"],
)
def test_degenerate_samples(geometry, samples):
    labels = np.arange(len(samples)) % 2
    model = CayleyKleinClassifier(geometry, steps=3, shrinkage=0, prototypes=4).fit(samples, labels)
    np.testing.assert_allclose(model.predict_proba(np.vstack([samples, samples + 1e6])).sum(1), 1)


@no_warnings
def test_many_samples_leave_a_small_model_and_use_little_memory():
    samples, labels = hidden_in_noise([50_000] * 2, 0, noise=3)
    model = CayleyKleinClassifier(steps=20, prototypes=32)
    tracemalloc.start()
    accuracy = model.fit(samples, labels).score(samples, labels)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert np.bincount(model.prototypes_.labels).tolist() == [32, 32]
    assert accuracy > 0.95
    assert peak_bytes < 10 * samples.nbytes


def test_a_saved_model_predicts_without_torch(tmp_path):
    samples, labels = hidden_in_noise([20, 20], 0)
    model = CayleyKleinClassifier(steps=5).fit(samples, labels)
    expected = {"samples": samples, "expected": model.predict_proba(samples)}
    save_file(model.tensors() | expected, tmp_path / "model")
    script = """
import sys, numpy, safetensors.numpy
from gac.metric.estimator import CayleyKleinClassifier
saved = safetensors.numpy.load_file(sys.argv[1])
found = CayleyKleinClassifier().restore(saved).predict_proba(saved["samples"])
numpy.testing.assert_allclose(found, saved["expected"])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True)


@pytest.mark.parametrize("bad", [{"geometry": "round"}, {"nu": 0}, {"prototypes": 0}])
def test_bad_parameters_are_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"'{next(iter(bad))}' parameter"):
        CayleyKleinClassifier(**bad).fit(*hidden_in_noise([5, 5], 0))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@each_geometry
def test_gpu_learns_what_the_cpu_does(geometry):
    train = hidden_in_noise([50] * 3, 0)
    cpu, gpu = (CayleyKleinClassifier(geometry, steps=10, device=name) for name in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu.fit(*train).matrices_, cpu.fit(*train).matrices_, atol=1e-6)
