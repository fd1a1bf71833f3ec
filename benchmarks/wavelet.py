"""Crop to finished descriptors, against the NumPy and SciPy oracle of the tests, on one core."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gac.video.frame import crop_boxes
from gac.wavelet.idsc import inner_distance_context
from gac.wavelet.silhouette import cut_with_flanks, person_chance, silhouettes, trace_contour
from gac.wavelet.texture import packet_texture
from tests.wavelet import oracle
from tests.wavelet.figures import BOX, person_mask, street

LEVELS, POINTS = 3, 150
SIZES = {"small": (64, 32), "default": (128, 64), "large": (256, 128)}
ROUNDS, CROPS_PER_ROUND = 5, 4
MANY = 1000

Crop = tuple[np.ndarray, np.ndarray]
"""Luma, and colour with flanks."""


def run(data: Path | None) -> dict:
    """Time all 126 bands' ILBP and both contours' IDSC, in CPU time. It needs no data."""
    with threadpool_limits(1):
        sizes = {name: _compare(size) for name, size in SIZES.items()}
        crops = [_crop(SIZES["default"], seed) for seed in range(MANY)]
        one_ms = _milliseconds(_ours, crops[:1])
        many_ms = _milliseconds(_ours, crops)
    return {
        "ratio": sizes["default"]["ratio"],
        "sizes": sizes,
        "one_crop_ms": one_ms,
        "thousand_crops_ms_each": many_ms,
    }


def _compare(size: tuple[int, int]) -> dict:
    crops = [_crop(size, seed) for seed in range(CROPS_PER_ROUND)]
    _ours(crops[0])  # Compiles, or loads what was compiled.
    # Taking turns gives both the same share of whatever else the machine is doing.
    times = [(_milliseconds(_ours, crops), _milliseconds(_oracle, crops)) for _ in range(ROUNDS)]
    ours_ms, oracle_ms = np.median(times, axis=0).tolist()
    return {"crop": list(size), "ms": ours_ms, "oracle_ms": oracle_ms, "ratio": oracle_ms / ours_ms}


def _crop(size: tuple[int, int], seed: int) -> Crop:
    image = street(person_mask(), seed)
    luma = crop_boxes(image, BOX, size)[0].mean(axis=2, dtype=np.float32) / 255
    return luma, cut_with_flanks(image, BOX, size)[0]


def _ours(crop: Crop) -> object:
    luma, flanked = crop
    height, width = luma.shape
    masks = silhouettes(person_chance(flanked, width), LEVELS)
    contours = np.array([trace_contour(mask, POINTS, width / height) for mask in masks])
    return packet_texture(luma, LEVELS), inner_distance_context(contours)


def _oracle(crop: Crop) -> object:
    luma, flanked = crop
    contours = oracle.contours(flanked, luma.shape[1], LEVELS, POINTS)
    return oracle.texture(luma, LEVELS), [oracle.idsc(contour) for contour in contours]


def _milliseconds(describe: Callable[[Crop], object], crops: list[Crop]) -> float:
    """The mean for a crop."""
    start_s = time.process_time()
    for crop in crops:
        describe(crop)
    return (time.process_time() - start_s) * 1000 / len(crops)
