"""Finds the stored rows that speak for a moment."""

import math

import numpy as np

from gac.rows import Rows

TIE_S = 1e-6
"""Times this close are equal, so that rounding never decides between two rows."""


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


def in_view(tracks: Rows, time_s: np.ndarray, step_s: float) -> tuple[np.ndarray, np.ndarray]:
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
