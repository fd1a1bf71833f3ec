"""Deciding who is who from one key frame to the next."""

import numpy as np

from gac.people.assignment import cheapest_pairs
from gac.people.boxes import distance, sizes
from gac.people.colour import colour_distance
from gac.people.intervals import Interval
from gac.people.paths import Path, dead_reckoning
from gac.people.track import Track

# A cost of 1 is this much difference.
_POSITION_SPREAD = 0.15  # Of a person's height.
_POSITION_SPREAD_PER_ROOT_S = 0.25
_LOG_HEIGHT_SPREAD = 0.6
_COLOUR_SPREAD = 0.3

_DOUBT_COST = 0.7
_MAX_COST = 2.6


def associate(
    interval: Interval,
    tracks: dict[Track, Path],
    sightings: dict[Track, Path],
    min_confidence: float,
) -> dict[Track, Track]:
    """The sighting in the last frame of each track that has one, by position, height and colour.

    Position has three witnesses: the track's path forward, the sighting's path backward, and the
    track's old velocity. Optical flow is fooled when someone passes in front, and velocity when
    the person turns, so the witness that agrees best counts for most.
    """
    if not tracks or not sightings:
        return {}
    earlier, later = list(tracks), list(sightings)
    ends = np.array([path.boxes[[0, -1, 0]] for path in sightings.values()])
    looks = np.array([sighting.look for sighting in later])
    doubtful = np.array([sighting.confidence < min_confidence for sighting in later])
    cost = np.empty((len(earlier), len(later)))
    for row, (track, forward) in enumerate(tracks.items()):
        steady = dead_reckoning(interval, track.box, track.velocity)
        expected = np.array([forward.boxes[-1], forward.boxes[0], steady.boxes[-1]])
        height, heights = sizes(expected[0])[1], sizes(ends[:, 0])[:, 1]
        misses = distance(expected, ends) / np.maximum(height, heights)[:, None]
        unseen_s = interval.frames[-1].time_s - track.detected_s
        spread = _POSITION_SPREAD + _POSITION_SPREAD_PER_ROOT_S * np.sqrt(unseen_s)
        cost[row] = (
            (misses.min(axis=1) + misses.mean(axis=1)) / 2 / spread
            + np.abs(np.log(height / heights)) / _LOG_HEIGHT_SPREAD
            + colour_distance(track.look, looks) / _COLOUR_SPREAD
            + _DOUBT_COST * doubtful
        )
    return {earlier[row]: later[column] for row, column in cheapest_pairs(cost, _MAX_COST)}
