"""The non-subsampled dual-tree complex wavelet packet transform (NS-DTCWPT), and its relatives.

Borders are periodic, so shifting an image shifts every band by exactly as much.
"""

import numpy as np

from gac.errors import GacError
from gac.wavelet.compiled import kernel
from gac.wavelet.filters import filter_bank, response
from gac.wavelet.tree import Walk, seek, start_walk

HALF_ROOT = np.float32(np.sqrt(0.5))


def ns_dtcwpt(image: np.ndarray, levels: int = 3) -> np.ndarray:
    """Decompose an image of any size into complex bands that all have its size.

    With n = 2**levels, `bands[v, u, 0]` passes the waves exp(i (fx x + fy y)) whose fx is between
    u pi / n and (u + 1) pi / n, and likewise fy with v. `bands[v, u, 1]` is its mirror image,
    with -fx for fx. `bands[0, 0]` are the two low-frequency bands; the others are directional.
    The bands of a level above the last are those of a transform with fewer levels.

    Args:
        image: (height, width), real.
        levels: The depth, from 1.

    Returns:
        (n, n, 2, height, width) complex64.
    """
    walk = start_walk(_checked(image), levels)
    ranks = 2**levels
    bands = np.empty((ranks, ranks, 2, *image.shape), np.complex64)
    for rank_x in range(ranks):
        for rank_y in range(ranks):
            bands[rank_y, rank_x] = _band_pair(walk, rank_y, rank_x)
    return bands


def inverse_ns_dtcwpt(bands: np.ndarray) -> np.ndarray:
    """Rebuild the (height, width) float32 image from the result of `ns_dtcwpt`.

    The transform is redundant, so edited bands may be those of no image. This is the least-squares
    inverse, sum(conj(H) Y) / sum(|H|^2) over the bands' responses H, which gives the nearest one.
    """
    ranks = len(bands)
    if bands.ndim != 5 or bands.shape[1:3] != (ranks, 2) or ranks.bit_count() != 1:
        raise GacError(f"bands have shape {bands.shape}: use (2**levels, 2**levels, 2, h, w)")
    bank = filter_bank(ranks.bit_length() - 1)
    along_y, along_x = (
        np.stack([response(bank, rank, 2 * np.pi * np.fft.fftfreq(size)) for rank in range(ranks)])
        for size in bands.shape[3:]
    )
    filters_y = along_y[:, 0] + 1j * along_y[:, 1]
    filters_x = along_x[:, :1] + np.array([[1j], [-1j]]) * along_x[:, 1:]
    spectrum = sum(
        np.einsum("usyx,y,usx->yx", np.fft.fft2(row), filter_y.conj(), filters_x.conj())
        for row, filter_y in zip(bands, filters_y, strict=True)
    )
    power = np.outer(*((abs(along) ** 2).sum(axis=(0, 1)) for along in (along_y, along_x)))
    return np.fft.ifft2(spectrum * HALF_ROOT / power).real.astype(np.float32)


def low_bands(image: np.ndarray, levels: int = 3) -> np.ndarray:
    """`ns_dtcwpt(image, levels)[0, 0]`, (2, height, width) complex64, without the other bands."""
    return _band_pair(start_walk(_checked(image), levels), 0, 0)


def low_band_gain(levels: int) -> float:
    """The magnitude of the low-frequency bands of an image of ones."""
    return float(2**levels * HALF_ROOT)


def dtcwt_bands(image: np.ndarray, levels: int = 3) -> list[np.ndarray]:
    """Give the directional bands of the plain, decimated DTCWT, with periodic borders.

    They are the packet tree's bands next to the low-frequency corner, subsampled.

    Returns:
        For each level j from 1, (6, height // 2**j, width // 2**j) complex64: the pairs of bands
        that are high along y, along x, and along both.
    """
    pyramid = []
    for level in range(1, levels + 1):
        walk = start_walk(_checked(image), level)
        pairs = [_band_pair(walk, *ranks) for ranks in ((1, 0), (0, 1), (1, 1))]
        pyramid.append(decimate(np.concatenate(pairs), level))
    return pyramid


def decimate(bands: np.ndarray, level: int) -> np.ndarray:
    """Keep of (..., height, width) bands the middle sample of each square of side 2**level."""
    step = 2**level
    height, width = bands.shape[-2:]
    return bands[..., step // 2 :: step, step // 2 :: step][..., : height // step, : width // step]


@kernel
def combine(aa: np.float32, ab: np.float32, ba: np.float32, bb: np.float32) -> tuple:
    """One pixel of the four trees as two complex bands: real, imaginary, real, imaginary."""
    aa, ab, ba, bb = aa * HALF_ROOT, ab * HALF_ROOT, ba * HALF_ROOT, bb * HALF_ROOT
    return aa - bb, ab + ba, aa + bb, ab - ba


def _band_pair(walk: Walk, rank_y: int, rank_x: int) -> np.ndarray:
    pair = np.empty((2, *walk.shape), np.complex64)
    aa, ab, ba, bb = seek(walk, rank_y, rank_x)
    _combine_all(aa, ab, ba, bb, pair.view(np.float32).reshape(2, -1))
    return pair


@kernel
def _combine_all(
    aa: np.ndarray, ab: np.ndarray, ba: np.ndarray, bb: np.ndarray, pair: np.ndarray
) -> None:
    for i in range(len(aa)):
        parts = combine(aa[i], ab[i], ba[i], bb[i])
        pair[0, 2 * i], pair[0, 2 * i + 1], pair[1, 2 * i], pair[1, 2 * i + 1] = parts


def _checked(image: np.ndarray) -> np.ndarray:
    if image.ndim != 2 or not image.size:
        raise GacError(f"an image has shape {image.shape}: use (height, width), neither of them 0")
    return image
