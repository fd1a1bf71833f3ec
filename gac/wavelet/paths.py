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
    contour = np.ascontiguousarray(contour, np.float32)
    grid = np.empty((2, padded + 1), np.float32)
    sides, convex = np.empty((points, padded), np.float32), np.empty(points, np.bool_)
    _snap(contour, grid)
    _find_sides(grid[0], grid[1], sides, convex)

    # A route is one integer: its length in the high bits, and the vertex that it heads for in the
    # low ones. Taking the least of two then keeps both, several times faster than a choice would.
    heading_bits = (points - 1).bit_length()
    routes = np.zeros((points, padded), np.int32)
    unit = _walk_outline(contour, heading_bits, routes)
    _add_sight_lines(contour, unit, grid[0], grid[1], sides, convex, heading_bits, routes)
    _bend_routes(convex, heading_bits, routes)
    lengths, first = np.empty((points, points), np.float32), np.empty((points, points), np.int32)
    _unpack(routes, heading_bits, unit, lengths, first)
    return lengths, first


@kernel
def winding(contour: np.ndarray) -> int:
    """1 if a (points, 2) contour turns from the x axis towards the y axis, else -1."""
    area = 0.0
    for i in range(len(contour)):
        area += (contour[i - 1, 0] - contour[i, 0]) * (contour[i - 1, 1] + contour[i, 1])
    return 1 if area >= 0 else -1


@kernel
def _snap(contour: np.ndarray, grid: np.ndarray) -> None:
    """Put the contour on the grid, with a winding of 1, and repeat its first vertex to the end."""
    points = len(contour)
    left = right = contour[0, 0]
    top = bottom = contour[0, 1]
    for i in range(points):
        left, right = min(left, contour[i, 0]), max(right, contour[i, 0])
        top, bottom = min(top, contour[i, 1]), max(bottom, contour[i, 1])
    scale = 2 * GRID_RADIUS / max(right - left, bottom - top, 1e-30)
    sense = winding(contour)
    for k in range(grid.shape[1]):
        i = k if k < points else 0
        grid[0, k] = np.rint((contour[i, 0] - (left + right) / 2) * scale)
        grid[1, k] = np.rint((contour[i, 1] - (top + bottom) / 2) * scale) * sense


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
def _walk_outline(contour: np.ndarray, heading_bits: int, routes: np.ndarray) -> float:
    """Start each route as the shorter way round the outline. Give their unit of length."""
    points = len(routes)
    walked = np.zeros(points + 1)
    for i in range(points):
        walked[i + 1] = walked[i] + _distance(contour, i, (i + 1) % points)
    perimeter = 1 << (30 - heading_bits)
    unit = max(walked[points], 1e-30) / perimeter
    along = np.empty(points, np.int32)
    for i in range(points):
        along[i] = walked[i] / unit + 0.5
    for i in range(points):
        here, after, before = along[i], (i + 1) % points, (i - 1) % points
        for j in range(points):
            forward = along[j] - here if j >= i else along[j] - here + perimeter
            backward = perimeter - forward
            routes[i, j] = min(forward << heading_bits | after, backward << heading_bits | before)
        routes[i, i] = i
    return unit


@kernel
def _distance(contour: np.ndarray, i: int, j: int) -> np.float32:
    dx, dy = contour[j, 0] - contour[i, 0], contour[j, 1] - contour[i, 1]
    return np.sqrt(dx * dx + dy * dy)


@kernel
def _add_sight_lines(
    contour: np.ndarray,
    unit: float,
    grid_x: np.ndarray,
    grid_y: np.ndarray,
    sides: np.ndarray,
    convex: np.ndarray,
    heading_bits: int,
    routes: np.ndarray,
) -> None:
    """Join the vertices whose chord leaves both of them inwards and crosses no edge.

    A chord that only grazes a vertex may be left out: the path through that vertex is the same.
    """
    points, padded = sides.shape
    for j in range(points):
        for i in range(j - 1):
            before_i = i - 1 if i else points - 1
            if not (
                _is_inwards(convex[i], sides[j, before_i], sides[j, i])
                & _is_inwards(convex[j], sides[i, j - 1], sides[i, j])
            ):
                continue
            dx, dy = grid_x[j] - grid_x[i], grid_y[j] - grid_y[i]
            level = dx * grid_y[i] - dy * grid_x[i]
            crossing = np.float32(0)
            for k in range(padded):
                starts_left = dx * grid_y[k] - dy * grid_x[k] > level
                ends_left = dx * grid_y[k + 1] - dy * grid_x[k + 1] > level
                apart = min(sides[i, k] * sides[j, k], np.float32(0))
                crossing -= apart if starts_left != ends_left else np.float32(0)
            if crossing == 0:
                length = int(_distance(contour, i, j) / unit + 0.5)
                routes[i, j], routes[j, i] = length << heading_bits | j, length << heading_bits | i


@kernel
def _is_inwards(convex: bool, side_before: np.float32, side_after: np.float32) -> np.bool_:
    """Whether a point lies within a vertex's angle, given its sides of the vertex's two edges."""
    return (min(side_before, side_after) if convex else max(side_before, side_after)) > 0


@kernel
def _bend_routes(convex: np.ndarray, heading_bits: int, routes: np.ndarray) -> None:
    """Run Floyd-Warshall, leaving out the convex vertices, round which a taut path never bends."""
    points, padded = routes.shape
    onward = np.empty(padded, np.int32)
    for pivot in range(points):
        if convex[pivot]:
            continue
        for j in range(padded):
            onward[j] = routes[pivot, j] >> heading_bits << heading_bits
        for i in range(points):
            if i != pivot:
                to_pivot = routes[i, pivot]
                for j in range(padded):
                    routes[i, j] = min(routes[i, j], np.int32(to_pivot + onward[j]))


@kernel
def _unpack(
    routes: np.ndarray, heading_bits: int, unit: float, lengths: np.ndarray, first: np.ndarray
) -> None:
    for i in range(len(routes)):
        for j in range(len(routes)):
            lengths[i, j] = np.float32(np.int32(routes[i, j] >> heading_bits)) * np.float32(unit)
            first[i, j] = routes[i, j] & ((1 << heading_bits) - 1)
