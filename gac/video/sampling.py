"""Choosing the picture that is on screen at each tick."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Protocol

import numpy as np

MAX_HOLD_S = 5.0
"""How long a picture stands in for those that do not follow it."""

ROUNDING_S = 0.0009
"""A picture this late for a tick is on time: many containers count in milliseconds."""

Beat = Callable[[], None]
"""Called whenever long work has made progress."""


class Video(Protocol):
    """A source of pictures.

    Attributes:
        frame_times_s: (n,) float64, ascending from 0: when each stored frame is shown.
    """

    frame_times_s: np.ndarray

    def pictures(self, moments_s: np.ndarray) -> Iterator[tuple[float, Any]]:
        """Timed pictures, in order: at least the last that decodes by each of the moments."""

    def to_rgb(self, picture: Any, size: tuple[int, int]) -> np.ndarray:
        """One of those pictures as an upright (height, width, 3) uint8 image."""


def sample(
    video: Video, size: tuple[int, int], rate_hz: int, start_s: float, end_s: float
) -> Iterator[tuple[int, float, np.ndarray]]:
    """Yield (tick, the picture's time, image) for each tick in [start_s, end_s) that has one."""
    if start_s >= end_s:
        return
    ticks = np.arange(math.floor(start_s * rate_hz), math.ceil(end_s * rate_hz) + 1)
    ticks = ticks[(start_s <= ticks / rate_hz) & (ticks / rate_hz < end_s)]
    if not len(ticks):
        return
    moments_s = ticks / rate_hz + ROUNDING_S
    pictures = video.pictures(moments_s)

    served = 0
    shown_s, shown = -math.inf, None
    for next_s, following in chain(pictures, [(math.inf, None)]):
        if next_s < shown_s:
            continue
        due, fresh = np.searchsorted(moments_s, [next_s, shown_s + MAX_HOLD_S])
        if served < min(due, fresh):
            image = video.to_rgb(shown, size)
            for tick in ticks[served : min(due, fresh)].tolist():
                yield tick, shown_s, image
        served, shown_s, shown = due, next_s, following
        if next_s >= end_s + ROUNDING_S:
            break
