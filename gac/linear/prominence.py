"""How much of a clip's unsteady motion each person makes, so that bystanders count for little."""

import numpy as np

from gac.classifier import Clip
from gac.motion.descriptor import agitation
from gac.rows import Rows

# Other stages have fewer rows than motion, so each of theirs takes in the motion around it.
_AROUND_S = np.linspace(-0.4, 0.4, 5)[:, None]
# Far longer than any video: tracks laid end to end this far apart do not blend.
_TRACK_SPACING_S = 1e9


def prominence(clip: Clip, stage: str) -> np.ndarray:
    """(n,) weights >= 0 of a stage's rows of people: their agitation times their box's area.

    Without the area, the small box of someone who is half out of view would weigh the most, since
    motion is measured in the box's own length.
    """
    tracks, motion = clip.rows["tracks"], clip.rows["motion"].people()
    areas = (tracks["box"][:, 2:] - tracks["box"][:, :2]).clip(min=0).prod(axis=1)
    weights = agitation(motion["features"]) * _look_up(tracks, areas, _places_s(motion))
    if stage == "motion":
        return weights
    return _look_up(motion, weights, _places_s(clip.rows[stage].people()) + _AROUND_S).mean(axis=0)


def _places_s(rows: Rows) -> np.ndarray:
    """(n,) where the rows lie on one axis that has each track's time in turn."""
    return rows.track_id * _TRACK_SPACING_S + rows.time_s


def _look_up(rows: Rows, values: np.ndarray, places_s: np.ndarray) -> np.ndarray:
    """The rows' (n,) values, interpolated along each track and held beyond its ends."""
    if not len(rows):
        return np.zeros_like(places_s)
    known_s = _places_s(rows)
    order = known_s.argsort()
    return np.interp(places_s, known_s[order], values[order])
