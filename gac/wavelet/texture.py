"""The high-frequency feature of a crop: the local binary patterns of all its directional bands."""

import numpy as np

from gac.errors import GacError
from gac.wavelet.compiled import kernel
from gac.wavelet.patterns import band_pattern, describe_band, pattern_size
from gac.wavelet.transform import combine, dtcwt_bands
from gac.wavelet.tree import Walk, seek, start_walk


def packet_texture(crop: np.ndarray, levels: int = 3, improved: bool = True) -> np.ndarray:
    """Give `band_pattern` of the magnitude of each directional band of `ns_dtcwpt(crop, levels)`.

    Each band is described as soon as it is made, while it is in the cache, and never stored.

    Args:
        crop: (height, width), scaled so that white is 1.
        levels: The depth of the transform.
        improved: ILBP, or else plain LBP.

    Returns:
        (2 * 4**levels - 2, 38 or 256) float32, in the order of `ns_dtcwpt`'s first three axes.
    """
    if crop.ndim != 2 or min(crop.shape) < 3:
        raise GacError(f"a crop has shape {crop.shape}: use (height, width), both at least 3")
    walk = start_walk(crop, levels)
    patterns = np.zeros((2**levels, 2**levels, 2, pattern_size(improved)), np.float32)
    _describe_leaves(walk, improved, patterns)
    return patterns.reshape(2 * 4**levels, -1)[2:]


def dtcwt_texture(crop: np.ndarray, levels: int = 3, improved: bool = True) -> np.ndarray:
    """As `packet_texture`, for the 6 * levels bands of the plain, decimated DTCWT."""
    pyramid = dtcwt_bands(crop, levels)
    return np.stack([band_pattern(band, improved) for bands in pyramid for band in abs(bands)])


@kernel
def _describe_leaves(walk: Walk, improved: bool, patterns: np.ndarray) -> None:
    height, width = walk.shape
    magnitudes = np.empty((2, height * width), np.float32)
    for rank_x in range(len(patterns)):
        for rank_y in range(0 if rank_x else 1, len(patterns)):
            aa, ab, ba, bb = seek(walk, rank_y, rank_x)
            for i in range(height * width):
                real, imag, mirror_real, mirror_imag = combine(aa[i], ab[i], ba[i], bb[i])
                magnitudes[0, i] = np.sqrt(real * real + imag * imag)
                magnitudes[1, i] = np.sqrt(mirror_real * mirror_real + mirror_imag * mirror_imag)
            for side in range(2):
                describe_band(magnitudes[side], width, improved, patterns[rank_y, rank_x, side])
