"""Gives each tracked person the labels of the annotated person whom they match."""

import numpy as np

from gac.labels.matching import match_people
from gac.rows import Rows
from gac.stagnet.geometry import MIN_SIDE_PX
from gac.stagnet.timeline import Timeline

LABELS = ("action", "group", "group_activity")


def targets(timeline: Timeline, tracks: Rows, annotated: Rows) -> dict[str, np.ndarray]:
    """Columns for the n rows of `timeline.people`.

    A step learns from the annotated moment that is nearest to it, so one key frame teaches a whole
    clip, and the group ids within a step are comparable.

    Returns:
        Each of `LABELS`, (n,) int64 and -1 where not known. `offset`, (n, 5) float32: the annotated
        box less the track's, over the track's `box_units`, and a flag that says if it is known.
    """
    people = timeline.people
    columns = {name: np.full(len(people), -1, np.int64) for name in LABELS}
    offset = np.zeros((len(people), 5), np.float32)
    match = match_people(annotated, tracks)
    matched, tracked = annotated.take(match >= 0), tracks.take(match[match >= 0])
    if len(matched):
        moments_s = np.unique(annotated.time_s)
        moment_s = moments_s[abs(timeline.time_s[:, None] - moments_s).argmin(axis=1)]
        # As complex numbers, pairs of track and time can be sorted and searched.
        keys = tracked.track_id + 1j * matched.time_s
        wanted = people.track_id + 1j * moment_s[people["step"]]
        order = np.argsort(keys)
        nearest = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        known = keys[nearest] == wanted
        source = nearest[known]
        for name in LABELS:
            columns[name][known] = matched[name][source]
        box = tracked["box"][source]
        offset[known, :4] = (matched["box"][source] - box) / box_units(box)
        offset[known, 4] = 1
    return columns | {"offset": offset}


def box_units(boxes: np.ndarray) -> np.ndarray:
    """(..., 4): each box's width, height, width and height, in which its offsets are measured."""
    return np.tile((boxes[..., 2:] - boxes[..., :2]).clip(min=MIN_SIDE_PX), 2)
