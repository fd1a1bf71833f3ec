"""The pictures that the backbone is shown, which are the same in extraction and in tuning."""

import numpy as np

from gac.appearance.settings import AppearanceSettings
from gac.video.frame import Frame, crop_boxes


class Cutter:
    """Cuts (height, width, 3) uint8 pictures out of frames, by (4,) boxes in displayed pixels.

    A network's `fixed_size` overrules the sizes in the settings.
    """

    def __init__(self, settings: AppearanceSettings, fixed_size: tuple[int, int] | None) -> None:
        self._scene_size = fixed_size or (settings.scene_side_px, settings.scene_side_px)
        self._person_size = fixed_size or (settings.crop_height_px, settings.crop_width_px)
        self._union_size = fixed_size or (settings.crop_height_px, 2 * settings.crop_width_px)

    def scene(self, frame: Frame) -> np.ndarray:
        """The whole frame."""
        height, width = frame.image.shape[:2]
        return crop_boxes(frame.image, np.array([[0, 0, width, height]]), self._scene_size)[0]

    def person(self, frame: Frame, box: np.ndarray) -> np.ndarray:
        """One person."""
        return _cut(frame, box, self._person_size)

    def union(self, frame: Frame, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The least box that holds two people, with room for them to stand side by side."""
        box = np.append(np.minimum(first, second)[:2], np.maximum(first, second)[2:])
        return _cut(frame, box, self._union_size)


def _cut(frame: Frame, box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return crop_boxes(frame.image, frame.to_image(box[None]), size)[0]
