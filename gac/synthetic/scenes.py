"""Rendering groups of figures over a backdrop, with their true boxes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import cv2
import numpy as np

from gac.errors import GacError
from gac.synthetic.activities import CHOREOGRAPHIES, FARTHEST_Y, NEAREST_Y
from gac.synthetic.backdrop import draw_backdrop
from gac.synthetic.figures import Look, Point, Pose, Stroke, figure_strokes, random_look

ACTIVITIES = tuple(CHOREOGRAPHIES)
FEWEST_PEOPLE, MOST_PEOPLE = 2, 5
FARTHEST_HEIGHT, NEAREST_HEIGHT = 0.31, 0.42
# OpenCV's line widths are whole pixels, so frames are drawn larger and then reduced.
OVERSAMPLING = 2


def render_scene(
    activities: Sequence[str],
    seconds_each: float,
    seed: int,
    size: tuple[int, int] = (320, 240),
    rate_hz: float = 15,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """One fixed camera's view of each activity in turn.

    The backdrop depends on the seed alone. A new group appears whenever the activity changes, and
    one that is repeated goes on without a break. `size` is (width, height), and not portrait.

    Yields:
        An image, (height, width, 3) uint8 RGB, and its people's boxes, (n, 4) float32 pixels as
        x1, y1, x2, y2. A person keeps their row for as long as the activity lasts.
    """
    width, height = size
    if unknown := [activity for activity in activities if activity not in ACTIVITIES]:
        raise GacError(f"Cannot render {unknown[0]!r}; choose from {', '.join(ACTIVITIES)}.")
    rng = np.random.default_rng(seed)
    backdrop = draw_backdrop(rng, width * OVERSAMPLING, height * OVERSAMPLING)
    for activity, repeats in groupby(activities):
        looks = [random_look(rng) for _ in range(rng.integers(FEWEST_PEOPLE, MOST_PEOPLE + 1))]
        motions = CHOREOGRAPHIES[activity](rng, len(looks), width / height)
        for index in range(len(list(repeats)) * round(seconds_each * rate_hz)):
            poses = [motion(index / rate_hz) for motion in motions]
            yield _render_frame(backdrop, looks, poses, size)


def _render_frame(
    backdrop: np.ndarray, looks: list[Look], poses: list[Pose], size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    figures = [
        figure_strokes(look, pose, look.stature * _height_at(pose.ground_y))
        for look, pose in zip(looks, poses, strict=True)
    ]
    canvas = backdrop.copy()
    for person in np.argsort([pose.ground_y for pose in poses]):
        _paint(canvas, figures[person])
    boxes = np.array([_bounds(figure) for figure in figures]) * size[1]
    image = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    return image, boxes.clip(0, size * 2).astype(np.float32)


def _height_at(ground_y: float) -> float:
    """Perspective: an average person's height where they stand, in frame heights."""
    return float(np.interp(ground_y, (FARTHEST_Y, NEAREST_Y), (FARTHEST_HEIGHT, NEAREST_HEIGHT)))


def _paint(canvas: np.ndarray, strokes: list[Stroke]) -> None:
    scale = len(canvas)

    def pixel(point: Point) -> tuple[int, int]:
        return round(point[0] * scale), round(point[1] * scale)

    for start, end, width, colour in strokes:
        cv2.line(canvas, pixel(start), pixel(end), colour, max(1, round(width * scale)))


def _bounds(strokes: list[Stroke]) -> np.ndarray:
    ends = np.array([(stroke.start, stroke.end) for stroke in strokes])
    radii = np.array([stroke.width / 2 for stroke in strokes])[:, None, None]
    return np.concatenate([(ends - radii).min(axis=(0, 1)), (ends + radii).max(axis=(0, 1))])
