"""Geometry of boxes: arrays of shape (..., 4) that hold x1, y1, x2, y2. All of it broadcasts."""

import numpy as np

_TINY_AREA = 1e-6


def centres(boxes: np.ndarray) -> np.ndarray:
    """(..., 2) x, y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: np.ndarray) -> np.ndarray:
    """(..., 2) width, height."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    """(...) areas: 0 for a box that is inside out."""
    return np.maximum(sizes(boxes), 0).prod(axis=-1)


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...) from centre to centre."""
    return np.linalg.norm(centres(first) - centres(second), axis=-1)


def clipped(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The parts of the boxes inside an image of `shape` (height, width, ...)."""
    return np.clip(boxes, 0, np.array(shape[1::-1] * 2, boxes.dtype))


def shifted(boxes: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The boxes moved by (..., 2) x, y."""
    return boxes + np.concatenate([shift, shift], axis=-1)


def transformed(boxes: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """The boxes moved and scaled by (..., 3, 3) similarity transforms, but still upright."""
    linear = transform[..., :2, :2]
    centre = (linear @ centres(boxes)[..., None])[..., 0] + transform[..., :2, 2]
    half = sizes(boxes) / 2 * np.linalg.norm(linear[..., :1, :], axis=-1)
    return np.concatenate([centre - half, centre + half], axis=-1)


def covered_share(boxes: np.ndarray, covers: np.ndarray) -> np.ndarray:
    """(...) the share of each box that lies inside its cover."""
    return _common_area(boxes, covers) / np.maximum(areas(boxes), _TINY_AREA)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...) intersection over union."""
    common = _common_area(first, second)
    return common / np.maximum(areas(first) + areas(second) - common, _TINY_AREA)


def _common_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    starts = np.maximum(first[..., :2], second[..., :2])
    stops = np.minimum(first[..., 2:], second[..., 2:])
    return np.maximum(stops - starts, 0).prod(axis=-1)
