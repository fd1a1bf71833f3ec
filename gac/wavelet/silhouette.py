"""A person's outline, from the low-frequency bands of their crop.

The paper does not say how it segments; this is our reading. Brightness alone does not tell a person
from a street, so the image that is decomposed is each pixel's chance of belonging to the person.
That comes from where people stand in their boxes, and from the colours inside and beside the box.
"""

from functools import cache

import cv2
import numpy as np

from gac.video.frame import crop_boxes
from gac.wavelet.compiled import kernel
from gac.wavelet.transform import decimate, low_band_gain, low_bands

FLANK_SHARE = 0.25
"""The width of the background that is sampled on each side of a box, in box widths."""

BODY_PROFILE = {0.0: 0.08, 0.06: 0.16, 0.14: 0.16, 0.22: 0.36, 0.45: 0.4, 0.6: 0.32, 1.0: 0.22}
"""An upright body's half-width in box widths, by depth in box heights, from head to feet."""

COLOUR_BITS = 3
"""Kept of each channel."""

STRIPS = 4
"""Colours are counted in horizontal strips, since clothes and background change with height."""

ROUNDS = 2
"""Times that the person's colours are counted: first by place alone, then by the last result."""

COLOUR_WEIGHT = 2
"""The power of the colours' likelihood ratio. Each count holds some of the other, dulling it."""

MIN_CONTRAST = 0.1
"""Nobody stands out if the colours of person and background differ in a smaller share than this."""

MIN_AREA_SHARE = 0.05
"""A smaller part of the box than this is a speck, not a person."""


