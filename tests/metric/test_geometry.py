import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from gac.metric.geometry import GEOMETRIES, RIM, lift, mahalanobis_start

each_geometry = pytest.mark.parametrize("name", GEOMETRIES)
each_curved = pytest.mark.parametrize("name", ["elliptic", "hyperbolic"])


def all_distances(name, factor, samples):
    geometry = GEOMETRIES[name]
    points = geometry.place(lift(factor, samples))
    return geometry.distance(points[:, None], points)


def random_case(seed, spread=1.0):
    random = np.random.default_rng(seed)
    factor = np.diag([1.0, 1, 1, 8]) + 0.2 * random.normal(size=(4, 4))
    return factor, spread * random.normal(size=(25, 3))


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [("elliptic", 1, np.pi / 4), ("hyperbolic", 0.6, np.log(2)), ("mahalanobis", 3, 3)],
)
def test_worked_distances_from_the_origin(name, x, expected):
    assert all_distances(name, np.eye(2), np.array([[0.0], [x]]))[0, 1] == pytest.approx(expected)


@each_curved
def test_distance_is_the_log_of_the_cross_ratio(name):
    factor, samples = random_case(0)
    signs = np.diag([1, 1, 1, 1 if name == "elliptic" else -1])
    matrix = factor.T @ signs @ factor
    hats = np.column_stack([samples, np.ones(len(samples))])
    s = hats @ matrix @ hats.T
    root = np.emath.sqrt(s**2 - np.outer(s.diagonal(), s.diagonal()))
    expected = np.abs(np.log((s + root) / (s - root))) / 2

    np.testing.assert_allclose(GEOMETRIES[name].matrix(factor), matrix)
    np.testing.assert_allclose(all_distances(name, factor, samples), expected, atol=1e-7)


@each_geometry
@pytest.mark.parametrize("spread", [0.01, 1, 1000])
def test_metric_axioms(name, spread):
    d = all_distances(name, *random_case(1, spread))

    assert d.diagonal().max() < 1e-12
    assert d[~np.eye(len(d), dtype=bool)].min() > 1e-5
    np.testing.assert_array_equal(d, d.T)
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-9).all()


@each_curved
def test_tiny_distances_keep_their_precision(name):
    d = all_distances(name, np.eye(2), np.array([[0.0], [1e-10]]))
    assert d[0, 1] == pytest.approx(1e-10, rel=1e-6, abs=0)


def test_samples_outside_hyperbolic_space_are_clipped_to_its_rim():
    d = all_distances("hyperbolic", np.eye(2), np.array([[0.0], [1.0], [-1e9]]))
    np.testing.assert_allclose(d[0, 1:], np.arctanh(RIM))


@each_curved
def test_start_is_the_papers_matrix_and_tends_to_mahalanobis(name):
    random = np.random.default_rng(2)
    samples = random.normal(size=(40, 3)) @ random.normal(size=(3, 3)) + [5, -20, 1]
    m, s = samples.mean(axis=0), np.linalg.inv(np.cov(samples.T, bias=True)) / 3
    corner = m @ s @ m + (49 if name == "elliptic" else -49)
    expected = np.block([[s, -(s @ m)[:, None]], [-(s @ m), corner]])
    np.testing.assert_allclose(GEOMETRIES[name].matrix(mahalanobis_start(samples, 7, 0)), expected)

    flat = cdist(samples, samples, "mahalanobis", VI=s)
    errors = [
        np.abs(k * all_distances(name, mahalanobis_start(samples, k, 0), samples) - flat).max()
        for k in (10, 100, 1000)
    ]
    assert errors[2] < 1e-5
    assert errors[0] > 90 * errors[1] > 90**2 * errors[2]


def test_full_shrinkage_starts_from_the_euclidean_distance():
    samples = np.random.default_rng(3).normal(size=(30, 3)) * [1, 10, 100]
    d = all_distances("mahalanobis", mahalanobis_start(samples, 3, 1), samples)
    expected = cdist(samples, samples) / np.sqrt(samples.var(axis=0).sum())
    np.testing.assert_allclose(d, expected, atol=1e-12)


@each_geometry
def test_remoteness_ranks_as_distance_does_and_torch_agrees(name):
    factor, samples = random_case(4, spread=4)
    points = GEOMETRIES[name].place(lift(factor, samples))
    d = all_distances(name, factor, samples)

    np.testing.assert_array_equal(
        GEOMETRIES[name].remoteness(points, points).argsort(), d.argsort()
    )
    in_torch = all_distances(name, torch.from_numpy(factor), torch.from_numpy(samples))
    np.testing.assert_allclose(in_torch.numpy(), d, atol=1e-10)
