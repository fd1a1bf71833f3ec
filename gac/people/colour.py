"""A cheap description of what someone wears, to tell them from their neighbours."""

import numpy as np

from gac.video.frame import crop_boxes

_CROP_SIZE = (24, 8)
_CORE = np.array([[0.2, 0.1], [0.8, 0.9]])  # Of a box: the part that is mostly person.
_STRIPES = 2
_LEVELS = np.linspace(0, 255, 6, dtype=np.float32)
# Each value is shared between its two nearest levels, so that a slight change of light is slight.
_SHARES = np.maximum(1 - np.abs(np.arange(256)[:, None] - _LEVELS) / _LEVELS[1], 0, dtype="float32")


def colour_signatures(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, 432) float32 unit vectors: roots of the RGB histograms of upper and lower bodies."""
    core = boxes[:, None, :2] + _CORE * (boxes[:, None, 2:] - boxes[:, None, :2])
    crops = crop_boxes(image, core.reshape(-1, 4), _CROP_SIZE)
    pixels = _CROP_SIZE[0] * _CROP_SIZE[1]
    stripes = crops.reshape(len(boxes) * _STRIPES, pixels // _STRIPES, 3)
    red, green, blue = (_SHARES[stripes[..., channel]] for channel in range(3))
    pairs = (red[..., :, None] * green[..., None, :]).reshape(*red.shape[:2], len(_LEVELS) ** 2)
    histograms = blue.transpose(0, 2, 1) @ pairs
    return np.sqrt(histograms / pixels).reshape(len(boxes), _STRIPES * len(_LEVELS) ** 3)


def colour_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Hellinger distance, 0 to 1, between signatures. It broadcasts."""
    return np.linalg.norm(first - second, axis=-1) / np.sqrt(2)
