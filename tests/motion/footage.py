import cv2
import numpy as np


def texture(seed, shape, grain_px=3):
    """Smooth uint8 noise that flow can lock on to."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), grain_px)
    return np.clip(128 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)
