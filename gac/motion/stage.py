"""The motion stage: how each person and the whole frame move."""

from collections import defaultdict

import cv2
import numpy as np

from gac.extractor import SegmentGrid
from gac.motion.descriptor import WIDTH, describe, tally
from gac.motion.settings import MotionSettings
from gac.motion.shot import Shot
from gac.rows import SCENE, Rows
from gac.video.frame import Frame

# Punches and kicks leave a tracked box, so it grows by these shares of the body's height.
_REACH = np.array([-0.15, -0.05, 0.15, 0.05], np.float32)
_MAX_ASPECT = 4


class MotionExtractor:
    """Describes each step, dated at its start, in one column: `features`, (n, WIDTH) float16.

    Every tick is tallied on the latest field, and a row is the mean over a step's ticks. It takes
    three pictures to see acceleration, so a shot's first ticks wait for its third.
    """

    def __init__(self, settings: MotionSettings, grid: SegmentGrid) -> None:
        self._side_px = settings.flow_side_px
        self._grid = grid
        self._stride = grid.ticks(settings.interval_s)
        self._shot: Shot | None = None
        self._waiting: list[tuple[int, np.ndarray, np.ndarray]] = []  # step, track ids, boxes
        self._tallies: defaultdict[tuple[int, int], list[np.ndarray]] = defaultdict(list)

    def push(self, frame: Frame, people: Rows) -> None:
        """Take the next frame and its rows of `tracks`."""
        gray, boxes = self._shrink(frame, people)
        if self._shot is None or not self._shot.extend(frame, gray, boxes):
            self._tally_waiting()
            self._shot = Shot(frame, gray)
        self._waiting.append((frame.tick // self._stride, people.track_id, boxes))
        if self._shot.has_acceleration:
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

    def _shrink(self, frame: Frame, people: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The grey picture at the flow's resolution, and the boxes in its pixels."""
        size = np.array(frame.gray.shape[::-1])
        small = np.rint(self._side_px * np.minimum(size / size.min(), _MAX_ASPECT)).astype(int)
        gray = frame.gray
        while min(gray.shape) >= 2 * self._side_px:  # OpenCV halves far faster than it rescales.
            gray = cv2.resize(gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        gray = cv2.resize(gray, small.tolist(), interpolation=cv2.INTER_AREA)
        return gray, frame.to_image(people["box"]) * np.tile(small / size, 2)

    def _tally_waiting(self) -> None:
        if self._shot is None:
            return
        field = self._shot.field
        whole = np.array([0, 0, *field.moving.shape[::-1]])
        for step, track_ids, boxes in self._waiting:
            self._tallies[step, SCENE].append(tally(field, whole, self._side_px))
            for track_id, box in zip(track_ids.tolist(), boxes, strict=True):
                # The longer side is the body's height, also for someone who has fallen.
                height_px = max(*(box[2:] - box[:2]).tolist(), 1.0)
                reach = box + _REACH * height_px
                self._tallies[step, track_id].append(tally(field, reach, height_px))
        self._waiting.clear()
