"""Boxes between the ticks at which they were tracked."""

import numpy as np

from gac.rows import Rows

_SLACK_S = 1e-6  # Times that should be equal are reached by different arithmetic.
_MAX_BRIDGE_TICKS = 2.5  # One missing tick is bridged.


def boxes_at(tracks: Rows, times_s: np.ndarray, rate_hz: int) -> Rows:
    """Resample tracks at (m,) rising times, such as those of a file's own frames.

    Every column is linear between a track's consecutive rows. Before an absence, and at the
    track's end, its last row is held for less than one tick.

    Returns:
        Rows in order of time, then track, whose `time_s` are exactly values of `times_s`.
    """
    tracks = tracks.take(np.lexsort((tracks.time_s, tracks.track_id)))
    row = np.arange(len(tracks))
    following = np.minimum(row + 1, len(tracks) - 1)
    step_s = tracks.time_s[following] - tracks.time_s
    bridged = (
        (tracks.track_id[following] == tracks.track_id)
        & (step_s > 0)
        & (step_s * rate_hz < _MAX_BRIDGE_TICKS)
    )
    following = np.where(bridged, following, row)
    until_s = np.where(bridged, tracks.time_s[following], tracks.time_s + 1 / rate_hz)

    # Each row speaks for the run of times in [time_s, until_s).
    first = np.searchsorted(times_s, tracks.time_s - _SLACK_S)
    count = np.searchsorted(times_s, until_s - _SLACK_S) - first
    source = np.repeat(row, count)
    moment = np.arange(len(source)) + np.repeat(first - (np.cumsum(count) - count), count)
    order = np.argsort(moment, kind="stable")
    source, time_s = source[order], times_s[moment[order]].astype(np.float64)

    progress = np.maximum(time_s - tracks.time_s[source], 0) / (until_s - tracks.time_s)[source]
    columns = {}
    for name, values in tracks.columns.items():
        start, change = values[source], values[following[source]] - values[source]
        columns[name] = (start + (change.T * progress).T).astype(values.dtype)
    return Rows(time_s, tracks.track_id[source], columns)
