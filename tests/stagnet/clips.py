"""Hand-built clips, and datasets whose class lies in one thing alone."""

from dataclasses import replace

import numpy as np
from safetensors.numpy import load, save

from gac.classifier import NO_LESSONS, Clip
from gac.rows import SCENE, Rows
from gac.stagnet.method import StagNetMethod
from gac.stagnet.reduction import Reduction, Reductions
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.timeline import Timeline

SIZE = (640, 480)
WIDTHS = {"appearance": 24, "motion": 6}
EVERY = {"appearance": 4, "motion": 2}
"""Frames between a stage's rows."""
FRAME_S = 0.1
DEFAULTS = StagNetSettings()


def make_clip(rng, centres, *, start_s=0.0, height=80.0, motion=0.0, look=0.0, widths=WIDTHS):
    """A clip of people at (frames, people, 2) centres, which are NaN when out of view.

    Features are noise, plus `motion` and `look`, which broadcast to (frames, people + 1, width).
    The scene comes after the people.
    """
    frames, people, _ = centres.shape
    seen = np.column_stack([np.isfinite(centres[..., 0]), np.ones(frames, bool)])
    ids = np.append(np.arange(people), SCENE).astype(np.int32)

    def rows(mask, **columns):
        frame, who = mask.nonzero()
        picked = {name: values[frame, who] for name, values in columns.items()}
        return Rows(start_s + frame * FRAME_S, ids[who], picked)

    half = np.multiply.outer(height, [0.2, 0.5])
    boxes = np.concatenate([centres - half, centres + half], -1).astype(np.float32)
    stages = {"tracks": rows(seen[:, :-1], box=boxes, confidence=np.ones(seen.shape, np.float32))}
    for stage, signal in (("appearance", look), ("motion", motion)):
        features = rng.standard_normal((*seen.shape, widths[stage]), np.float32) + signal
        due = np.arange(frames)[:, None] % EVERY[stage] == 0
        stages[stage] = rows(seen & due, features=features.astype(np.float16))
    return Clip(start_s, start_s + frames * FRAME_S, SIZE, stages)


def wander(rng, frames, people):
    """(frames, people, 2) centres that start anywhere and drift."""
    return rng.uniform(100, 400, (people, 2)) + rng.normal(0, 2, (frames, people, 2)).cumsum(0)


def ragged_clip(rng, frames, people, **options):
    """People of different heights, each out of view for a while."""
    centres = wander(rng, frames, people)
    for person in range(people):
        first = rng.integers(frames)
        centres[first : first + frames // 3, person] = np.nan
    return make_clip(rng, centres, height=rng.uniform(40, 120, people), **options)


def near_or_far(rng, label):
    """Two people stand half a body height apart, or two, anywhere and at any size."""
    height, angle = rng.uniform(30, 90), rng.uniform(0, 2 * np.pi)
    offset = (0.5, 2.0)[label] * height * np.array([np.cos(angle), np.sin(angle)])
    centres = wander(rng, 8, 1) + np.array([-offset, offset]) / 2
    return make_clip(rng, centres, height=height)


def one_of_five(rng, label, key=None):
    """One person of five moves unlike the rest, in a way that gives the class."""
    motion = np.zeros((8, 6, WIDTHS["motion"]))
    motion[:, rng.integers(5) if key is None else key, 3 * label : 3 * label + 3] = 4
    return make_clip(rng, wander(rng, 8, 5), motion=motion)


def this_then_that(rng, label):
    """Everyone makes the same two moves, in one order or the other."""
    motion = np.zeros((12, 3, WIDTHS["motion"]))
    motion[:6, :, :3] = motion[6:, :, 3:] = 2
    return make_clip(rng, wander(rng, 12, 2), motion=motion[::-1] if label else motion)


def one_moment(rng, label, step=None):
    """Nobody is in view, and the scene shows the class at one step of ten."""
    motion = np.zeros((20, 1, WIDTHS["motion"]))
    motion[2 * (rng.integers(10) if step is None else step), :, 3 * label : 3 * label + 3] = 6
    return make_clip(rng, wander(rng, 20, 0), motion=motion)


def dataset(make, count, seed):
    """`count` clips of two alternating classes, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    return [make(rng, label) for label in labels], labels


def timelines_of(clips, settings=DEFAULTS):
    """Timelines of the features as they are, neither standardised nor shortened."""
    unchanged = {
        stage: Reduction(np.zeros(width), np.ones(width), np.eye(width))
        for stage, width in WIDTHS.items()
        if stage in settings.stages
    }
    return [Timeline.of(clip, Reductions(unchanged, unchanged), settings) for clip in clips]


def with_rows(clip, **stages):
    return replace(clip, rows={**clip.rows, **stages})


def with_unions(rng, clip, neighbours):
    """Each person lists some of the other tracks at random, with noise for each union box."""
    rows = clip.rows["appearance"]
    others = np.full((len(rows), neighbours), SCENE, np.int32)
    for row in np.flatnonzero(rows.track_id != SCENE):
        ids = np.setdiff1d(
            rows.track_id[rows.time_s == rows.time_s[row]], [SCENE, rows.track_id[row]]
        )
        others[row, : len(ids)] = rng.permutation(ids)[:neighbours]
    features = rng.standard_normal((*others.shape, rows["features"].shape[1])).astype(np.float16)
    columns = rows.columns | {"union_features": features, "union_track_id": others}
    return with_rows(clip, appearance=replace(rows, columns=columns))


def annotate(clip, time_s=0.0, shift=0.0, **labels):
    """The people of one moment, under other ids and in reverse order. Labels are by track."""
    rows = clip.rows["tracks"].between(time_s - 0.01, time_s + 0.01).take(slice(None, None, -1))
    columns = {
        name: np.full(len(rows), -1, np.int32) for name in ("action", "group", "group_activity")
    }
    columns |= {name: np.array(values, np.int32)[rows.track_id] for name, values in labels.items()}
    return Rows.at(
        time_s, 100 + np.arange(len(rows)), box=rows["box"] + np.float32(shift), **columns
    )


def fit(clips, labels, settings=DEFAULTS, lessons=NO_LESSONS):
    """A method fitted with each clip as a group of its own."""
    method = StagNetMethod(settings)
    method.fit(clips, labels, np.arange(len(clips)), lessons)
    return method


def restored(method):
    copy = StagNetMethod(method.settings)
    copy.restore(load(save(method.tensors())))
    return copy
