"""The plain classifier: logistic regression on features pooled over people and time."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from gac.classifier import Clip, Prediction
from gac.linear.pooling import evidence, pool
from gac.linear.regression import fit_blocks
from gac.linear.settings import LinearSettings
from gac.rows import SCENE

# A feature that hardly varied in training must not be blown up, nor one wild value decide a clip.
_SCALE_FLOOR = 0.1  # of the stage's mean standard deviation
_MAX_DEVIATIONS = 5.0


class LinearMethod:
    """A `Classifier`. It learns `bias`, and each stage's `centre`, `scale` and `weights`."""

    def __init__(self, settings: LinearSettings) -> None:
        self._settings = settings
        self._tensors: dict[str, np.ndarray] = {}

    def fit(self, clips: Sequence[Clip], labels: np.ndarray, groups: np.ndarray) -> None:
        """Learn from labelled clips, tuning on folds that keep `groups` whole."""
        stages = self._settings.stages
        vectors = [{stage: pool(clip.rows[stage]) for stage in stages} for clip in clips]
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

    def _learn(self, name: str, values: np.ndarray) -> None:
        self._tensors[name] = np.ascontiguousarray(values, np.float32)

    def _standardise(self, stage: str, pooled: np.ndarray) -> np.ndarray:
        """Deviations from the training mean. Absent people count as average ones."""
        deviations = (pooled - self._tensors[f"{stage}.centre"]) / self._tensors[f"{stage}.scale"]
        return np.nan_to_num(deviations).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    def _classify(self, clip: Clip) -> tuple[np.ndarray, int, float]:
        logits = self._tensors["bias"] + sum(
            self._tensors[f"{stage}.weights"] @ self._standardise(stage, pool(clip.rows[stage]))
            for stage in self._settings.stages
        )
        return softmax(logits), *self._key(clip, int(logits.argmax()))

    def _key(self, clip: Clip, label: int) -> tuple[int, float]:
        """The track and moment with the most evidence for a class.

        Both are judged on motion, the stage that has every person and the finest timing.
        """
        rows = clip.rows["motion"]
        scores = evidence(
            rows, self._tensors["motion.weights"][label] / self._tensors["motion.scale"]
        )
        is_person = rows.track_id != SCENE
        best = np.where(is_person, scores, -np.inf).argmax() if is_person.any() else scores.argmax()
        return int(rows.track_id[best]), max(float(rows.time_s[best]), clip.start_s)
