"""Cuts timelines into chunks of bounded size, and pads chunks into tensors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from gac.rows import Rows
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.timeline import Timeline

MIN_SLOTS = 2
"""Every batch has room for an edge, so no layer ever meets an empty tensor."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """At most `max_steps` steps of a timeline, and its `max_people` most prominent tracks there.

    Attributes:
        steps: Which of the timeline's steps.
        track_id: (k,) the tracks kept, in ascending order. A track's position here is its slot.
        people: Their rows.
    """

    timeline: Timeline
    steps: slice
    track_id: np.ndarray
    people: Rows

    @classmethod
    def at(cls, timeline: Timeline, first: int, settings: StagNetSettings) -> Self:
        """The chunk that begins at step `first`."""
        steps = slice(first, min(first + settings.max_steps, len(timeline)))
        rows = slice(*np.searchsorted(timeline.people["step"], [steps.start, steps.stop]))
        people = timeline.people.take(rows)
        track_id, slot = np.unique(people.track_id, return_inverse=True)
        if len(track_id) > settings.max_people:
            # Place breaks ties, since track numbers must not matter.
            keys = (people["box"][:, 1], people["box"][:, 0], -people["prominence"])
            kept = np.lexsort([np.bincount(slot, key) for key in keys])[: settings.max_people]
            track_id, people = np.sort(track_id[kept]), people.take(np.isin(slot, kept))
        return cls(timeline, steps, track_id, people)

    @property
    def time_s(self) -> np.ndarray:
        """(t,) the time of each step."""
        return self.timeline.time_s[self.steps]


def chunk_along(timeline: Timeline, share: float, settings: StagNetSettings) -> Chunk:
    """The whole of a short timeline, or a full chunk from `share`, in [0, 1), along a long one."""
    spare = max(0, len(timeline) - settings.max_steps)
    return Chunk.at(timeline, int(share * (spare + 1)), settings)


def covering_chunks(timeline: Timeline, settings: StagNetSettings) -> list[Chunk]:
    """The fewest chunks that cover a timeline. They overlap, to be as long as in training."""
    count = math.ceil(len(timeline) / settings.max_steps)
    firsts = np.linspace(0, len(timeline) - settings.max_steps, count)
    return [Chunk.at(timeline, round(first), settings) for first in firsts]


@dataclass(frozen=True, eq=False)
class Batch:
    """B chunks, padded to K people and T steps. Values under a false mask have no effect.

    Attributes:
        steps: (B, T) bool: false after a chunk's end.
        track_id: (B, K) int32, and -1 in an empty slot.
        present: (B, K, T) bool: whether the person is in view.
        boxes: (B, K, T, 4) float32 x1, y1, x2, y2 in pixels.
        size: (B, 2) float32: the frame's width and height.
        people: The other columns of `Timeline.people`, as (B, K, T, ...).
        scene: By input, (B, T, width + 1) float32.
    """

    steps: Tensor
    track_id: Tensor
    present: Tensor
    boxes: Tensor
    size: Tensor
    people: dict[str, Tensor]
    scene: dict[str, Tensor]

    @classmethod
    def of(cls, chunks: Sequence[Chunk], device: torch.device) -> Self:
        """Pad one or more chunks with zeros, or with -1 in columns of integers."""
        lengths = np.array([len(chunk.time_s) for chunk in chunks])
        steps = np.arange(lengths.max()) < lengths[:, None]
        slots = max(MIN_SLOTS, *(len(chunk.track_id) for chunk in chunks))
        present = np.zeros((len(chunks), slots, lengths.max()), bool)
        people = Rows.concat([chunk.people for chunk in chunks])
        places = (
            np.repeat(np.arange(len(chunks)), [len(chunk.people) for chunk in chunks]),
            np.concatenate(
                [chunk.track_id.searchsorted(chunk.people.track_id) for chunk in chunks]
            ),
            np.concatenate([chunk.people["step"] - chunk.steps.start for chunk in chunks]),
        )
        present[places] = True
        track_id = np.full(present.shape[:2], -1, np.int32)
        track_id[places[:2]] = people.track_id

        def tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(device)

        def padded(values: np.ndarray, mask: np.ndarray, at: tuple[np.ndarray, ...]) -> Tensor:
            fill = -1 if values.dtype.kind == "i" else 0
            dense = np.full((*mask.shape, *values.shape[1:]), fill, values.dtype)
            dense[at] = values
            return tensor(dense)

        scene = {
            stage: np.concatenate([chunk.timeline.scene[stage][chunk.steps] for chunk in chunks])
            for stage in chunks[0].timeline.scene
        }
        return cls(
            steps=tensor(steps),
            track_id=tensor(track_id),
            present=tensor(present),
            boxes=padded(people["box"], present, places),
            size=tensor(np.array([chunk.timeline.size for chunk in chunks], np.float32)),
            people={
                name: padded(values, present, places)
                for name, values in people.columns.items()
                if name not in ("step", "box", "prominence")
            },
            scene={stage: padded(scene[stage], steps, steps.nonzero()) for stage in scene},
        )
