"""Imported boxes, as the rows that the tracker would have given."""

import math

import numpy as np

from gac.rows import Rows

MAX_BRIDGE_S = 1.05  # Boxes drawn once a second are joined, also at 29.97 frames/s.


def on_grid(boxes: Rows, rate_hz: int, duration_s: float) -> Rows:
    """Resample annotated boxes at the ticks k / `rate_hz` below `duration_s`.

    A run is a track's rows with no gap over MAX_BRIDGE_S. It reaches from the tick nearest to its
    first row to the tick nearest to its last, so even one row keeps a tick. Every column is linear
    between its rows, and held beyond them.

    Returns:
        Rows in order of time, then track, with the same ids and columns.
    """
    last_tick = math.ceil(duration_s * rate_hz)
    while last_tick / rate_hz >= duration_s:  # The product may have been rounded either way.
        last_tick -= 1
    if not len(boxes) or last_tick < 0:
        return boxes.take(slice(0))

    boxes = boxes.take(np.lexsort((boxes.time_s, boxes.track_id)))
    breaks = (np.diff(boxes.track_id) != 0) | (np.diff(boxes.time_s) > MAX_BRIDGE_S)
    first, last = np.flatnonzero(np.append(True, breaks)), np.flatnonzero(np.append(breaks, True))
    nearest = np.clip(np.rint(boxes.time_s * rate_hz), 0, last_tick).astype(np.int64)
    count = nearest[last] - nearest[first] + 1
    run = np.repeat(np.arange(len(first)), count)
    tick = np.arange(len(run)) + (nearest[first] - (np.cumsum(count) - count))[run]

    # This sorts, and drops a repeat where the video's end puts two runs of a track on one tick.
    track_id = boxes.track_id[first][run]
    _, kept = np.unique(tick * (int(track_id.max()) + 1) + track_id, return_index=True)
    run, time_s, track_id = run[kept], tick[kept] / rate_hz, track_id[kept]

    # With the runs laid end to end on one axis, a single search serves them all.
    stride_s = np.ptp(boxes.time_s) + 1
    axis_s = boxes.time_s + stride_s * np.append(0, np.cumsum(breaks))
    held_s = np.clip(time_s, boxes.time_s[first][run], boxes.time_s[last][run])
    position = np.interp(held_s + stride_s * run, axis_s, np.arange(len(boxes)))
    before, after = np.floor(position).astype(np.int64), np.ceil(position).astype(np.int64)
    columns = {}
    for name, values in boxes.columns.items():
        change = (values[after] - values[before]).T * (position - before)
        columns[name] = (values[before] + change.T).astype(values.dtype)
    return Rows(time_s, track_id, columns)
