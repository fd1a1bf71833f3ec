"""What the numbers in the wavelet stage's `texture`, `change` and `energy` columns are."""

from dataclasses import dataclass

import numpy as np

from gac.wavelet.settings import WaveletSettings

ENERGY_LEVELS = 3
ENERGY_CELLS = 4
"""Along each side of a crop."""

ENERGY_SHAPE = (3, 6 * ENERGY_LEVELS, ENERGY_CELLS, ENERGY_CELLS)
"""Of a row's `energy`: the picture, its change or that change's flicker; band; cell."""


@dataclass(frozen=True)
class TextureLayout:
    """A texture vector is `bands` blocks, each a histogram followed by a main direction.

    Attributes:
        bands: Directional bands: 126 for three levels of NS-DTCWPT, 18 for DTCWT.
        bins: Pattern classes: 36 for ILBP, 256 for LBP. A histogram sums to 1.
        direction_size: 2 for ILBP's mean (cos, sin), in [-1, 1]; 0 for LBP, which has none.
    """

    bands: int
    bins: int
    direction_size: int

    @property
    def width(self) -> int:
        """The length of a texture vector."""
        return self.bands * (self.bins + self.direction_size)

    def split(self, texture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split (..., width): histograms (..., bands, bins) and directions (..., bands, 2 or 0)."""
        blocks = texture.reshape(*texture.shape[:-1], self.bands, self.bins + self.direction_size)
        return blocks[..., : self.bins], blocks[..., self.bins :]


def texture_layout(settings: WaveletSettings) -> TextureLayout:
    """The layout of `texture`, and of `change` unless that is switched off and has no width."""
    packets = settings.transform == "ns-dtcwpt"
    bands = 2 * 4**settings.levels - 2 if packets else 6 * settings.levels
    return TextureLayout(bands, *((36, 2) if settings.pattern == "ilbp" else (256, 0)))


def split_energy(energy: np.ndarray) -> np.ndarray:
    """(n, width) `energy` as (3, n, bands, cells, cells). If switched off, it has no bands."""
    kinds, _, *cells = ENERGY_SHAPE
    bands = energy.shape[1] // (kinds * ENERGY_CELLS**2)
    return energy.reshape(len(energy), kinds, bands, *cells).swapaxes(0, 1)


def mirror_energy(energy: np.ndarray) -> np.ndarray:
    """Nearly the (..., bands, cells, cells) energy of the crop mirrored left to right."""
    # Bands come in pairs that are each other's mirror image.
    return energy[..., np.arange(energy.shape[-3]) ^ 1, :, ::-1]
