"""A fixed-length account of the motion in a region: a person's box, or the whole frame.

A region is first reduced to a *tally*: sums over its moving pixels, as shares of its area. Tallies
of several moments can be averaged, and `describe` turns the result into features. Lengths are in
the region's own unit, so neither resolution nor a person's distance shows.
"""

from itertools import accumulate

import numpy as np
from numba import njit

from gac.motion.flow import Field

# Each quantity gets a histogram whose bins are centred from `low` to `high`, evenly in the log.
_QUANTITIES = {
    "speed": (0.03, 2.0),  # units/s
    "relative_speed": (0.03, 2.0),  # against the region's translation: limbs, not walking
    "surprise": (0.02, 1.5),  # against the pixel's recent drift
    "acceleration": (0.2, 15.0),  # units/s^2
    "agility": (1.0, 30.0),  # acceleration over speed, 1/s
    "swerve": (0.3, 15.0),  # the part of agility that lies across the path
    "persistence": (0.15, 2.0),  # drift over speed: 1 for a steady walk
    "stretch": (0.3, 12.0),  # |divergence|, 1/s
    "spin": (0.3, 12.0),  # |curl|, 1/s
    "unexplained": (0.1, 0.8),
}
_LOW, _HIGH = np.array(list(_QUANTITIES.values()), np.float32).T[..., None]
_LEVELS = 7
_LEVELS_PER_LOG = (_LEVELS - 1) / np.log(_HIGH / _LOW)
_DIRECTIONS = 8
_BANDS = 3

