"""A pretrained timm network as a fast function from pictures to pooled features."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from gac.appearance.encoder import Encoder
from gac.appearance.folding import fold_batch_norms
from gac.device import best_device, inference_dtype

_FLOAT16_MAX = float(np.finfo(np.float16).max)


class Backbone:
    """An `Encoder`, with its `width` and `fixed_size`, readied for inference on this device."""

    def __init__(self, folder: Path) -> None:
        self.device = best_device()
        self._encoder = Encoder(folder).to(self.device)
        self.width, self.fixed_size = self._encoder.width, self._encoder.fixed_size
        fold_batch_norms(self._encoder.network)
        self._encoder.network.to(inference_dtype(self.device), memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        """Map (n, height, width, 3) uint8 RGB to (n, `width`) float16."""
        features = self._encoder(torch.from_numpy(pictures).to(self.device))
        return features.clamp(-_FLOAT16_MAX, _FLOAT16_MAX).half().cpu().numpy()


@cache
def load_backbone(folder: Path) -> Backbone:
    """The backbone in a folder, read once per process."""
    return Backbone(folder)
