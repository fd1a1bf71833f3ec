"""Joining the tracks of consecutive segments, from the moments that both of them tracked."""

from collections.abc import Sequence

import numpy as np

from gac.people.assignment import cheapest_pairs
from gac.people.boxes import iou
from gac.rows import Rows

_MIN_MEAN_IOU = 0.3


def link_segments(segments: Sequence[Rows]) -> list[np.ndarray]:
    """Give the tracks of a video's segments, each running a little into the next, common ids.

    Returns:
        For each segment an int32 array for `Rows.renumbered`, from local id to video-wide id.
        People who are new in a segment take the next free ids, in the order of their local ones.
    """
    mappings: list[np.ndarray] = []
    next_id = 0
    for index, segment in enumerate(segments):
        mapping = np.full(_track_count(segment), -1, np.int32)
        if index:
            cost = 1 - _agreement(segments[index - 1], segment)
            for earlier, later in cheapest_pairs(cost, 1 - _MIN_MEAN_IOU):
                mapping[later] = mappings[-1][earlier]
        new = np.flatnonzero(mapping < 0)
        mapping[new] = next_id + np.arange(len(new))
        next_id += len(new)
        mappings.append(mapping)
    return mappings


def _track_count(tracks: Rows) -> int:
    return int(tracks.track_id.max(initial=-1)) + 1


def _agreement(earlier: Rows, later: Rows) -> np.ndarray:
    """(earlier tracks, later tracks) summed IoU, over the geometric mean of their lengths.

    Only the moments that both segments hold are counted. A pair that is seen together throughout
    scores its mean IoU, and so beats a brief track that happens to lie on one of them.
    """
    total = np.zeros((_track_count(earlier), _track_count(later)))
    earlier_length, later_length = np.zeros(total.shape[0]), np.zeros(total.shape[1])
    for time_s in np.intersect1d(earlier.time_s, later.time_s):
        first, second = earlier.take(earlier.time_s == time_s), later.take(later.time_s == time_s)
        overlap = iou(first["box"][:, None], second["box"])
        total[np.ix_(first.track_id, second.track_id)] += overlap
        earlier_length[first.track_id] += 1
        later_length[second.track_id] += 1
    return total / np.sqrt(np.maximum(np.outer(earlier_length, later_length), 1))
