"""The plain classifier: logistic regression on features pooled over people and time."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from gac.classifier import NO_LESSONS, Clip, Lessons, Prediction
from gac.linear.boxes import box_features
from gac.linear.pooling import evidence, pool
from gac.linear.prominence import prominence
from gac.linear.regression import fit_blocks
from gac.linear.settings import LinearSettings
from gac.rows import SCENE, Rows

# A feature that hardly varied in training must not be blown up, nor one wild value decide a clip.
_SCALE_FLOOR = 0.1  # of the stage's mean standard deviation
_MAX_DEVIATIONS = 5.0


class LinearMethod:
    """A `Classifier`. It learns `bias`, and each stage's `centre`, `scale` and `weights`."""

    def __init__(self, settings: LinearSettings) -> None:
        self._settings = settings
        self._tensors: dict[str, np.ndarray] = {}

    def fit(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons = NO_LESSONS,
    ) -> None:
        """Learn from the labels alone, tuning and calibrating on folds that keep `groups` whole."""
        vectors = [self._pooled(clip, self._features(clip)) for clip in clips]
        stages = list(vectors[0])
        blocks = {}
        for stage in stages:
            pooled = np.stack([vector.pop(stage) for vector in vectors])
            known = np.ma.masked_invalid(pooled)
            deviation = known.std(axis=0).filled(0)
            self._learn(f"{stage}.centre", known.mean(axis=0).filled(0))
            self._learn(f"{stage}.scale", deviation + (_SCALE_FLOOR * deviation.mean() or 1.0))
            blocks[stage] = self._standardise(stage, pooled)
        weights, bias = fit_blocks(blocks, labels, groups, self._settings.inner_folds)
        self._learn("bias", bias)
        for stage in stages:
            self._learn(f"{stage}.weights", weights[stage])

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """Classify clips, and name the person and moment that speak most for each answer."""
        probabilities, tracks, times_s = zip(*map(self._classify, clips), strict=True)
        return Prediction(np.stack(probabilities), np.array(tracks, np.int32), np.array(times_s))

    def tensors(self) -> dict[str, np.ndarray]:
        """All that was learned."""
        return dict(self._tensors)

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Take the place of `fit`."""
        self._tensors = dict(tensors)

    def _features(self, clip: Clip) -> dict[str, Rows]:
        """Rows of `features`, by the stage that they come from."""
        if self._settings.pixels:
            return {stage: clip.rows[stage] for stage in self._settings.stages}
        return {"tracks": box_features(clip)}

    def _pooled(self, clip: Clip, features: Mapping[str, Rows]) -> dict[str, np.ndarray]:
        return {
            stage: pool(rows, prominence(clip, stage) if self._settings.pixels else None)
            for stage, rows in features.items()
        }

    def _learn(self, name: str, values: np.ndarray) -> None:
        self._tensors[name] = np.ascontiguousarray(values, np.float32)

    def _standardise(self, stage: str, pooled: np.ndarray) -> np.ndarray:
        """Deviations from the training mean. Absent people count as average ones."""
        deviations = (pooled - self._tensors[f"{stage}.centre"]) / self._tensors[f"{stage}.scale"]
        return np.nan_to_num(deviations).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    def _classify(self, clip: Clip) -> tuple[np.ndarray, int, float]:
        features = self._features(clip)
        logits = self._tensors["bias"] + sum(
            self._tensors[f"{stage}.weights"] @ self._standardise(stage, pooled)
            for stage, pooled in self._pooled(clip, features).items()
        )
        return softmax(logits), *self._key(clip, features, int(logits.argmax()))

    def _key(self, clip: Clip, features: Mapping[str, Rows], label: int) -> tuple[int, float]:
        """The track and moment with the most evidence for a class.

        With pixels, both are judged on motion, which has every person and the finest timing.
        """
        stage = "motion" if self._settings.pixels else "tracks"
        if not len(rows := features[stage]):
            return SCENE, clip.start_s
        scores = evidence(
            rows, self._tensors[f"{stage}.weights"][label] / self._tensors[f"{stage}.scale"]
        )
        is_person = rows.track_id != SCENE
        best = np.where(is_person, scores, -np.inf).argmax() if is_person.any() else scores.argmax()
        return int(rows.track_id[best]), max(float(rows.time_s[best]), clip.start_s)
