"""Deciding who is who from one key frame to the next, and how they got there."""

from dataclasses import dataclass

import numpy as np

from gac.people.boxes import centres, sizes, transformed
from gac.people.colour import colour_distance
from gac.people.intervals import Interval
from gac.people.klt import Path

MAX_COST = 3.0
"""A track and a detection that cost this much are different people."""

_POSITION_SPREAD = 0.15  # Of a person's height.
_POSITION_SPREAD_PER_S = 0.25
_HEIGHT_SPREAD = 0.6  # Of the logarithm.
_COLOUR_SPREAD = 0.3
_MAX_DRIFT = 0.35  # Of a person's height.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A person at one end of an interval, with their path through it, in order of time.

    Attributes:
        path: (frames, 4) boxes by optical flow, and dead reckoning where that was lost.
        look: Their colour signature.
    """

    path: np.ndarray
    look: np.ndarray


def match_cost(track: Candidate, steady: np.ndarray, found: Candidate, unseen_s: float) -> float:
    """How unlike a track is to a detection in the last frame: position, height and colour.

    Position has three witnesses: flow forward from the track, flow backward from the detection,
    and `steady`, the box that the track reaches at its old velocity. Flow is fooled when someone
    passes in front and velocity when the person turns, so the best witness counts for most.
    """
    heights = sizes(track.path[-1])[1], sizes(found.path[-1])[1]
    expected = np.array([track.path[-1], track.path[0], steady])
    misses = _distance(expected, found.path[[-1, 0, -1]]) / max(heights)
    position = (misses.min() + misses.mean()) / 2
    return float(
        position / (_POSITION_SPREAD + _POSITION_SPREAD_PER_S * np.sqrt(unseen_s))
        + abs(np.log(heights[0] / heights[1])) / _HEIGHT_SPREAD
        + colour_distance(track.look, found.look) / _COLOUR_SPREAD
    )


def joined_path(interval: Interval, forward: Path, backward: Path) -> np.ndarray:
    """(frames, 4) boxes from where `forward` starts to where `backward`, which runs in reverse, does.

    Each path is bent to end on the other's start, and each counts for more near its own. A path
    that ends far from there has slipped onto something else, and gives way to a straight line over
    the ground.
    """
    ahead = _bent(interval, forward.boxes, backward.boxes[0])
    behind = _bent(interval.backward, backward.boxes, forward.boxes[0])
    progress = _progress(interval)
    boxes, weight = np.zeros_like(forward.boxes), np.zeros_like(progress)
    for (path, trust), nearness, order in ((ahead, 1 - progress, 1), (behind, progress, -1)):
        boxes += path[::order] * trust * (nearness + 0.1)
        weight += trust * (nearness + 0.1)
    standing = transformed(forward.boxes[0], interval.camera)
    straight, _ = _bent(interval, standing, backward.boxes[0])
    return (boxes + 0.1 * straight) / (weight + 0.1)


def _bent(interval: Interval, boxes: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, float]:
    """The boxes with their miss of `end` spread over time, and how far to trust them, 0 to 1."""
    drift = _distance(boxes[-1], end) / sizes(end)[1]
    return boxes + _progress(interval) * (end - boxes[-1]), max(0.0, 1 - drift / _MAX_DRIFT)


def _progress(interval: Interval) -> np.ndarray:
    """(frames, 1) from 0 in the first picture to 1 in the last."""
    return (interval.elapsed_s / (interval.elapsed_s[-1] or 1))[:, None]


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(centres(first) - centres(second), axis=-1)
