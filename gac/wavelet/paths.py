"""Shortest paths that stay inside a polygon, between all pairs of its vertices."""

import numpy as np

from gac.wavelet.compiled import kernel

GRID_RADIUS = 2047
"""Lines of sight are decided on whole coordinates this large, whose products float32 holds exactly.

Contours are full of collinear points, where rounding would otherwise open or shut a line at random.
"""

LANES = 32
"""Rows are padded to a multiple of this, so that vectorised loops have no slow remainder."""


def inner_paths(contour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the shortest inside path from each vertex of a closed contour to each other one.

    The result is exact for a simple polygon. For one that crosses or repeats itself it is still
    finite, because the way round the outline always counts as a path.

    Args:
        contour: (points, 2) x and y, in order, running either way round.

    Returns:
        The paths' lengths, (points, points) float32, and the vertex that each path heads for
        first, (points, points) int32.
    """
    points = len(contour)
    padded = -(-points // LANES) * LANES
    ring = np.empty((2, padded + 1), np.float32)
    ring[:] = contour[0, :, None]  # Closes the ring; the edges after that have no length.
    ring[:, :points] = contour.T

    low, high = ring.min(axis=1, keepdims=True), ring.max(axis=1, keepdims=True)
    radius = float((high - low).max()) / 2 or 1.0
    grid = np.rint((ring - (low + high) / 2) / radius * GRID_RADIUS)
    grid[1] *= winding(contour)

    sides = np.empty((points, padded), np.float32)
    convex = np.empty(points, np.bool_)
    lengths = np.zeros((points, padded), np.float32)
    first = np.zeros((points, padded), np.int32)
    _find_sides(grid[0], grid[1], sides, convex)
    _walk_outline(ring[0], ring[1], lengths, first)
    _add_sight_lines(ring[0], ring[1], grid[0], grid[1], sides, convex, lengths, first)
    _bend_paths(convex, lengths, first)
    return lengths[:, :points].copy(), first[:, :points].copy()


def winding(contour: np.ndarray) -> int:
    """1 if a (points, 2) contour turns from the x axis towards the y axis, else -1."""
    x, y = (contour - contour[0]).T
    return 1 if x[:-1] @ y[1:] >= y[:-1] @ x[1:] else -1


@kernel
def _find_sides(x: np.ndarray, y: np.ndarray, sides: np.ndarray, convex: np.ndarray) -> None:
    """Make `sides[i, k]` positive where vertex i lies on the inner side of edge k's line."""
    points, padded = sides.shape
    for i in range(points):
        for k in range(padded):
            sides[i, k] = (x[k + 1] - x[k]) * (y[i] - y[k]) - (y[k + 1] - y[k]) * (x[i] - x[k])
    for i in range(points):
        convex[i] = sides[i - 1, i] > 0


@kernel
def _walk_outline(x: np.ndarray, y: np.ndarray, lengths: np.ndarray, first: np.ndarray) -> None:
    """Start each path as the shorter way round the outline."""
    points = len(lengths)
    along = np.zeros(points + 1, np.float32)
    for k in range(points):
        along[k + 1] = along[k] + np.hypot(x[k + 1] - x[k], y[k + 1] - y[k])
    perimeter = along[points]
    for i in range(points):
        here, after, before = along[i], (i + 1) % points, (i - 1) % points
        for j in range(points):
            forward = along[j] - here if j >= i else along[j] - here + perimeter
            backward = perimeter - forward
            lengths[i, j] = min(forward, backward)
            first[i, j] = after if forward < backward else before
        first[i, i] = i


@kernel
def _add_sight_lines(
    x: np.ndarray,
    y: np.ndarray,
    grid_x: np.ndarray,
    grid_y: np.ndarray,
    sides: np.ndarray,
    convex: np.ndarray,
    lengths: np.ndarray,
    first: np.ndarray,
) -> None:
    """Join the vertices whose chord leaves both of them inwards and crosses no edge.

    A chord that only grazes a vertex may be left out: the path through that vertex is the same.
    """
    points, padded = sides.shape
    for j in range(points):
        for i in range(j - 1):
            if not (_is_inwards(sides, convex, i, j) and _is_inwards(sides, convex, j, i)):
                continue
            dx, dy = grid_x[j] - grid_x[i], grid_y[j] - grid_y[i]
            level = dx * grid_y[i] - dy * grid_x[i]
            crossed = False
            for k in range(padded):
                starts_left = dx * grid_y[k] - dy * grid_x[k] > level
                ends_left = dx * grid_y[k + 1] - dy * grid_x[k + 1] > level
                crossed |= (starts_left != ends_left) & (sides[i, k] * sides[j, k] < np.float32(0))
            if not crossed:
                dx, dy = x[j] - x[i], y[j] - y[i]
                lengths[i, j] = lengths[j, i] = np.sqrt(dx * dx + dy * dy)
                first[i, j], first[j, i] = j, i


@kernel
def _is_inwards(sides: np.ndarray, convex: np.ndarray, corner: int, target: int) -> bool:
    """Whether the way from one vertex to another starts within the polygon's angle there."""
    before = corner - 1 if corner else len(convex) - 1
    inside_before, inside_after = sides[target, before] > 0, sides[target, corner] > 0
    return inside_before & inside_after if convex[corner] else inside_before | inside_after


@kernel
def _bend_paths(convex: np.ndarray, lengths: np.ndarray, first: np.ndarray) -> None:
    """Run Floyd-Warshall, leaving out the convex vertices, round which a taut path never bends."""
    points, padded = lengths.shape
    onward = np.empty(padded, np.float32)
    for pivot in range(points):
        if convex[pivot]:
            continue
        for j in range(padded):
            onward[j] = lengths[pivot, j]
        for i in range(points):
            to_pivot, heading = lengths[i, pivot], first[i, pivot]
            for j in range(padded):
                known, known_heading = lengths[i, j], first[i, j]
                bent = to_pivot + onward[j]
                lengths[i, j] = min(known, bent)
                # Arithmetic, since a choice would compile to a masked store, which is slow on AMD.
                first[i, j] = known_heading ^ ((known_heading ^ heading) & -np.int32(bent < known))
