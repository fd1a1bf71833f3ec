"""Where networks run, and in what precision."""

from functools import cache

import torch


@cache
def best_device() -> torch.device:
    """This process's GPU if it has one, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def inference_dtype(device: torch.device) -> torch.dtype:
    """The fastest float type in which `device` runs a pretrained network."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
