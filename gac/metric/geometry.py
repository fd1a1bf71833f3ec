"""Cayley-Klein distances, written once for NumPy arrays and torch tensors.

With x^ = (x, 1), a symmetric matrix G and s_xy = x^' G y^ (Hu et al., section 2.1):

    elliptic     d = k arccos(s_xy / sqrt(s_xx s_yy))       G = L'L
    hyperbolic   d = k arccosh(|s_xy| / sqrt(s_xx s_yy))    G = L'JL, J = diag(1, ..., 1, -1)

Both lose their precision and their gradient near d = 0. So `lift` sends x to Lx^, `place` scales
that onto the unit sphere or hyperboloid, and `distance` works from the chord between two such
points, which loses neither. The factor k is the caller's.
"""

import sys
from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any

import numpy as np

Array = Any
"""A NumPy array or a torch tensor."""

RIM = 0.99
"""How far towards the edge of hyperbolic space, which is infinitely distant, a point may lie."""

_TINY = 1e-30


def lift(factor: Array, samples: Array) -> Array:
    """Lx^ for (..., d + 1, d + 1) factors L and (n, d) samples x: (..., n, d + 1)."""
    return samples @ factor[..., :-1].mT + factor[..., None, :, -1]


def mahalanobis_start(samples: np.ndarray, radius: float, shrinkage: float) -> np.ndarray:
    """The (d + 1, d + 1) factor L of G = [[S, -Sm], [-m'S, m'Sm ± radius²]].

    m is the mean of the (n, d) samples. S is the inverse of their covariance, moved by `shrinkage`
    towards a multiple of the identity, and scaled so that the mean of (x - m)' S (x - m) is 1.
    With k = `radius`, both distances tend to sqrt((x - y)' S (x - y)) as the radius grows.
    """
    mean = samples.mean(axis=0, dtype=np.float64)
    blocks = (block - mean for block in np.array_split(samples, 1 + len(samples) // 4096))
    variances, axes = np.linalg.eigh(sum(block.T @ block for block in blocks) / len(samples))
    factor = np.diag(np.append(np.ones(len(mean)), radius))
    if variances.max() > 0:
        shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean()
        # A direction in which nothing varied would otherwise get an infinite weight.
        precisions = 1 / shrunk.clip(min=1e-12 * variances.max())
        factor[:-1, :-1] = (axes * np.sqrt(precisions / (precisions @ variances))) @ axes.T
    factor[:-1, -1] = -factor[:-1, :-1] @ mean
    return factor


class Geometry(ABC):
    """A space of constant curvature."""

    curvature: int
    """1, 0 or -1. It is also the weight of the last coordinate in a squared length."""

    @abstractmethod
    def place(self, lifted: Array) -> Array:
        """Turn (..., d + 1) lifted samples into points of the space, of the same shape."""

    @abstractmethod
    def _arc(self, chord: Array) -> Array:
        """The length of the geodesic that spans a chord."""

    def distance(self, a: Array, b: Array) -> Array:
        """The distance, for k = 1, between (..., d + 1) points that broadcast together."""
        return self._arc(_root(self._squared_length(a - b)))

    def remoteness(self, a: Array, b: Array) -> Array:
        """Squared chords from (..., n, d + 1) to (..., m, d + 1) points: (..., n, m).

        They rank pairs as `distance` does, for one matrix product, but are less exact near 0.
        """
        lengths = self._squared_length(a)[..., :, None] + self._squared_length(b)[..., None, :]
        return lengths - 2 * (a @ self._join(b[..., :-1], self.curvature * b[..., -1:]).mT)

    def matrix(self, factor: Array) -> Array:
        """G for (..., d + 1, d + 1) factors L."""
        return self._join(factor.mT[..., :-1], self.curvature * factor.mT[..., -1:]) @ factor

    def _squared_length(self, vectors: Array) -> Array:
        return (vectors[..., :-1] ** 2).sum(-1) + self.curvature * vectors[..., -1] ** 2

    def _join(self, head: Array, last: Array) -> Array:
        return _library(head).concatenate([head, last], -1)


class Elliptic(Geometry):
    """The angle between Lx^ and Ly^. Far samples crowd together, so outliers count for less."""

    curvature = 1

    def place(self, lifted: Array) -> Array:
        return lifted / _root(self._squared_length(lifted))[..., None]

    def _arc(self, chord: Array) -> Array:
        return 2 * _library(chord).arcsin((chord / 2).clip(max=1 - 1e-12))


class Hyperbolic(Geometry):
    """Distances grow towards the edge of a ball. Samples beyond `RIM` are clipped to it."""

    curvature = -1

    def place(self, lifted: Array) -> Array:
        head = lifted[..., :-1]
        least = _root((head**2).sum(-1))[..., None] / RIM
        inside = self._join(head, _library(head).maximum(lifted[..., -1:], least))
        return inside / _root(-self._squared_length(inside))[..., None]

    def _arc(self, chord: Array) -> Array:
        return 2 * _library(chord).arcsinh(chord / 2)


class Mahalanobis(Geometry):
    """The flat limit of both: the Euclidean distance between the first d entries of Lx^."""

    curvature = 0

    def place(self, lifted: Array) -> Array:
        return lifted

    def _arc(self, chord: Array) -> Array:
        return chord


GEOMETRIES: dict[str, Geometry] = {
    "elliptic": Elliptic(),
    "hyperbolic": Hyperbolic(),
    "mahalanobis": Mahalanobis(),
}


def _root(squares: Array) -> Array:
    """A square root whose gradient at 0, where two samples coincide, is 0 and not infinite."""
    return squares.clip(min=_TINY) ** 0.5


def _library(array: Array) -> ModuleType:
    """The module that made `array`. Whoever holds a tensor has imported torch already."""
    return np if isinstance(array, np.ndarray | np.generic) else sys.modules["torch"]
