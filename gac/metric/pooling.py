"""From a clip's wavelet rows to one set of features for each of its moments. Nothing is learned."""

import math

import numpy as np

from gac.rows import Rows
from gac.wavelet.layout import ENERGY_CELLS, mirror_energy, split_energy

Blocks = dict[str, np.ndarray]
"""Features by kind, each (moments, width) float32. A row of NaN means that nothing was seen."""

SHAPE_WEIGHT = 0.5
"""Of the few contour words against a block of thousands of texture bins."""

ENERGY_BLOCKS = ("motion", "speed", "flicker")
ENERGY_FLOOR = 0.003
"""Added before taking logs: about the magnitude that noise of one grey level gives a band."""


def block_weights(scene_weight: float, energy_weight: float) -> dict[str, float]:
    """The spread that the reduction gives to each block that `pool` returns."""
    kinds = {"texture": 1.0, "change": 1.0} | dict.fromkeys(ENERGY_BLOCKS, energy_weight)
    return {
        **{f"scene_{kind}": scene_weight * weight for kind, weight in kinds.items()},
        **{f"people_{kind}": weight for kind, weight in kinds.items()},
        "people_shape": SHAPE_WEIGHT,
    }


def pool(rows: Rows) -> Blocks:
    """Describe each distinct `time_s`, in order, by its scene and by the mean of its people.

    Besides the wavelet stage's columns, `rows` has `shape`: (n, words) bags of words, all zero
    where a row has no contour.
    """
    moments_s = np.unique(rows.time_s)
    blocks = {}
    for whose, part in (("scene", rows.scene()), ("people", rows.people())):
        weights = (moments_s[:, None] == part.time_s) * part["frames"]
        for kind in ("texture", "change"):
            blocks[f"{whose}_{kind}"] = _mean_root(part[kind], weights)
        for kind, values in zip(ENERGY_BLOCKS, _log_energies(part["energy"]), strict=True):
            blocks[f"{whose}_{kind}"] = _mean(values, weights)
        if whose == "people":
            blocks["people_shape"] = _mean_root(part["shape"], weights)
    return blocks


def concatenate(parts: list[Blocks]) -> Blocks:
    """Put the moments of one or more parts one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _log_energies(energy: np.ndarray) -> list[np.ndarray]:
    """Each row's motion, speed and flicker, each (n, width), and the same in a mirror.

    A difference of pictures is about speed times contrast, so the log of the picture's own energy
    is taken from it to give speed, whatever the light and the clothes.
    """
    logs = np.log(split_energy(energy.astype(np.float32)) + ENERGY_FLOOR)
    # Which side an act comes from is mostly chance. After folding, the right repeats the left.
    folded = (logs + mirror_energy(logs))[..., : ENERGY_CELLS // 2] / 2
    picture, change, flicker = folded.reshape(*folded.shape[:2], math.prod(folded.shape[2:]))
    return [change, change - picture, flicker]


def _mean_root(histograms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The signed square root of `_mean`.

    The root evens out the noise of full and of nearly empty bins (the Hellinger map). A row of
    zeros is no histogram but the lack of one, so it does not count.
    """
    values = histograms.astype(np.float32)
    means = _mean(values, weights * values.any(axis=1))
    return np.sign(means) * np.sqrt(np.abs(means))


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each moment's mean of (n, width) values, by (moments, n) weights. NaN where those are 0."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.where(totals > 0, (weights / totals.clip(min=1)).astype(np.float32) @ values, np.nan)
