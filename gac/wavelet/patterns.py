"""Local binary patterns of a band's magnitude: the paper's improved form (ILBP) and the plain one.

Bit k of a pixel's code comes from its k-th neighbour, clockwise from the top left. Pixels on the
border have no code.
"""

import numpy as np

from gac.errors import GacError
from gac.wavelet.compiled import kernel

ROUNDING = np.float32(1e-5)
"""Differences below `ROUNDING * (1 + |value|)` count as none. It suits images scaled to [0, 1]."""

CENTRED = np.float32(1e-4)
"""A centroid nearer to the centre than this share of the longer side points nowhere."""

_LEAST_ROTATION = np.min([np.arange(256) * 0x101 >> turn & 0xFF for turn in range(8)], axis=0)
ILBP_CODES, _CLASS_OF_CODE = np.unique(_LEAST_ROTATION, return_inverse=True)
"""The 36 codes that are the least of their rotations, in the order of a histogram's bins."""

TALLIES = 4
"""Neighbouring pixels often share a code. Counting them apart saves each waiting for the last."""


def ilbp_codes(band: np.ndarray) -> np.ndarray:
    """Give the (height - 2, width - 2) uint8 rotation-invariant codes of a (height, width) band.

    With m and s the mean and standard deviation of a pixel's 8 neighbours, a neighbour f gives bit
    0 if m - f >= s / 2, else 1. The code is the least of the 8 rotations of those bits. A flat
    neighbourhood, and only that, has code 0.
    """
    return _LEAST_ROTATION[_codes(band, improved=True)].astype(np.uint8)


def lbp_codes(band: np.ndarray) -> np.ndarray:
    """As `ilbp_codes`, for plain LBP: bit 1 if a neighbour is no less than the pixel itself."""
    return _codes(band, improved=False)


def main_direction(band: np.ndarray) -> np.ndarray:
    """Give the unit vector from a (height, width) band's centre to its centroid, as (2,) float32.

    It is (cos, sin) of atan2(m01, m10), with y downwards, so that it can be averaged. It is zero
    for a band that is empty or balanced.
    """
    return np.array(_direction(_flat(band), band.shape[1]), np.float32)


def band_pattern(band: np.ndarray, improved: bool = True) -> np.ndarray:
    """Describe a (height, width) band by the shares of its codes, as float32.

    For ILBP that is 36 shares, in the order of `ILBP_CODES`, and then the main direction. For plain
    LBP it is 256 shares.
    """
    pattern = np.zeros(pattern_size(improved), np.float32)
    describe_band(_flat(band), band.shape[1], improved, pattern)
    return pattern


def pattern_size(improved: bool) -> int:
    """The length of `band_pattern`'s result."""
    return len(ILBP_CODES) + 2 if improved else 256


@kernel
def describe_band(band: np.ndarray, width: int, improved: bool, pattern: np.ndarray) -> None:
    """`band_pattern` for other kernels: of a flat band, into a `pattern` of zeros."""
    codes = np.empty(len(band), np.uint32)
    _encode(band, width, improved, codes)
    tallies = np.zeros((TALLIES, 256), np.int32)
    rows, columns = len(band) // width - 2, width - 2
    whole = columns - columns % TALLIES
    for row in range(rows):
        start = row * width
        for group in range(whole // TALLIES):
            for tally in range(TALLIES):
                tallies[tally, codes[np.uint64(start + group * TALLIES + tally)]] += 1
        for column in range(whole, columns):
            tallies[0, codes[np.uint64(start + column)]] += 1
    share = np.float32(1 / (rows * columns))
    for code in range(256):
        count = 0
        for tally in range(TALLIES):
            count += tallies[tally, code]
        pattern[np.uint64(_CLASS_OF_CODE[code] if improved else code)] += np.float32(count) * share
    if improved:
        pattern[-2], pattern[-1] = _direction(band, width)


@kernel
def _encode(band: np.ndarray, width: int, improved: bool, codes: np.ndarray) -> None:
    """Set `codes[i]` to the unrotated code of the 3x3 block whose top left pixel is `band[i]`.

    Long runs over the flat band vectorise best, and two short loops pipeline better than one.
    Blocks that wrap round a row's end mean nothing.
    """
    top, middle, bottom = band, band[width:], band[2 * width :]
    thresholds = np.empty(len(band), np.float32)
    blocks = len(bottom) - 2
    if improved:
        for i in range(blocks):
            thresholds[i] = _ilbp_threshold(_ring(top, middle, bottom, i))
    else:
        for i in range(blocks):
            thresholds[i] = middle[i + 1] - _tolerance(middle[i + 1])
    for i in range(blocks):
        ring = _ring(top, middle, bottom, i)
        code = np.int32(0)
        for k in range(8):
            code = np.int32(code + code + (ring[7 - k] > thresholds[i]))
        codes[i] = code


@kernel
def _ring(top: np.ndarray, middle: np.ndarray, bottom: np.ndarray, i: int) -> tuple:
    left, centre, right = np.uint64(i), np.uint64(i + 1), np.uint64(i + 2)
    return (
        top[left],
        top[centre],
        top[right],
        middle[right],
        bottom[right],
        bottom[centre],
        bottom[left],
        middle[left],
    )


@kernel
def _ilbp_threshold(ring: tuple) -> np.float32:
    """m - s / 2, or where the ring is flat a value that nothing exceeds."""
    # Moments about one of the values need a single pass, and lose no precision to the mean.
    first = second = np.float32(0)
    for k in range(1, 8):
        offset = ring[k] - ring[0]
        first += offset
        second += offset * offset
    first *= np.float32(1 / 8)
    mean, spread = ring[0] + first, np.sqrt(second * np.float32(1 / 8) - first * first)
    return mean - spread * np.float32(1 / 2) if spread > _tolerance(mean) else np.float32(np.inf)


@kernel
def _tolerance(value: np.float32) -> np.float32:
    return ROUNDING + ROUNDING * abs(value)


@kernel
def _direction(band: np.ndarray, width: int) -> tuple[float, float]:
    height = len(band) // width
    masses, moments = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for y in range(height):
        arm = np.float32(y - (height - 1) / 2)
        for x in range(width):
            value = band[np.uint64(y * width + x)]
            masses[x] += value
            moments[x] += arm * value
    mass = m10 = m01 = 0.0
    for x in range(width):
        mass += masses[x]
        m10 += masses[x] * (x - (width - 1) / 2)
        m01 += moments[x]
    reach = np.sqrt(m10 * m10 + m01 * m01)
    if mass <= ROUNDING * len(band) or reach <= CENTRED * max(height, width) * mass:
        return 0.0, 0.0
    return m10 / reach, m01 / reach


def _codes(band: np.ndarray, improved: bool) -> np.ndarray:
    codes = np.empty(band.shape, np.uint32)
    _encode(_flat(band), band.shape[1], improved, codes.reshape(-1))
    return codes[:-2, :-2].astype(np.uint8)


def _flat(band: np.ndarray) -> np.ndarray:
    if band.ndim != 2 or min(band.shape) < 3:
        raise GacError(f"a band has shape {band.shape}: use (height, width), both at least 3")
    return band.astype(np.float32, order="C").reshape(-1)
