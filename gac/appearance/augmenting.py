"""Light changes to pictures that leave their labels true. None mirrors: labels may name a side."""

import numpy as np
import torch
from torch.nn import functional

_MOST_TRIMMED = 0.15  # Of the width and of the height: about a detector's error.
_MOST_GAIN = 0.2
_MOST_OFFSET = 20  # Grey levels.


def augment(pictures: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Trim and relight each of (n, height, width, 3) RGB pictures; float32 in 0..255."""

    def uniform(low: float, high: float, *shape: int) -> torch.Tensor:
        draws = rng.uniform(low, high, (len(pictures), *shape))
        return torch.tensor(draws, dtype=torch.float32, device=pictures.device)

    planes = pictures.permute(0, 3, 1, 2).float()
    trimmed = uniform(0, _MOST_TRIMMED, 2)
    shift = trimmed * uniform(-1, 1, 2)
    transform = torch.cat([torch.diag_embed(1 - trimmed), shift[..., None]], dim=2)
    grid = functional.affine_grid(transform, list(planes.shape), align_corners=False)
    planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    gain = 1 + uniform(-_MOST_GAIN, _MOST_GAIN, 1, 1, 1)
    offset = uniform(-_MOST_OFFSET, _MOST_OFFSET, 1, 1, 1)
    return (gain * planes + offset).clamp(0, 255).permute(0, 2, 3, 1).contiguous()
