"""From a clip's wavelet rows to one set of features for each of its moments. Nothing is learned."""

import numpy as np

from gac.rows import Rows

Blocks = dict[str, np.ndarray]
"""Features by kind, each (moments, width) float32. A row of NaN means that nothing was seen."""

SHAPE_WEIGHT = 0.5
"""Of the few contour words against a block of thousands of texture bins."""


def block_weights(scene_weight: float) -> dict[str, float]:
    """The spread that the reduction gives to each block that `pool` returns."""
    return {
        "scene_texture": scene_weight,
        "scene_change": scene_weight,
        "people_texture": 1.0,
        "people_change": 1.0,
        "people_shape": SHAPE_WEIGHT,
    }


def pool(rows: Rows) -> Blocks:
    """Describe each distinct `time_s`, in order, by its scene and by the mean of its people.

    Besides the wavelet stage's columns, `rows` has `shape`: (n, words) bags of words, all zero
    where a row has no contour.
    """
    moments_s = np.unique(rows.time_s)
    scene, people = rows.scene(), rows.people()
    return {
        "scene_texture": _mean_root(scene, "texture", moments_s),
        "scene_change": _mean_root(scene, "change", moments_s),
        "people_texture": _mean_root(people, "texture", moments_s),
        "people_change": _mean_root(people, "change", moments_s),
        "people_shape": _mean_root(people, "shape", moments_s),
    }


def concatenate(parts: list[Blocks]) -> Blocks:
    """Put the moments of one or more parts one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _mean_root(rows: Rows, column: str, moments_s: np.ndarray) -> np.ndarray:
    """The signed square root of each moment's mean, where a row counts by its frames.

    The root evens out the noise of full and of nearly empty bins (the Hellinger map). A row of
    zeros is no histogram but the lack of one, so it does not count.
    """
    values = rows[column].astype(np.float32)
    weights = (moments_s[:, None] == rows.time_s) * rows["frames"] * values.any(axis=1)
    totals = weights.sum(axis=1, keepdims=True)
    means = (weights / totals.clip(min=1)).astype(np.float32) @ values
    return np.where(totals > 0, np.sign(means) * np.sqrt(np.abs(means)), np.nan)
