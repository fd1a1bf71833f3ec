"""What a method is: its input, its output and the calls between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gac.rows import Rows


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of one video, as stored rows: a training sample or a window to score.

    Attributes:
        start_s, end_s: From the video's start.
        size: The frame's displayed (width, height). It scales boxes, and is never a feature.
        rows: By stage: `tracks`, which may be empty, and the feature stages that the method
            declares, each with at least one `SCENE` row. A feature stage's first rows may date
            from just before `start_s` (see `Rows.covering`).
    """

    start_s: float
    end_s: float
    size: tuple[int, int]
    rows: Mapping[str, Rows]


@dataclass(frozen=True, eq=False)
class Prediction:
    """A method's answer for n clips.

    Attributes:
        probabilities: (n, classes) float32; rows add up to 1.
        key_track: (n,) int32: the person who mattered most, or `SCENE` if there is none.
        key_time_s: (n,) float64: the moment that mattered most, inside the clip.
    """

    probabilities: np.ndarray
    key_track: np.ndarray
    key_time_s: np.ndarray


class Classifier(Protocol):
    """A trainable method, built as `Classifier(settings)`.

    Its settings class lists the feature stages that it reads as `stages`. Indexing `clips` may
    read from disk, so a method keeps what it derives from a clip and lets the clip go.
    """

    def fit(self, clips: Sequence[Clip], labels: np.ndarray, groups: np.ndarray) -> None:
        """Learn from (n,) int labels, where each of two or more classes from 0 up occurs.

        Clips that share one of the (n,) int `groups` stay on one side of any inner validation.
        """

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """Classify one or more clips, each independently of the others."""

    def tensors(self) -> dict[str, np.ndarray]:
        """All that was learned, as numeric arrays for safetensors."""

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Take the place of `fit`, given what `tensors` returned under the same settings."""
