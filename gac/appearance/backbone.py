"""A pretrained timm network as a function from pictures to pooled features."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors import SafetensorError

from gac.appearance.folding import fold_batch_norms
from gac.device import best_device, inference_dtype
from gac.errors import GacError

# Requiring safetensors also keeps timm from unpickling a checkpoint of another kind.
_FILES = ("config.json", "model.safetensors")
_FLOAT16_MAX = float(np.finfo(np.float16).max)


class Backbone:
    """A network without its head, on this process's device.

    Attributes:
        width: The length of a feature vector.
        fixed_size: The only (height, width) that the network takes, or None if it takes any.
    """

    def __init__(self, folder: Path) -> None:
        network = _read_network(folder)
        fold_batch_norms(network)
        config = network.pretrained_cfg
        self.width: int = network.num_features
        self.fixed_size: tuple[int, int] | None = (
            tuple(config["input_size"][1:]) if config.get("fixed_input_size") else None
        )
        self.device = best_device()
        self._dtype = inference_dtype(self.device)
        self._network = network.to(self.device, self._dtype, memory_format=torch.channels_last)
        self._mean = 255 * torch.tensor(config["mean"], device=self.device)
        self._std = 255 * torch.tensor(config["std"], device=self.device)

    @torch.inference_mode()
    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        """Map (n, height, width, 3) uint8 RGB to (n, `width`) float16: the last layer's mean."""
        pixels = (torch.from_numpy(pictures).to(self.device) - self._mean) / self._std
        maps = self._network.forward_features(pixels.to(self._dtype).permute(0, 3, 1, 2))
        # Transformers give their channels last, whether as tokens or as a map.
        if maps.ndim == 4 and getattr(self._network, "output_fmt", "NCHW") == "NCHW":
            maps = maps.permute(0, 2, 3, 1)
        pooled = maps.flatten(1, -2).float().mean(1)
        return pooled.clamp(-_FLOAT16_MAX, _FLOAT16_MAX).half().cpu().numpy()


@cache
def load_backbone(folder: Path) -> Backbone:
    """The backbone in a folder, read once per process."""
    return Backbone(folder)


def _read_network(folder: Path) -> Any:
    problem = f"{folder} is not a timm model: the folder must hold timm's {' and '.join(_FILES)}"
    if not all((folder / name).is_file() for name in _FILES):
        raise GacError(problem)
    try:
        return timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval()
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise GacError(problem) from error
