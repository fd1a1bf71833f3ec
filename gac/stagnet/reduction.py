"""Standardises and shortens stored features, by statistics of the training clips alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gac.classifier import Clip
from gac.errors import GacError

SAMPLE_ROWS = 4096
"""The most rows that a reduction is fitted on, whatever the dataset's size."""

MAX_DEVIATIONS = 5.0
"""Flow has heavy tails, and one wild value would saturate every LSTM gate."""

MIN_SPREAD = 1e-6


@dataclass(frozen=True, eq=False)
class Reduction:
    """The map x -> clip((x - mean) * scale) @ axes.

    Attributes:
        mean, scale: (d,) float32. A column that never varied has scale 0.
        axes: (d, k) float32.
    """

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, components: int) -> Self:
        """Fit to (n, d) rows, n >= 0, keeping k = min(d, `components`) columns.

        Principal components are scaled together, to a mean variance of 1. Whitening each would
        make the weakest, which are mostly noise, as loud as the strongest.
        """
        count, width = features.shape
        rows = features.astype(np.float64) if count else np.zeros((1, width))
        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        scale = (spread > MIN_SPREAD) / np.maximum(spread, MIN_SPREAD)
        axes = np.eye(width, min(width, components), dtype=np.float32)
        if width > components and scale.any():
            standard = _standardise(rows, mean, scale)
            _, strengths, found = randomized_svd(standard, min(components, count), random_state=0)
            axes[:] = 0
            axes[:, : len(found)] = found.T / np.sqrt(np.mean(strengths**2) / count)
        return cls(mean.astype(np.float32), scale.astype(np.float32), axes)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Reduce (n, d) rows to (n, k) float32."""
        if features.shape[1] != len(self.mean):
            raise GacError(
                f"features are {features.shape[1]} wide; this model reads {len(self.mean)}"
            )
        return _standardise(features, self.mean, self.scale) @ self.axes


@dataclass(frozen=True, eq=False)
class Reductions:
    """A reduction by stage for people, and another for the scene, whose statistics differ."""

    people: dict[str, Reduction]
    scene: dict[str, Reduction]

    @classmethod
    def fit(
        cls, clips: Sequence[Clip], components: Mapping[str, int], rng: np.random.Generator
    ) -> Self:
        """Fit the stages named in `components`. Long and crowded clips count as any other."""
        if not components:
            return cls({}, {})
        chosen = np.sort(rng.permutation(len(clips))[:SAMPLE_ROWS])
        quota = SAMPLE_ROWS // len(chosen)
        people: dict[str, list[np.ndarray]] = defaultdict(list)
        scene: dict[str, list[np.ndarray]] = defaultdict(list)
        for index in chosen.tolist():
            rows = clips[index].rows
            for stage in components:
                for sample, part in ((people, rows[stage].people()), (scene, rows[stage].scene())):
                    sample[stage].append(part["features"][rng.permutation(len(part))[:quota]])

        def by_stage(sample: Mapping[str, list[np.ndarray]]) -> dict[str, Reduction]:
            return {
                stage: Reduction.fit(np.concatenate(parts), components[stage])
                for stage, parts in sample.items()
            }

        return cls(by_stage(people), by_stage(scene))

    @classmethod
    def restore(cls, tensors: Mapping[str, np.ndarray], stages: Sequence[str]) -> Self:
        """The inverse of `tensors`."""

        def read(prefix: str) -> Reduction:
            return Reduction(*(tensors[f"{prefix}.{name}"] for name in ("mean", "scale", "axes")))

        return cls(
            {stage: read(f"people.{stage}") for stage in stages},
            {stage: read(f"scene.{stage}") for stage in stages},
        )

    def tensors(self) -> dict[str, np.ndarray]:
        """The statistics, under names such as `people.motion.mean`."""
        return {
            f"{subject}.{stage}.{name}": values
            for subject, by_stage in vars(self).items()
            for stage, reduction in by_stage.items()
            for name, values in vars(reduction).items()
        }


def _standardise(features: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.clip((features - mean) * scale, -MAX_DEVIATIONS, MAX_DEVIATIONS).astype(np.float32)
