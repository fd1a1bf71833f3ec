"""Puts a clip's stages, each stored at its own rate, on the network's steps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gac.classifier import Clip
from gac.rows import SCENE, Rows
from gac.stagnet.reduction import Reduction, Reductions

TIE_S = 1e-6
"""Times this close are equal, so that rounding never decides between two rows."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """All that the network reads of a clip, of T steps.

    A stage's features are reduced, and end in a flag: 1, or 0 where the track has no row in that
    stage, and then the features are 0 too.

    Attributes:
        time_s: (T,) float64.
        size: The frame's (width, height).
        people: A row for each step and person in view, with `step`, `box`, `prominence` (height
            times confidence) and a column of features for each stage.
        scene: By stage, (T, width + 1) float32.
    """

    time_s: np.ndarray
    size: tuple[int, int]
    people: Rows
    scene: dict[str, np.ndarray]

    @classmethod
    def of(cls, clip: Clip, reductions: Reductions, step_s: float) -> Self:
        """Give each step the row of each stage and track that is nearest in time."""
        steps = max(1, math.ceil((clip.end_s - clip.start_s - TIE_S) / step_s))
        time_s = clip.start_s + step_s * np.arange(steps)
        tracks = clip.rows["tracks"]
        step, track_id = _in_view(tracks, time_s, step_s)
        seen = tracks.take(nearest_rows(tracks, track_id, time_s[step]))
        box = seen["box"]
        columns = {
            "step": step,
            "box": box,
            "prominence": (box[:, 3] - box[:, 1]) * seen["confidence"],
        }
        for stage, reduction in reductions.people.items():
            columns[stage] = _features(clip.rows[stage].people(), reduction, track_id, time_s[step])
        scene = {
            stage: _features(clip.rows[stage].scene(), reduction, np.full(steps, SCENE), time_s)
            for stage, reduction in reductions.scene.items()
        }
        return cls(time_s, clip.size, Rows(time_s[step], track_id, columns), scene)

    def __len__(self) -> int:
        return len(self.time_s)


def nearest_rows(rows: Rows, track_id: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """For (n,) tracks and times, the position of that track's nearest row, or -1 if it has none.

    Of two rows equally near, the earlier wins.
    """
    if not len(rows):
        return np.full(len(track_id), -1)
    # Complex numbers sort by real part, then imaginary: here by track, then time.
    keys = rows.track_id + 1j * rows.time_s
    order = np.argsort(keys)
    after = np.searchsorted(keys[order], track_id + 1j * time_s)
    around = order[np.clip([after - 1, after], 0, len(rows) - 1)]
    gap_s = np.where(rows.track_id[around] == track_id, abs(rows.time_s[around] - time_s), np.inf)
    nearest = np.where(gap_s[0] <= gap_s[1] + TIE_S, around[0], around[1])
    return np.where(np.isfinite(gap_s).any(axis=0), nearest, -1)


def _features(
    rows: Rows, reduction: Reduction, track_id: np.ndarray, time_s: np.ndarray
) -> np.ndarray:
    reduced = reduction(rows["features"])
    # A track without rows gets -1, which picks the table's extra row of zeros.
    table = np.zeros((len(rows) + 1, reduced.shape[1] + 1), np.float32)
    table[:-1, :-1] = reduced
    table[:-1, -1] = 1
    return table[nearest_rows(rows, track_id, time_s)]


def _in_view(tracks: Rows, time_s: np.ndarray, step_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The (step, track) pairs at which someone is in view, in order of step.

    A box counts for its nearest step and, where boxes are sparser than steps, for every step
    within half their interval. A longer gap in a track stays a gap.
    """
    reach_s = _interval_s(tracks) / 2 + TIE_S
    spread = math.ceil(reach_s / step_s)
    offset = np.arange(-spread, spread + 1)
    nearest = np.round((tracks.time_s - time_s[0] - TIE_S) / step_s).astype(np.int64)
    step = np.clip(nearest[:, None] + offset, 0, len(time_s) - 1)
    counts = (offset == 0) | (abs(time_s[step] - tracks.time_s[:, None]) <= reach_s)
    pairs = np.unique((step + 1j * tracks.track_id[:, None])[counts])
    return pairs.real.astype(np.int64), pairs.imag.astype(np.int32)


def _interval_s(tracks: Rows) -> float:
    """The usual time between a track's boxes, or 0 if none has two."""
    by_track = tracks.take(np.argsort(tracks.track_id, kind="stable"))
    gaps_s = np.diff(by_track.time_s)[np.diff(by_track.track_id) == 0]
    return float(np.median(gaps_s)) if len(gaps_s) else 0.0
