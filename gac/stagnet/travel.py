"""How people move over spans longer than a step, which may reach beyond the clip."""

import numpy as np

from gac.rows import Rows
from gac.stagnet.alignment import nearest_rows
from gac.stagnet.geometry import MIN_SIDE_PX
from gac.stagnet.settings import StagNetSettings

SPANS = np.array([[-1, 1], [-1, 0], [0, 1], [-1 / 4, 1 / 4]])
"""Around a moment, as shares of the reach: `context_s`, and at least a step."""

SLOW_HEIGHTS_PER_S = 0.1
"""Speeds are read through asinh(speed / this): linear for a shuffle, logarithmic for a walk."""

SLOW_GROWTH_PER_S = 0.03


def travel(tracks: Rows, seen: Rows, step: np.ndarray, settings: StagNetSettings) -> np.ndarray:
    """(n, 8 * len(SPANS)) float32, for n rows of `tracks` and the (n,) steps that they stand for.

    Each span is cut to the part in which the person is tracked. It gives their velocity (x, y)
    and speed; the same against the step's crowd, which a moving camera does not change; the
    growth of their box, which shows a move in depth; and the share of the span that was tracked.
    """
    spans_s = SPANS * max(settings.context_s, settings.step_s)
    ends_s = seen.time_s[:, None, None] + spans_s
    ends = nearest_rows(tracks, seen.track_id.repeat(spans_s.size), ends_s.ravel())
    boxes = tracks["box"][ends].reshape(*ends_s.shape, 4).astype(np.float64)
    elapsed_s = np.diff(tracks.time_s[ends].reshape(ends_s.shape))
    tracked = elapsed_s > 0
    rate_hz = tracked / np.where(tracked, elapsed_s, 1)

    first, last = np.moveaxis((boxes[..., :2] + boxes[..., 2:]) / 2, 2, 0)
    velocity_px = (last - first) * rate_hz
    height_px = (boxes[..., 3] - boxes[..., 1]).clip(min=MIN_SIDE_PX)
    against_crowd_px = velocity_px - _by_step(velocity_px, step) / _by_step(tracked, step).clip(1)
    rates = []
    for pixels in (velocity_px, against_crowd_px * tracked):
        velocity = pixels / height_px.mean(axis=-1, keepdims=True) / SLOW_HEIGHTS_PER_S
        rates += [velocity, np.linalg.norm(velocity, axis=-1, keepdims=True)]
    rates.append(np.diff(np.log(height_px)) * rate_hz / SLOW_GROWTH_PER_S)
    share = (elapsed_s / np.diff(spans_s)).clip(max=1)
    features = np.concatenate([np.arcsinh(np.concatenate(rates, -1)), share], -1)
    return features.reshape(len(seen), len(SPANS) * features.shape[-1]).astype(np.float32)


def _by_step(values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """For each row of `values`, the sum of the rows at its step."""
    sums = np.zeros((step.max(initial=0) + 1, *values.shape[1:]))
    np.add.at(sums, step, values)
    return sums[step]
