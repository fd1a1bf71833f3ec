"""Following one box through an interval by sparse optical flow (Kanade-Lucas-Tomasi)."""

import cv2
import numpy as np

from gac.people.boxes import areas, centres, clipped, shifted, sizes, transformed
from gac.people.colour import colour_distance, colour_signatures
from gac.people.intervals import Interval
from gac.people.paths import Path

_WORKING_SIDE_PX = 64  # People are shrunk to about this, so near and far ones cost the same.
_SEARCH_MARGIN = 0.3  # Of the box's longer side.
_WINDOW_PX = (9, 9)
_PYRAMID_LEVELS = 1  # On coarser ones the background fills the window, and the flow follows that.
_MAX_ROUND_TRIP_PX = 1.0
_MIN_POINTS = 5
_MAX_COLOUR_DRIFT = 0.38
_MIN_VISIBLE_SHARE = 0.4
# Offsets from a box's centre, in box sizes: the head and trunk, which move as the person does.
_POINTS = np.stack(
    np.meshgrid(np.linspace(-0.2, 0.2, 4), np.linspace(-0.38, 0.15, 6)), axis=-1
).reshape(-1, 2)


def follow(interval: Interval, box: np.ndarray, velocity: np.ndarray) -> Path:
    """Follow the person in `box` from the first frame, until they are hidden or have left."""
    frames, elapsed_s = interval.frames, interval.elapsed_s
    steps = interval.camera[1:] @ np.linalg.inv(interval.camera[:-1])
    look = colour_signatures(frames[0].image, box[None])[0]
    boxes, followed = [box], 1
    for index, step_s in enumerate(np.diff(elapsed_s), start=1):
        before, frame = frames[index - 1], frames[index]
        carried = transformed(boxes[-1], steps[index - 1])
        moved = shifted(carried, velocity * step_s)
        if followed == index and step_s == 0:
            followed += 1
        elif followed == index:
            found = _flow(before.gray, frame.gray, boxes[-1], moved)
            if found is not None and _still_shows(frame.image, found, look):
                moved, followed = found, followed + 1
                velocity = (velocity + (centres(found) - centres(carried)) / step_s) / 2
        boxes.append(moved)
    return Path(np.array(boxes), followed)


def _still_shows(image: np.ndarray, box: np.ndarray, look: np.ndarray) -> bool:
    """Flow alone would stay on whatever the person went behind."""
    if areas(clipped(box, image.shape)) < _MIN_VISIBLE_SHARE * areas(box):
        return False
    return bool(colour_distance(colour_signatures(image, box[None])[0], look) < _MAX_COLOUR_DRIFT)


def _flow(
    previous_gray: np.ndarray, gray: np.ndarray, box: np.ndarray, expected: np.ndarray
) -> np.ndarray | None:
    """Correct `expected` by the median flow of those points of `box` that also flow back."""
    size = sizes(box)
    shrink = max(1, round(size.max() / _WORKING_SIDE_PX))
    patch_size = np.ceil((size + 2 * _SEARCH_MARGIN * size.max()) / shrink) + _WINDOW_PX
    before = _patch(previous_gray, centres(box), patch_size, shrink)
    after = _patch(gray, centres(expected), patch_size, shrink)
    start = (patch_size / 2 + _POINTS * size / shrink).astype(np.float32)
    end, there = _lucas_kanade(before, after, start)
    again, back = _lucas_kanade(after, before, end)
    good = there & back & (np.abs(again - start).max(axis=1) < _MAX_ROUND_TRIP_PX)
    if good.sum() < _MIN_POINTS:
        return None
    return shifted(expected, np.median((end - start)[good], axis=0) * shrink)


def _patch(gray: np.ndarray, centre: np.ndarray, size: np.ndarray, shrink: int) -> np.ndarray:
    width, height = size.astype(int).tolist()
    patch = cv2.getRectSubPix(gray, (width * shrink, height * shrink), centre.tolist())
    return cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)


def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=_WINDOW_PX, maxLevel=_PYRAMID_LEVELS
    )
    return moved, found[:, 0] == 1
