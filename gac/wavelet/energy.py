"""How strong each DTCWT band is in each part of a crop, which binary patterns leave out.

This is not in the paper. It is cheap enough for every frame, because the crops are small and a
decimated band of a crop of fixed size is two matrix products.
"""

from functools import cache

import numpy as np

from gac.errors import GacError
from gac.wavelet.filters import filter_bank, response
from gac.wavelet.layout import ENERGY_CELLS, ENERGY_LEVELS
from gac.wavelet.transform import HALF_ROOT

CROP_SIZE = (64, 32)
"""Height and width. Finer detail in a difference of frames is mostly the codec's noise."""


def band_energy(crops: np.ndarray) -> np.ndarray:
    """Give the mean magnitude of each of `dtcwt_bands` over each cell of a 4x4 grid.

    Args:
        crops: (n, 64, 32) float32, scaled so that white is 1.

    Returns:
        (n, 18, 4, 4) float32: level by level, then rows and columns of cells.
    """
    if crops.shape[1:] != CROP_SIZE:
        raise GacError(f"crops have shape {crops.shape}: use {('n', *CROP_SIZE)}")
    energies = []
    for level in range(1, ENERGY_LEVELS + 1):
        along_y, along_x = (_analysis(size, level) for size in CROP_SIZE)
        filtered = [matrix @ crops for matrix in along_y]
        magnitudes = np.stack(
            [
                abs(filtered[rank_y] @ side.T)
                for rank_y, rank_x in ((1, 0), (0, 1), (1, 1))
                for side in (along_x[rank_x], along_x[rank_x].conj())
            ],
            axis=1,
        )
        rows, columns = map(_cell_means, magnitudes.shape[2:])
        energies.append(rows @ magnitudes @ columns.T)
    return HALF_ROOT * np.concatenate(energies, axis=1)


@cache
def _analysis(size: int, level: int) -> np.ndarray:
    """(low or high, size // 2**level, size) complex64: periodic filtering, then decimation."""
    frequencies = 2 * np.pi * np.fft.fftfreq(size)
    a, b = np.stack([response(filter_bank(level), rank, frequencies) for rank in range(2)], axis=1)
    kept = np.arange(size)[2**level // 2 :: 2**level]
    return np.fft.ifft(a + 1j * b)[:, (kept[:, None] - np.arange(size)) % size].astype(np.complex64)


@cache
def _cell_means(size: int) -> np.ndarray:
    """The (cells, size) float32 matrix that averages each cell's samples."""
    each = size // ENERGY_CELLS
    return np.eye(ENERGY_CELLS, dtype=np.float32).repeat(each, axis=1) / each
