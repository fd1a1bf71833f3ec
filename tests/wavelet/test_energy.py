import numpy as np
import pytest

from gac.errors import GacError
from gac.wavelet.energy import band_energy
from gac.wavelet.layout import mirror_energy
from gac.wavelet.transform import dtcwt_bands


def test_energy_is_the_mean_magnitude_of_the_transform_in_each_cell():
    crops = np.random.default_rng(0).random((2, 64, 32), np.float32)
    for crop, energy in zip(crops, band_energy(crops), strict=True):
        expected = [
            [[abs(cell).mean() for cell in np.hsplit(row, 4)] for row in np.vsplit(band, 4)]
            for bands in dtcwt_bands(crop, 3)
            for band in bands
        ]
        np.testing.assert_allclose(energy, expected, atol=1e-5)


def test_mirroring_the_energy_is_nearly_mirroring_the_crop():
    y, x = np.mgrid[:64, :32]
    patch = np.exp(-((x - 9) ** 2 + (y - 20) ** 2) / 60) * np.cos(0.6 * (x + y))
    energy, mirrored = band_energy(np.array([patch, patch[:, ::-1]], np.float32))
    assert abs(mirror_energy(energy) - mirrored).sum() < 0.3 * abs(energy - mirrored).sum()


def test_crops_of_another_size_are_refused():
    with pytest.raises(GacError, match="128, 64"):
        band_energy(np.zeros((1, 128, 64), np.float32))
