"""A street to stand in: sky, a row of buildings and a paved square."""

import cv2
import numpy as np

from gac.synthetic.figures import random_colour, shade

GRAIN_LEVELS = 5.0


def draw_backdrop(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """A pale, textured street: (height, width, 3) uint8 RGB."""
    kerb_y = round(height * rng.uniform(0.5, 0.58))
    image = np.empty((height, width, 3), np.uint8)
    image[:kerb_y] = np.linspace((150, 190, 232), (228, 234, 240), kerb_y)[:, None]
    _draw_buildings(image[:kerb_y], rng)
    _draw_paving(image[kerb_y:], rng)
    # Grain gives optical flow something to hold on to, as a real wall would.
    grain = rng.normal(0, GRAIN_LEVELS, (height // 4 + 1, width // 4 + 1)).astype(np.float32)
    return np.clip(image + cv2.resize(grain, (width, height))[..., None], 0, 255).astype(np.uint8)


def _draw_buildings(image: np.ndarray, rng: np.random.Generator) -> None:
    height, width = image.shape[:2]
    left = 0
    while left < width:
        bay, bays = max(2, round(height * rng.uniform(0.13, 0.18))), int(rng.integers(3, 6))
        top, right = round(height * rng.uniform(0.05, 0.45)), left + bay * bays
        wall = random_colour(rng, saturation=(0.05, 0.22), value=(0.8, 0.94))
        image[top:, left:right] = wall
        cv2.rectangle(image, (left, top), (right, height), shade(wall, 0.82), max(1, bay // 12))
        for y in range(top + bay // 2, height - bay, bay * 4 // 3):
            for x in range(left + bay // 4, right, bay):
                glass = shade((160, 182, 200), rng.uniform(0.9, 1.15))
                image[y : y + bay * 3 // 4, x : x + bay // 2] = glass
        left = right


def _draw_paving(image: np.ndarray, rng: np.random.Generator) -> None:
    height, width = image.shape[:2]
    stone = random_colour(rng, saturation=(0.02, 0.1), value=(0.74, 0.84))
    joint, thickness = shade(stone, 0.88), max(1, height // 120)
    image[:] = stone
    vanishing_x, slab = width * rng.uniform(0.3, 0.7), width * rng.uniform(0.06, 0.1)
    for offset in np.arange(-width, width, slab):
        far, near = round(vanishing_x + offset), round(vanishing_x + 2.4 * offset)
        cv2.line(image, (far, 0), (near, height), joint, thickness, cv2.LINE_AA)
    for y in np.rint(height * np.linspace(0, 1, 8) ** 1.6).astype(int):
        image[y : y + thickness] = joint
    image[: 3 * thickness] = shade(stone, 0.8)
