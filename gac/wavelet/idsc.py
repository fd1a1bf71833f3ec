"""Shape contexts: for each point of a contour, a log-polar histogram of where the others lie.

The plain form is Belongie, Malik and Puzicha's. The inner-distance form (IDSC) is Ling and Jacobs'.
"""

from collections.abc import Callable

import numpy as np

from gac.wavelet.compiled import kernel
from gac.wavelet.paths import inner_paths, winding

NEAREST_RING, FARTHEST_RING = 1 / 8, 2.0
"""Outer radii of the first and last distance bins, in mean distances. The last takes all beyond."""


def inner_distance_context(
    contours: np.ndarray, distance_bins: int = 5, angle_bins: int = 12
) -> np.ndarray:
    """Describe each point by the shortest inside paths to the other points of its contour.

    A path is binned by the logarithm of its length over the mean length, and by the angle from the
    tangent to its first leg. The result does not depend on the shape's position, size or rotation,
    nor on which way round it runs, and changes little when a limb bends.

    Args:
        contours: (n, points, 2) x and y of closed contours, in order.
        distance_bins: Rings, from the nearest.
        angle_bins: Sectors. The first is centred on the tangent, so that the points of a straight
            edge do not fall on a border between two.

    Returns:
        (n, points, distance_bins * angle_bins) float32, ring by ring. Each histogram sums to 1.
    """
    return _contexts(contours, inner_paths, distance_bins, angle_bins)


def shape_context(contours: np.ndarray, distance_bins: int = 5, angle_bins: int = 12) -> np.ndarray:
    """As `inner_distance_context`, along straight lines, whether or not they leave the shape."""
    return _contexts(contours, _straight_paths, distance_bins, angle_bins)


def _straight_paths(contour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = contour.T
    targets = np.tile(np.arange(len(contour), dtype=np.int32), (len(contour), 1))
    return np.sqrt((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2), targets


def _contexts(
    contours: np.ndarray,
    find_paths: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    distance_bins: int,
    angle_bins: int,
) -> np.ndarray:
    shapes, points, _ = contours.shape
    steps = np.arange(distance_bins - 1) / max(distance_bins - 1, 1)
    rings = (NEAREST_RING * (FARTHEST_RING / NEAREST_RING) ** steps).astype(np.float32)
    borders = (np.arange(angle_bins) + 0.5) * (2 * np.pi / angle_bins)
    turns = np.where(borders <= np.pi, 1 - np.cos(borders), 3 + np.cos(borders)).astype(np.float32)

    counts = np.zeros((shapes, points, distance_bins * angle_bins), np.float32)
    for contour, histograms in zip(contours.astype(np.float32, order="C"), counts, strict=True):
        lengths, first = find_paths(contour)
        radii = rings * (lengths.sum() / np.float32(points * (points - 1)))
        x, y = contour.T.copy()
        _count(x, y, winding(contour), lengths, first, radii, turns, histograms)
    return counts / np.float32(points - 1)


@kernel
def _count(
    x: np.ndarray,
    y: np.ndarray,
    sense: int,
    lengths: np.ndarray,
    first: np.ndarray,
    radii: np.ndarray,
    turns: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """Bin every path. An angle is compared as its turn, which needs no arctangent.

    The turn is 1 - cos up to half a circle and 3 + cos after it, so it rises with the angle.
    """
    points, sectors = len(x), len(turns)
    turn = np.empty(points, np.float32)
    sector = np.empty(points, np.int32)
    ring = np.empty(points, np.int32)
    for i in range(points):
        after, before = (i + sense) % points, (i - sense) % points
        tangent_x, tangent_y = x[after] - x[before], y[after] - y[before]
        here_x, here_y = x[i], y[i]
        for j in range(points):
            dx, dy = x[j] - here_x, y[j] - here_y
            along, across = tangent_x * dx + tangent_y * dy, tangent_x * dy - tangent_y * dx
            norm = np.sqrt(along * along + across * across)
            cosine = along / norm if norm > 0 else np.float32(1)
            turn[j] = np.float32(1) - cosine if across >= 0 else np.float32(3) + cosine
            sector[j] = ring[j] = 0
        for border in turns:
            for j in range(points):
                sector[j] += turn[j] >= border
        for radius in radii:
            for j in range(points):
                ring[j] += lengths[i, j] > radius
        for j in range(points):
            if j != i:
                passed = sector[np.uint32(first[i, j])]
                cell = ring[j] * sectors + (passed if passed < sectors else 0)
                histograms[i, np.uint32(cell)] += np.float32(1)
