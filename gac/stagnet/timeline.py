"""Puts a clip's stages, each stored at its own rate, on the network's steps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gac.classifier import Clip
from gac.rows import SCENE, Rows
from gac.stagnet.alignment import TIE_S, in_view, nearest_rows
from gac.stagnet.reduction import Reduction, Reductions
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.travel import travel


@dataclass(frozen=True, eq=False)
class Timeline:
    """All that the network reads of a clip, on T steps that lie inside it.

    An *input* is a stage's reduced features, or `context`: every stage's mean before the clip and
    after it. Features end in a flag: 1, or 0 where the track has no such row, and then the
    features are 0 too.

    Attributes:
        time_s: (T,) float64.
        size: The frame's (width, height).
        people: A row for each step and person in view, with `step`, `box`, `prominence` (height
            times confidence) and a column for each input. It may also have `travel`, the (n, K)
            `union_track_id` and (n, K, width) `union` of union boxes, and in training the targets.
        scene: By input, (T, width) float32.
    """

    time_s: np.ndarray
    size: tuple[int, int]
    people: Rows
    scene: dict[str, np.ndarray]

    @classmethod
    def of(cls, clip: Clip, reductions: Reductions, settings: StagNetSettings) -> Self:
        """Give each step the row of each stage and track that is nearest in time."""
        tracks = clip.rows["tracks"].between(clip.start_s, clip.end_s)
        steps = max(1, math.ceil((clip.end_s - clip.start_s - TIE_S) / settings.step_s))
        time_s = clip.start_s + settings.step_s * np.arange(steps)
        step, track_id = in_view(tracks, time_s, settings.step_s)
        if len(step) and not settings.stages:  # There is nothing to read until somebody shows.
            time_s, step = time_s[step[0] : step[-1] + 1], step - step[0]
        seen = tracks.take(nearest_rows(tracks, track_id, time_s[step]))
        box = seen["box"]
        prominence = (box[:, 3] - box[:, 1]) * seen["confidence"]
        people = Rows(time_s[step], track_id, {"step": step, "box": box, "prominence": prominence})

        people.columns.update(_inputs(clip, people, reductions.people, settings))
        if settings.geometry == "full" or settings.context_s:
            people.columns["travel"] = travel(clip.rows["tracks"], seen, step, settings)
        if settings.structure == "graph" and "appearance" in reductions.people:
            appearance = clip.rows["appearance"]
            if "union_track_id" in appearance.columns and appearance["union_track_id"].shape[1]:
                people.columns.update(_unions(appearance, people, reductions.people["appearance"]))
        frames = Rows(time_s, np.full(len(time_s), SCENE), {})
        return cls(time_s, clip.size, people, _inputs(clip, frames, reductions.scene, settings))

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def widths(self) -> dict[str, int]:
        """The width of each input, and of `travel` and `union` if it has them."""
        names = (*self.scene, "travel", "union")
        return {name: self.people[name].shape[-1] for name in names if name in self.people.columns}

    @property
    def nbytes(self) -> int:
        """The size of its arrays."""
        people = (self.people.time_s, self.people.track_id, *self.people.columns.values())
        return sum(values.nbytes for values in (self.time_s, *people, *self.scene.values()))


def _inputs(
    clip: Clip, wanted: Rows, reductions: dict[str, Reduction], settings: StagNetSettings
) -> dict[str, np.ndarray]:
    """By input, the (n, width) features of the n `wanted` tracks and moments."""
    inputs, context = {}, []
    for stage, reduction in reductions.items():
        rows = clip.rows[stage].take(np.isin(clip.rows[stage].track_id, wanted.track_id))
        features = _flagged(reduction(rows["features"]))
        inputs[stage] = _nearest(features, rows, wanted, missing=0)
        if settings.context_s:
            for side in (rows.time_s < clip.start_s, rows.time_s >= clip.end_s):
                own = (wanted.track_id[:, None] == rows.track_id[side]).astype(np.float32)
                context.append(own @ features[side] / own.sum(axis=1, keepdims=True).clip(min=1))
    return inputs | ({"context": np.hstack(context)} if context else {})


def _unions(appearance: Rows, wanted: Rows, reduction: Reduction) -> dict[str, np.ndarray]:
    """A union box is a crop like a person's, so it is reduced like one."""
    rows = appearance.people()
    count, neighbours, width = rows["union_features"].shape
    features = _flagged(reduction(rows["union_features"].reshape(-1, width)))
    features = features.reshape(count, neighbours, features.shape[1])
    return {
        "union": _nearest(features, rows, wanted, missing=0),
        "union_track_id": _nearest(rows["union_track_id"], rows, wanted, missing=SCENE),
    }


def _flagged(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features, np.ones(len(features))]).astype(np.float32)


def _nearest(values: np.ndarray, rows: Rows, wanted: Rows, missing: int) -> np.ndarray:
    """The `values` of the nearest of `rows`, for each of the `wanted` tracks and moments."""
    # A track without rows gets -1, which picks the table's extra row.
    table = np.concatenate([values, np.full((1, *values.shape[1:]), missing, values.dtype)])
    return table[nearest_rows(rows, wanted.track_id, wanted.time_s)]
