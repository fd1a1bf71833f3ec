import numpy as np
import pytest
import torch

from gac.metric.geometry import GEOMETRIES, lift
from gac.metric.learning import IMPOSTORS, TARGETS, batch_loss, nu_objective

CLASSES, EACH = 3, 6
NU, MU = 0.61, 4.0

pytestmark = pytest.mark.filterwarnings("error")
each_geometry = pytest.mark.parametrize("name", GEOMETRIES)
shared_and_per_class = pytest.mark.parametrize("matrices", [1, CLASSES])


def random_batch(matrices):
    random = np.random.default_rng(0)
    samples = random.normal(size=(CLASSES * EACH, 2)) + 2 * np.repeat(np.eye(3, 2), EACH, axis=0)
    factors = np.diag([1.0, 1, 7]) + 0.1 * random.normal(size=(matrices, 3, 3))
    return torch.tensor(factors, requires_grad=True), torch.tensor(samples)


def loss(name, factors, samples, groups=None):
    groups = torch.arange(len(samples)) if groups is None else groups
    geometry = GEOMETRIES[name]
    points = geometry.place(lift(factors, samples))
    return batch_loss(geometry, points, groups.view(CLASSES, EACH), NU, MU)


def objective_by_search(near, gaps):
    margins = [0, *(gap for gap in gaps if gap > 0)]
    hinges = [np.maximum(beta - np.array(gaps), 0).mean() - NU * beta for beta in margins]
    return np.mean(near) + MU * min(hinges)


@pytest.mark.parametrize("shift", [-3, 0, 3])
def test_the_margin_is_the_best_one(shift):
    random = np.random.default_rng(1)
    near, gaps = random.random(10), random.normal(shift, size=50)
    value = nu_objective(torch.tensor(near), torch.tensor(gaps), NU, MU)
    assert value.item() == pytest.approx(objective_by_search(near, gaps))


@each_geometry
@shared_and_per_class
def test_loss_equals_plain_loops_over_triplets(name, matrices):
    factors, samples = random_batch(matrices)
    n, geometry = len(samples), GEOMETRIES[name]
    groups = np.arange(n) // 4
    points = geometry.place(lift(factors.detach().numpy(), samples.numpy()))

    def d(i, j):
        return geometry.distance(*points[j // EACH % matrices, [i, j]])

    unit = np.mean([d(i, (i + 1 + c * EACH) % n) for i in range(n) for c in range(CLASSES)])
    near, gaps = [], []
    for i in range(n):
        own = [j for j in range(n) if j // EACH == i // EACH]
        impostors = sorted(d(i, j) / unit for j in range(n) if j not in own)[:IMPOSTORS]
        for target in sorted(d(i, j) / unit for j in own if groups[j] != groups[i])[:TARGETS]:
            near.append(target)
            gaps += [impostor - target for impostor in impostors]

    value = loss(name, factors, samples, torch.tensor(groups))
    assert value.item() == pytest.approx(objective_by_search(near, gaps))


@each_geometry
@shared_and_per_class
def test_gradient_equals_finite_differences(name, matrices):
    factors, samples = random_batch(matrices)
    assert torch.autograd.gradcheck(lambda factors: loss(name, factors, samples), factors)


@each_geometry
def test_gradient_is_finite_at_duplicates_and_outliers(name):
    factors, samples = random_batch(CLASSES)
    samples[[1, EACH]] = samples[0].clone()
    samples[-1] = 1e6
    (gradient,) = torch.autograd.grad(loss(name, factors, samples), factors)
    assert gradient.isfinite().all()
    assert gradient.any()


def test_shrinking_every_distance_gains_nothing():
    factors, samples = random_batch(1)
    shrunk = loss("mahalanobis", factors / 1000, samples)
    assert shrunk.item() == pytest.approx(loss("mahalanobis", factors, samples).item())
