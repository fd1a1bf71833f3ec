"""Choosing the crops that tune a backbone, and what each of them teaches."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gac.appearance.cutting import Cutter
from gac.appearance.reservoir import Reservoir
from gac.labels.matching import UNMATCHED, match_people
from gac.rows import Rows
from gac.video.frame import Frame

# A scene takes six times a person's memory and time, and there are fewer to see.
_SCENE_SHARE = 0.25
# Samples offer more than their even share, so that rare targets can keep more than common ones.
_SURPLUS = 2


@dataclass(frozen=True)
class TuningSample:
    """One training sample.

    Attributes:
        label: Its class.
        people: Its annotated people, as in `Lessons.people`.
        frames: Its sampled frames, each with its rows of `tracks`. They are read once.
    """

    label: int
    people: Rows | None
    frames: Iterable[tuple[Frame, Rows]]


@dataclass(frozen=True)
class Targets:
    """Numbers the answers of three heads in turn: a scene's class, a person's class, an action."""

    classes: int
    actions: int

    def of_scene(self, label: int) -> int:
        return label

    def of_person(self, label: int, action: int | None) -> int:
        return self.classes + (label if action is None else self.classes + action)

    @property
    def heads(self) -> np.ndarray:
        """(targets,) the head that each belongs to."""
        return np.repeat(np.arange(3), [self.classes, self.classes, self.actions])

    def weights(self, seen: np.ndarray) -> np.ndarray:
        """(targets,) float32 weights: a head's targets count alike, and `seen` averages 1."""
        counts, heads = np.bincount(seen, minlength=len(self.heads)), self.heads
        crops, present = np.bincount(heads, counts), np.bincount(heads, counts > 0)
        return (crops[heads] / np.maximum(present[heads] * counts, 1)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Example:
    """A (height, width, 3) uint8 picture and its answer, as `Targets` numbers them."""

    picture: np.ndarray
    target: int


def choose_examples(
    samples: Iterable[TuningSample],
    count: int,
    most: int,
    targets: Targets,
    cutter: Cutter,
    rng: np.random.Generator,
) -> list[Example]:
    """Up to `most` examples, from all over `count` samples, in one pass."""
    scenes = Reservoir[Example](math.ceil(_SCENE_SHARE * most), rng)
    people = Reservoir[Example](most - scenes.capacity, rng)
    share = _SURPLUS / max(count, _SURPLUS)
    for sample in samples:
        views = Reservoir[np.ndarray](math.ceil(share * scenes.capacity), rng)
        crops = Reservoir[tuple[np.ndarray, float, int]](math.ceil(share * people.capacity), rng)
        moments = []
        for frame, rows in sample.frames:
            moments.append(rows)
            views.add(cutter.scene(frame))
            for box, track_id in zip(rows["box"], rows.track_id, strict=True):
                crops.add((cutter.person(frame, box), frame.time_s, track_id))
        for picture in views:
            target = targets.of_scene(sample.label)
            scenes.add(Example(picture, target), target)
        actions = _tracked_actions(sample.people, moments)
        for picture, time_s, track_id in crops:
            target = targets.of_person(sample.label, _action_at(actions, time_s, track_id))
            people.add(Example(picture, target), target)
    return [*scenes, *people]


def _tracked_actions(people: Rows | None, moments: list[Rows]) -> Rows:
    """The known `action`s of annotated people, under the ids of the tracks that they match."""
    if people is None or not moments:
        return Rows.at(0.0, np.empty(0), action=np.empty(0))
    tracks = Rows.concat(moments)
    matches = match_people(people, tracks)
    known = (matches != UNMATCHED) & (people["action"] >= 0)
    track_id = tracks.track_id[matches[known]]
    return Rows(people.time_s[known], track_id, {"action": people["action"][known]})


def _action_at(actions: Rows, time_s: float, track_id: int) -> int | None:
    """A track's action at its nearest annotated moment, if it has one."""
    own = actions.take(actions.track_id == track_id)
    return int(own["action"][np.abs(own.time_s - time_s).argmin()]) if len(own) else None