_SIZES = {
    "moving": 1,
    "mean": len(_QUANTITIES),
    "levels": len(_QUANTITIES) * _LEVELS,
    "heading": _DIRECTIONS,
    "body": _BANDS * _DIRECTIONS,
    "limbs": _BANDS * _DIRECTIONS,
    "thrust": _BANDS * _DIRECTIONS,
}
WIDTH = sum(_SIZES.values())
BLOCKS = {
    name: slice(stop - size, stop)
    for (name, size), stop in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
"""Where each block lies, in a tally and in a descriptor."""

# Features fade to zero as the moving share of a region falls below this, so specks say little.
_FAINT_SHARE = 0.003
# Logarithms are divided by these to be of order 1.
_MOVING_SCALE = np.log1p(1 / _FAINT_SHARE)
_MEAN_SCALE = 3
_MAX_SAMPLES = 4096
# Accelerations are divided by this to be of a size with velocities.
_ACCELERATION_RATE_HZ = 10.0


def tally(field: Field, box: np.ndarray, unit_px: float) -> np.ndarray:
    """Sum up the motion in a box (x1, y1, x2, y2) of the field's pixels, as (WIDTH,) float32."""
    height, width = field.moving.shape
    x1, y1, x2, y2 = np.rint(box).clip(0, [width, height, width, height]).astype(int)
    stride = 1 + int(np.sqrt(abs((x2 - x1) * (y2 - y1)) / _MAX_SAMPLES))
    lattice = field.moving[y1:y2:stride, x1:x2:stride]
    rows, columns = np.nonzero(lattice)
    if not len(rows):
        return np.zeros(WIDTH, np.float32)
    y, x = y1 + stride * rows, x1 + stride * columns
    weight = field.moving[y, x] / lattice.size
    share = weight.sum()

    velocity = field.velocity[y, x] / unit_px
    acceleration = field.acceleration[y, x] / unit_px
    drift = field.drift[y, x] / unit_px
    relative = velocity - weight @ velocity / share
    speed, thrust = np.abs(velocity), np.abs(acceleration)
    deformation = _deformation(field.velocity, y, x)
    quantities = np.abs(
        [
            speed,
            np.abs(relative),
            np.abs(velocity - drift),
            thrust,
            thrust / speed,
            (acceleration * velocity.conj()).imag / speed**2,
            np.abs(drift) / speed,
            deformation.real,
            deformation.imag,
            field.unexplained[y, x],
        ]
    )
    # Far outside its histogram's range, a value is more likely an error of the flow than a fact.
    quantities = np.minimum(quantities, 2 * _HIGH)

    band = (_BANDS * (y + 0.5 - box[1]) / (box[3] - box[1])).astype(int).clip(0, _BANDS - 1)
    # With x pointing away from the motion's centre, a mirrored action gives the same histograms,
    # and closing in differs from parting.
    on_left = x < weight @ x / share
    vectors = np.array([velocity, relative, acceleration / _ACCELERATION_RATE_HZ])
    outward = np.where(on_left, -vectors.conj(), vectors)
    return np.concatenate(
        [
            [share],
            quantities / _LOW @ weight,
            _level_histograms(quantities, weight),
            _direction_histograms(velocity[None], weight, np.zeros_like(band), 1),
            _direction_histograms(outward, weight, band, _BANDS),
        ],
        dtype=np.float32,
    )


def describe(tallies: np.ndarray) -> np.ndarray:
    """Turn (n, WIDTH) tallies into float16 features of order 1; stillness is all zeros.

    Sums become means over what moves, so they tell how it moves rather than how much of the region
    it fills. Histograms then take a square root (the Hellinger map), and magnitudes a logarithm,
    which lets a linear model form their ratios.
    """
    share = tallies[:, BLOCKS["moving"]]
    means = tallies / (share + _FAINT_SHARE)
    features = np.sqrt(means)
    features[:, BLOCKS["mean"]] = np.log1p(means[:, BLOCKS["mean"]]) / _MEAN_SCALE
    features[:, BLOCKS["moving"]] = np.log1p(share / _FAINT_SHARE) / _MOVING_SCALE
    return features.astype(np.float16)


def agitation(features: np.ndarray) -> np.ndarray:
    """(n,) how much unsteady motion (n, WIDTH) features show: moving share times mean surprise.

    It is 0 for stillness, and little for a steady walk. Its unit is arbitrary.
    """
    surprise = BLOCKS["mean"].start + list(_QUANTITIES).index("surprise")
    logs = features[:, [BLOCKS["moving"].start, surprise]].clip(min=0).astype(np.float64)
    return np.expm1(logs * [_MOVING_SCALE, _MEAN_SCALE]).prod(axis=1)


def _deformation(velocity: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Divergence + i curl at some pixels, in 1/s, by central differences."""
    height, width = velocity.shape
    along_x = velocity[y, np.minimum(x + 1, width - 1)] - velocity[y, np.maximum(x - 1, 0)]
    along_y = velocity[np.minimum(y + 1, height - 1), x] - velocity[np.maximum(y - 1, 0), x]
    return (along_x - 1j * along_y) / 2


def _level_histograms(quantities: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each of the (quantities, m) rows by level."""
    position = np.log(quantities.clip(_LOW, _HIGH) / _LOW) * _LEVELS_PER_LOG
    weights = np.tile(weight, (len(position), 1))
    return _soft_histograms(position, weights, np.zeros(len(weight), int), 1, _LEVELS)


def _direction_histograms(
    vectors: np.ndarray, weight: np.ndarray, band: np.ndarray, bands: int
) -> np.ndarray:
    """Each of the (k, m) rows by band and direction, from +x through +y, weighted by length."""
    position = np.angle(vectors) * (_DIRECTIONS / (2 * np.pi)) + _DIRECTIONS
    return _soft_histograms(position, weight * np.abs(vectors), band, bands, _DIRECTIONS)


@njit(cache=True, nogil=True)
def _soft_histograms(
    position: np.ndarray, weight: np.ndarray, band: np.ndarray, bands: int, bins: int
) -> np.ndarray:
    """Share (k, m) weights between the two bins beside their positions (>= 0), wrapping round.

    Returns:
        (k * bands * bins,) float64: a histogram for each row and each of the (m,) `band`s.
    """
    sums = np.zeros(len(position) * bands * bins)
    for row in range(len(position)):
        for sample in range(len(band)):
            first = (row * bands + band[sample]) * bins
            lower = int(position[row, sample])
            upper_share = position[row, sample] - lower
            sums[first + lower % bins] += weight[row, sample] * (1 - upper_share)
            sums[first + (lower + 1) % bins] += weight[row, sample] * upper_share
    return sums
