"""What the numbers in the wavelet stage's `texture` and `change` columns are."""

from dataclasses import dataclass

import numpy as np

from gac.wavelet.settings import WaveletSettings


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
