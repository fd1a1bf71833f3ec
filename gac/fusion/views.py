"""What one member is shown of a dataset: some of its clips, and some of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from gac.classifier import Clip, Lessons


@dataclass(frozen=True, eq=False)
class ClipView(Sequence[Clip]):
    """The clips at some positions, as a method that declared `stages` and `context_s` gets them.

    Nothing is read until it is asked for, so the dataset still need not fit in memory.
    """

    clips: Sequence[Clip]
    positions: np.ndarray
    stages: tuple[str, ...]
    context_s: float

    def __len__(self) -> int:
        return len(self.positions)

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> "ClipView": ...
    def __getitem__(self, index: int | slice) -> "Clip | ClipView":
        if isinstance(index, slice):
            return replace(self, positions=self.positions[index])
        clip = self.clips[int(self.positions[index])]
        span_s = clip.start_s - self.context_s, clip.end_s + self.context_s
        features = {stage: clip.rows[stage].covering(*span_s) for stage in self.stages}
        return replace(clip, rows={"tracks": clip.rows["tracks"].between(*span_s), **features})


def lessons_for(lessons: Lessons, positions: np.ndarray, fit_name: str) -> Lessons:
    """The lessons of the clips at some positions, with a checkpoint folder for that fit alone."""
    people, checkpoint = lessons.people, lessons.checkpoint
    return replace(
        lessons,
        people=None if people is None else [people[index] for index in positions.tolist()],
        checkpoint=None if checkpoint is None else checkpoint / fit_name,
    )
