"""Plain features of tracked boxes, for datasets that have no pixels."""

import numpy as np

from gac.classifier import Clip
from gac.rows import Rows

_MIN_SIDE_PX = 1.0
# Places across the group, in standard deviations from its centre.
_ZONES = np.linspace(-1.5, 1.5, 5)
_ZONE_WIDTH = 0.5


def box_features(clip: Clip) -> Rows:
    """A row of `features`, float32, for each row of the clip's tracks.

    They are the person's place in the frame (2), offset from the group's centre (2) and its size
    (2), and distance to the nearest other (1); their manner: shape, height against the group's,
    velocity (2) and speed (2); and for each zone across the group, how far they are in it, alone
    and times their manner. Lengths are in body heights or shares of the frame.
    """
    tracks = clip.rows["tracks"]
    boxes = tracks["box"].astype(np.float64)
    sides = (boxes[:, 2:] - boxes[:, :2]).clip(min=_MIN_SIDE_PX)
    feet = boxes[:, 2:] - sides * [0.5, 0]
    _, first, counts = np.unique(tracks.time_s, return_index=True, return_counts=True)

    def group_mean(values: np.ndarray) -> np.ndarray:
        return np.repeat(np.add.reduceat(values, first) / counts[:, None], counts, axis=0)

    height = group_mean(sides[:, 1:])
    offset = (feet - group_mean(feet)) / height
    nearest = np.concatenate([[], *map(_nearest, np.split(offset, first)[1:])])
    velocity = _squashed(_velocities(tracks, feet) / sides[:, 1:])
    manner = np.c_[
        np.log(2 * sides[:, 0] / sides[:, 1]),
        np.log(sides[:, 1:] / height),
        velocity,
        abs(velocity),
    ]
    across = offset[:, :1] / (np.sqrt(group_mean(offset[:, :1] ** 2)) + 1e-6)
    zones = np.exp(-(((across - _ZONES) / _ZONE_WIDTH) ** 2) / 2)
    features = np.c_[
        feet / clip.size,
        _squashed(np.c_[offset, abs(offset), nearest]),
        manner,
        zones,
        *(zones * column[:, None] for column in manner.T),
    ]
    return Rows(tracks.time_s, tracks.track_id, {"features": features.astype(np.float32)})


def _squashed(lengths: np.ndarray) -> np.ndarray:
    """Signed log(1 + length), so that one far or fast box does not dominate."""
    return np.sign(lengths) * np.log1p(abs(lengths))


def _nearest(points: np.ndarray) -> np.ndarray:
    """The distance from each of (n, 2) points to the nearest other; 0 for one alone."""
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    return np.sort(distances)[:, min(1, len(points) - 1)]


def _velocities(tracks: Rows, points: np.ndarray) -> np.ndarray:
    """(n, 2) per second, since the track's row before; 0 at its first."""
    order = np.argsort(tracks.track_id, kind="stable")
    before, after = order[:-1], order[1:]
    elapsed_s = tracks.time_s[after] - tracks.time_s[before]
    follows = (tracks.track_id[after] == tracks.track_id[before]) & (elapsed_s > 0)
    velocities = np.zeros_like(points)
    velocities[after[follows]] = (points[after] - points[before])[follows] / elapsed_s[
        follows, None
    ]
    return velocities
