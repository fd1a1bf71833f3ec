"""Drawn people and shapes."""

import cv2
import numpy as np

BOX = np.array([[50, 20, 110, 140]], np.float32)


def person_mask(arm_end=(54, 85), shift=0):
    """A stick figure that fills `BOX` of a 160x160 picture."""
    mask = np.zeros((160, 160), np.uint8)
    cv2.circle(mask, (80, 30), 10, 1, -1)
    cv2.rectangle(mask, (66, 40), (94, 88), 1, -1)
    limbs = [
        ((66, 46), arm_end),
        ((94, 46), (105, 85)),
        ((72, 88), (64, 134)),
        ((88, 88), (97, 134)),
    ]
    for start, end in limbs:
        cv2.line(mask, start, end, 1, 11)
    return np.roll(mask, shift, axis=1).astype(bool)


def street(mask, seed=0):
    """An RGB picture of a dark red figure on a mottled grey ground."""
    grain = np.random.default_rng(seed).normal(0, 12, (*mask.shape, 3))
    return (np.where(mask[..., None], (110, 30, 40), 150) + grain).clip(0, 255).astype(np.uint8)


def star(seed, points=40):
    """A simple polygon with deep, irregular notches."""
    rng = np.random.default_rng(seed)
    angles = (np.arange(points) + rng.uniform(0, 0.6, points)) * 2 * np.pi / points
    return rng.uniform(0.2, 1, (points, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
