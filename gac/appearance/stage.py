"""The appearance stage: what each person and the whole frame look like."""

from pathlib import Path

import numpy as np

from gac.appearance.backbone import Backbone, load_backbone
from gac.appearance.settings import AppearanceSettings
from gac.extractor import SegmentGrid
from gac.rows import SCENE, Rows
from gac.video.frame import Frame, crop_boxes

# A CPU is quickest while a batch's activations stay in its cache; a GPU needs more to be kept busy.
_BATCH_PIXELS = {"cpu": 2**18, "cuda": 2**22}


class AppearanceExtractor:
    """Describes the first frame of each step, in one column: `features`, (n, width) float16.

    A row bears its frame's time, so it meets that frame's rows of `tracks` exactly.
    """

    def __init__(self, settings: AppearanceSettings, grid: SegmentGrid, weights: Path) -> None:
        backbone = load_backbone(weights)
        self._width = backbone.width
        self._stride = grid.ticks(settings.interval_s)
        self._scenes = _Batcher(backbone, (settings.scene_side_px, settings.scene_side_px))
        self._people = _Batcher(backbone, (settings.crop_height_px, settings.crop_width_px))
        self._step: int | None = None
        self._moments = [Rows.at(0.0, np.empty(0))]

    def push(self, frame: Frame, people: Rows) -> None:
        """Take the next frame and its rows of `tracks`."""
        step = frame.tick // self._stride
        if step == self._step:
            return
        self._step = step
        height, width = frame.image.shape[:2]
        self._scenes.add(frame.image, np.array([[0, 0, width, height]]))
        self._people.add(frame.image, frame.to_image(people["box"]))
        self._moments.append(Rows.at(frame.time_s, np.append(SCENE, people.track_id)))

    def finish(self) -> Rows:
        """Give all rows."""
        rows = Rows.concat(self._moments)
        features = np.empty((len(rows), self._width), np.float16)
        features[rows.track_id == SCENE] = self._scenes.finish()
        features[rows.track_id != SCENE] = self._people.finish()
        return Rows(rows.time_s, rows.track_id, {"features": features})


class _Batcher:
    """Gathers crops of one size across frames, and holds at most one batch of them."""

    def __init__(self, backbone: Backbone, size: tuple[int, int]) -> None:
        self._backbone = backbone
        self._size = backbone.fixed_size or size
        batch_pixels = _BATCH_PIXELS[backbone.device.type]
        self._batch_length = max(1, batch_pixels // (self._size[0] * self._size[1]))
        self._crops: list[np.ndarray] = []
        self._features = [np.empty((0, backbone.width), np.float16)]

    def add(self, image: np.ndarray, boxes: np.ndarray) -> None:
        for box in boxes:
            self._crops.append(crop_boxes(image, box[None], self._size))
            if len(self._crops) == self._batch_length:
                self._run()

    def finish(self) -> np.ndarray:
        if self._crops:
            self._run()
        return np.concatenate(self._features)

    def _run(self) -> None:
        self._features.append(self._backbone(np.concatenate(self._crops)))
        self._crops.clear()
