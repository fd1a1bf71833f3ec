"""The motion stage: how each person and the whole frame move."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from gac.extractor import SegmentGrid
from gac.motion.descriptor import WIDTH, describe, tally
from gac.motion.flow import Field, FlowMeter
from gac.motion.settings import MotionSettings
from gac.rows import SCENE, Rows
from gac.video.frame import Frame

# Pictures further apart than this have too little in common for flow. One a second still passes.
_MAX_ELAPSED_S = 1.25
# Punches and kicks leave a tracked box, so it grows by these shares of the body's height.
_REACH = np.array([-0.15, -0.05, 0.15, 0.05], np.float32)
_MAX_ASPECT = 4


@dataclass(frozen=True, eq=False)
class _View:
    """A tick at the flow's resolution: its grey picture, and its people's boxes in those pixels."""

    tick: int
    captured_s: float
    gray: np.ndarray
    track_id: np.ndarray
    boxes: np.ndarray


class MotionExtractor:
    """Describes each step, dated at its start, in one column: `features`, (n, WIDTH) float16.

    Every tick is tallied on the latest field, and a row is the mean over a step's ticks. A *shot*
    is a run of pictures with no gap or cut. Acceleration takes three of them, so a shot's first
    ticks wait for its third picture rather than pass for steady.
    """

    def __init__(self, settings: MotionSettings, grid: SegmentGrid) -> None:
        self._side_px = settings.flow_side_px
        self._grid = grid
        self._stride = grid.ticks(settings.interval_s)
        self._meter = FlowMeter()
        self._last: _View | None = None
        self._field: Field | None = None
        self._accelerated = False
        self._waiting: list[_View] = []
        self._tallies: defaultdict[tuple[int, int], list[np.ndarray]] = defaultdict(list)

    def push(self, frame: Frame, people: Rows) -> None:
        """Take the next frame and its rows of `tracks`."""
        view = self._shrink(frame, people)
        if self._last is None or not self._follow(self._last, view):
            self._tally_waiting()
            self._field, self._accelerated = None, False
        self._last = view
        self._waiting.append(view)
        if self._accelerated:
            self._tally_waiting()

    def finish(self) -> Rows:
        """Give all rows."""
        self._tally_waiting()
        keys = sorted(self._tallies)
        step, track_id = np.array(keys, np.int64).reshape(-1, 2).T
        means = np.array([np.mean(self._tallies[key], axis=0) for key in keys]).reshape(-1, WIDTH)
        # A step that began in the segment before is dated at this one's start.
        time_s = np.maximum(step * self._stride / self._grid.rate_hz, self._grid.window_edges_s[0])
        return Rows(time_s, track_id.astype(np.int32), {"features": describe(means)})

    def _shrink(self, frame: Frame, people: Rows) -> _View:
        size = np.array(frame.gray.shape[::-1])
        small = np.rint(self._side_px * np.minimum(size / size.min(), _MAX_ASPECT)).astype(int)
        gray = cv2.resize(frame.gray, small.tolist(), interpolation=cv2.INTER_AREA)
        boxes = frame.to_image(people["box"]) * np.tile(small / size, 2)
        return _View(frame.tick, frame.captured_s, gray, people.track_id, boxes)

    def _follow(self, last: _View, view: _View) -> bool:
        """Bring the field up to a view, and say whether the shot goes on."""
        age_s = view.tick / self._grid.rate_hz - last.captured_s
        if (
            view.tick != last.tick + 1
            or view.gray.shape != last.gray.shape
            or age_s > _MAX_ELAPSED_S
        ):
            return False
        if view.captured_s <= last.captured_s:
            return True
        elapsed_s = view.captured_s - last.captured_s
        field = self._meter.measure(last.gray, view.gray, elapsed_s, view.boxes, self._field)
        if field is None:
            return False
        self._field, self._accelerated = field, self._field is not None
        return True

    def _tally_waiting(self) -> None:
        for view in self._waiting:
            field = self._field or Field.still(view.gray.shape)
            step = view.tick // self._stride
            whole = np.array([0, 0, *view.gray.shape[::-1]])
            self._tallies[step, SCENE].append(tally(field, whole, self._side_px))
            for track_id, box in zip(view.track_id.tolist(), view.boxes, strict=True):
                # The longer side is the body's height, also for someone who has fallen.
                height_px = max(*(box[2:] - box[:2]).tolist(), 1.0)
                reach = box + _REACH * height_px
                self._tallies[step, track_id].append(tally(field, reach, height_px))
        self._waiting.clear()