def cut_with_flanks(image: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Cut (n, 4) boxes out of an RGB image at `size`, each with some background on both sides.

    Returns:
        (n, height, flank + width + flank, 3) uint8.
    """
    height, width = size
    flank_size = (height, max(1, round(width * FLANK_SHARE)))
    x1, y1, x2, y2 = boxes.T
    reach = (x2 - x1) * FLANK_SHARE
    left, right = (
        crop_boxes(image, np.stack([start, y1, start + reach, y2], 1), flank_size)
        for start in (x1 - reach, x2)
    )
    return np.concatenate([left, crop_boxes(image, boxes, size), right], axis=2)


def person_chance(flanked: np.ndarray, width: int) -> np.ndarray:
    """Give each pixel's chance of being the person's, by Bayes' rule on its colour and its place.

    Args:
        flanked: One crop from `cut_with_flanks`.
        width: The crop's width without its flanks.

    Returns:
        (height, width) float32: all zero if the box has the same colours as its background.
    """
    prior = body_prior(len(flanked), width)
    colours = np.empty(prior.shape, np.uint32)
    everything = np.zeros((STRIPS, 2 ** (3 * COLOUR_BITS)))
    _count_colours(np.ascontiguousarray(flanked), colours, everything.reshape(-1))
    chance = prior.copy()
    for _ in range(ROUNDS):
        person = np.zeros_like(everything)
        _weigh_colours(colours, chance, person.reshape(-1))
        person_shares, background_shares = _shares(person), _shares(everything - person)
        if abs(person_shares - background_shares).sum() / (2 * STRIPS) < MIN_CONTRAST:
            return np.zeros_like(prior)
        ratios = (person_shares / background_shares).astype(np.float32) ** COLOUR_WEIGHT
        odds = prior * ratios.take(colours)
        chance = odds / (odds + (1 - prior))
    return chance


@cache
def body_prior(height: int, width: int) -> np.ndarray:
    """The (height, width) float32 chance that a pixel of a tight box is the person's."""
    depth = (np.arange(height) + 0.5) / height
    offset = abs((np.arange(width) + 0.5) / width - 0.5)
    half_width = np.interp(depth, list(BODY_PROFILE), list(BODY_PROFILE.values()))[:, None]
    # Legs may be anywhere in their stride, so their edge is much less sure than the trunk's.
    softness = np.interp(depth, (0.5, 1.0), (0.07, 0.2))[:, None]
    return (1 / (1 + np.exp((offset - half_width) / softness))).astype(np.float32)


def silhouettes(chance: np.ndarray, levels: int = 3, decimated: bool = False) -> np.ndarray:
    """Segment the person in both low-frequency bands of a (height, width) `person_chance`.

    Args:
        chance: Each pixel's chance of being the person's.
        levels: The depth of the transform.
        decimated: Keep only the samples that the plain DTCWT has, and interpolate between them.

    Returns:
        (2, height, width) bool.
    """
    bands = abs(low_bands(chance, levels))
    if decimated:
        bands = np.stack([cv2.resize(band, chance.shape[::-1]) for band in decimate(bands, levels)])
    return bands > low_band_gain(levels) / 2


def trace_contour(mask: np.ndarray, points: int, aspect: float) -> np.ndarray | None:
    """Sample points evenly along the outline of a mask's largest region.

    Args:
        mask: (height, width) bool.
        points: How many to sample.
        aspect: The true width of what the mask shows, over its true height.

    Returns:
        (points, 2) float32 x and y in true proportions, from the mask's centre, in units of its
        longer side. None if no region is large enough.
    """
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < MIN_AREA_SHARE * mask.size:
        return None
    height, width = mask.shape
    sides = np.array([aspect, 1.0]) / max(aspect, 1)
    contour = np.empty((points, 2), np.float32)
    _sample_evenly(largest.reshape(-1, 2), sides / (width, height), sides / 2, contour)
    return contour


@kernel
def _sample_evenly(
    pixels: np.ndarray, pixel_size: np.ndarray, centre: np.ndarray, contour: np.ndarray
) -> None:
    count = len(pixels)
    ring, along = np.zeros((count + 1, 2)), np.zeros(count + 1)
    for i in range(count + 1):
        for axis in range(2):
            # A running mean takes out the staircase of pixels, which would shake the tangents.
            total = pixels[i - 1, axis] + pixels[i % count, axis] + pixels[(i + 1) % count, axis]
            ring[i, axis] = (total / 3 + 0.5) * pixel_size[axis] - centre[axis]
        if i:
            dx, dy = ring[i, 0] - ring[i - 1, 0], ring[i, 1] - ring[i - 1, 1]
            along[i] = along[i - 1] + np.sqrt(dx * dx + dy * dy)
    edge = 0
    for point in range(len(contour)):
        stop = point * along[count] / len(contour)
        while edge < count - 1 and along[edge + 1] <= stop:
            edge += 1
        share = (stop - along[edge]) / (along[edge + 1] - along[edge])
        for axis in range(2):
            contour[point, axis] = (1 - share) * ring[edge, axis] + share * ring[edge + 1, axis]


@kernel
def _count_colours(flanked: np.ndarray, colours: np.ndarray, counts: np.ndarray) -> None:
    """Number each pixel by strip and colour. Count them all; keep those inside the box."""
    height, width = colours.shape
    flank = (flanked.shape[1] - width) // 2
    for y in range(height):
        strip = y * STRIPS // height
        for x in range(flanked.shape[1]):
            colour = strip
            for channel in range(3):
                colour = colour << COLOUR_BITS | flanked[y, x, channel] >> (8 - COLOUR_BITS)
            counts[np.uint64(colour)] += 1
            if flank <= x < flank + width:
                colours[y, x - flank] = colour


@kernel
def _weigh_colours(colours: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    for y in range(colours.shape[0]):
        for x in range(colours.shape[1]):
            totals[colours[y, x]] += weights[y, x]


def _shares(counts: np.ndarray) -> np.ndarray:
    """Each colour's share of its strip. None is quite zero, so no colour rules anything out."""
    return counts / (counts.sum(axis=1, keepdims=True) + 1e-9) + 1e-4
