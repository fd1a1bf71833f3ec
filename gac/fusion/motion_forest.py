"""The member that reads motion alone, and can learn thresholds and their conjunctions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from gac.classifier import NO_LESSONS, Clip, Lessons, Prediction
from gac.fusion.forest import Forest
from gac.linear.pooling import pool
from gac.linear.prominence import prominence
from gac.rows import SCENE


class MotionForest:
    """A `Classifier` of pooled motion. It names no key person or moment."""

    stages = ("motion",)
    _forest: Forest

    def __init__(self, trees: int, seed: int) -> None:
        self._trees, self._seed = trees, seed

    def fit(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons = NO_LESSONS,
    ) -> None:
        """Grow the trees. Nothing is tuned, so `groups` play no part."""
        samples = np.stack([_pooled(clip) for clip in clips])
        self._forest = Forest.fit(samples, labels, self._trees, self._seed)

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """The trees' mean vote."""
        answers = [(self._forest.votes(_pooled(clip)), clip.start_s) for clip in clips]
        votes, starts_s = zip(*answers, strict=True)
        return Prediction(np.stack(votes), np.full(len(clips), SCENE, np.int32), np.array(starts_s))

    def tensors(self) -> dict[str, np.ndarray]:
        """The trees."""
        return asdict(self._forest)

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Take the place of `fit`."""
        self._forest = Forest(**tensors)


def _pooled(clip: Clip) -> np.ndarray:
    """Absent people count as still ones."""
    return np.nan_to_num(pool(clip.rows["motion"], prominence(clip, "motion")))
