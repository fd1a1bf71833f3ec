"""Mini-batch SGD on the factor L, in torch. Prediction never imports this module.

The objective is our reading of Eq. 7 of Hu et al.:

    mean d(i, j) + mu (mean [beta + d(i, j) - d(i, l)]+ - nu beta),    beta >= 0

for each sample i, its targets j (near, of its class) and its impostors l (near, of others).
Neighbours are sought inside each batch, so a step's cost does not depend on the number of samples.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gac.device import best_device
from gac.metric.geometry import GEOMETRIES, Geometry, lift

TARGETS = 3
IMPOSTORS = 3
MOMENTUM = 0.9

TRUSTED_GROUPS = 100
"""A class with far fewer groups than this is held close to the shared matrix, lest it overfit."""


@dataclass(frozen=True)
class Descent:
    """The objective's constants and the schedule. `CayleyKleinClassifier` describes them."""

    geometry: str
    per_class: bool
    nu: float
    mu: float
    stiffness: float
    steps: int
    batch_size: int
    learning_rate: float
    device: str


def learn_factors(
    samples: np.ndarray,
    members: list[np.ndarray],
    groups: np.ndarray,
    start: np.ndarray,
    descent: Descent,
    random: np.random.Generator,
) -> np.ndarray:
    """Descend from the (d + 1, d + 1) factor `start`.

    Args:
        samples: (n, d) floats. Only a batch at a time goes to the device.
        members: For each class, the positions of its samples.
        groups: (n,) ints. Samples of one group are not each other's targets.

    Returns:
        (classes, d + 1, d + 1) float64 factors, or (1, d + 1, d + 1) if they share one.
    """
    device = best_device() if descent.device == "auto" else torch.device(descent.device)
    geometry = GEOMETRIES[descent.geometry]
    groups = _split_lone_groups(groups, members)
    each = min(max(map(len, members)), max(descent.batch_size // len(members), TARGETS + 1))

    # L = (I + the shared change + a class's own) @ start. Steps are taken in the start's whitened
    # coordinates, so that one learning rate suits data of any scale.
    sizes = np.array([len(np.unique(groups[rows])) for rows in members if descent.per_class])
    stiffness = descent.stiffness * np.append(1, 1 + TRUSTED_GROUPS / sizes)
    stiffness = torch.from_numpy(stiffness).to(device)[:, None, None]
    changes = stiffness.new_zeros(len(stiffness), *start.shape, requires_grad=True)
    identity = torch.eye(len(start)).to(changes)

    def transforms() -> Tensor:
        return identity + (changes[:1] + changes[1:] if descent.per_class else changes)

    velocity = torch.zeros_like(changes)
    for step in range(descent.steps):
        batch = np.concatenate([_draw(rows, each, random) for rows in members])
        whitened = torch.from_numpy(lift(start, samples[batch])).to(device)
        batch_groups = torch.from_numpy(groups[batch]).to(device).view(len(members), each)
        with torch.enable_grad():
            points = geometry.place(whitened @ transforms().mT)
            loss = batch_loss(geometry, points, batch_groups, descent.nu, descent.mu)
            # Divided by the sum of its terms' weights, so that mu and nu leave the step size be.
            (gradient,) = torch.autograd.grad(loss / (1 + descent.mu * descent.nu), changes)
        with torch.no_grad():
            rate = descent.learning_rate * (1 - step / descent.steps)
            velocity = MOMENTUM * velocity + gradient / gradient.norm().clip(min=1)
            changes -= rate * velocity
            # The penalty's step is implicit, so it is stable however stiff the penalty.
            changes /= 1 + rate * stiffness / (1 - MOMENTUM)
    return transforms().detach().cpu().numpy() @ start


def batch_loss(geometry: Geometry, points: Tensor, groups: Tensor, nu: float, mu: float) -> Tensor:
    """The objective on a batch that holds m samples of each class, class after class.

    A distance is measured by the matrix of its second sample's class, as in prediction. Each
    triplet thus sets one class's matrix against another's, which makes their distances comparable.

    Args:
        points: (classes or 1, classes * m, d + 1): the batch as placed by each matrix.
        groups: (classes, m) ints.
    """
    classes, m = groups.shape
    rows = torch.arange(classes * m, device=points.device)
    labels = rows // m
    matrix_of = labels % len(points)
    own = points[matrix_of, rows]

    def distance_to(others: Tensor) -> Tensor:
        anchors = points[matrix_of[others], rows[:, None]] if len(points) > 1 else own[:, None]
        return geometry.distance(anchors, own[others])

    with torch.no_grad():
        remoteness = geometry.remoteness(points, own.view(len(points), -1, own.shape[-1]))
        remoteness = remoteness.transpose(0, 1).flatten(1)
        alike = labels[:, None] == labels
        unusable = ~alike | (groups.view(-1, 1) == groups.view(-1))
        reach, targets = remoteness.masked_fill(unusable, math.inf).topk(min(TARGETS, m), 1, False)
        impostors = remoteness.masked_fill(alike, math.inf).topk(min(IMPOSTORS, m), 1, False)[1]
        found = reach.isfinite()
    if not found.any():
        return 0 * points.sum()

    # The objective is proportional to the distances, so it could fall by shrinking them all.
    # Measuring them in units of the batch's mean distance leaves nothing to gain that way.
    unit = distance_to((rows[:, None] + _strides(classes, m, rows.device)) % len(rows)).mean()
    near = distance_to(targets) / unit
    gaps = (distance_to(impostors) / unit)[:, None, :] - near[:, :, None]
    return nu_objective(near[found], gaps[found].flatten(), nu, mu)


def nu_objective(near: Tensor, gaps: Tensor, nu: float, mu: float) -> Tensor:
    """The objective at its best margin, given 1-D d(i, j) and d(i, l) - d(i, j).

    Its slope in beta is the share of gaps under beta, less nu. So the best beta needs no descent:
    it is the nu-quantile of the gaps, or 0 if that is negative.
    """
    beta = gaps.kthvalue(math.ceil(nu * len(gaps))).values.clip(min=0)
    return near.mean() + mu * ((beta - gaps).relu().mean() - nu * beta)


def _strides(classes: int, m: int, device: torch.device) -> Tensor:
    """Offsets that pair each row of a batch with one other row of every class."""
    return torch.arange(classes, device=device) * m + 1


def _draw(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """`count` of `rows` at random. A rare class repeats, so every class weighs the same."""
    return np.resize(random.choice(rows, min(count, len(rows)), replace=False), count)


def _split_lone_groups(groups: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    """Let the samples of a class that has a single group be each other's targets after all."""
    groups = groups.astype(np.int64)
    for rows in members:
        if np.ptp(groups[rows]) == 0:
            groups[rows] = rows
    return groups
