"""What a method is: its input, its output and the calls between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from gac.rows import Rows


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of one video, as stored rows: a training sample or a window to score.

    Attributes:
        start_s, end_s: From the video's start.
        size: The frame's displayed (width, height). It scales boxes, and is never a feature.
        rows: By stage: `tracks`, which may be empty, and the feature stages that the method
            declares, each with at least one `SCENE` row. A feature stage's first rows may date
            from just before `start_s` (see `Rows.covering`). If the method's settings have a
            `context_s`, rows reach that much further both ways, where the segment has them.
    """

    start_s: float
    end_s: float
    size: tuple[int, int]
    rows: Mapping[str, Rows]


@dataclass(frozen=True, eq=False)
class Lessons:
    """What a dataset teaches beside each clip's class. A method uses what it can.

    Attributes:
        people: For each clip, its annotated people, at one or more moments inside it. Their track
            ids are the annotator's, so they are matched to the clip's tracks by `box`. The other
            columns are `action`, `group` (an id within that moment) and `group_activity`: (n,)
            int32, and -1 where not known.
        actions, group_activities: How many kinds there are of each; 0 if none is labelled.
        mirrored: (classes,) the class of a clip that is mirrored left to right, or -1 where that
            is not known. Actions and group activities mirror to themselves.
        teams: (classes, 2) the activity, from 0, of the left and of the right team.
        checkpoint: A folder, perhaps not yet made, that only attempts at this same fit share.
    """

    people: Sequence[Rows] | None = None
    actions: int = 0
    group_activities: int = 0
    mirrored: np.ndarray | None = None
    teams: np.ndarray | None = None
    checkpoint: Path | None = None


NO_LESSONS = Lessons()


@dataclass(frozen=True, eq=False)
class Prediction:
    """A method's answer for n clips.

    Attributes:
        probabilities: (n, classes) float32; rows add up to 1.
        key_track: (n,) int32: the person who mattered most, or `SCENE` if there is none.
        key_time_s: (n,) float64: the moment that mattered most, inside the clip.
        details: What else the method infers, for all clips in turn. Each has an int32 column
            `clip`, its position among them, and only `attention` has other times than its clip's
            start. What was not trained is absent.

            - `attention`, a row per step and person: `weight`. A `SCENE` row has the step's.
            - `actions`, a row per person: `probabilities`.
            - `offsets`, a row per person: `offset`, (n, 4), pixels to add to their box.
            - `relations`, a row per pair: `other_track_id`, and the `probability` that the two
              are in one group.
            - `groups` and `teams`, a row per member: `group`, from 0 within the clip (the left
              team is 0), and the `probabilities` of that group's activity, of width 0 if untaught.
    """

    probabilities: np.ndarray
    key_track: np.ndarray
    key_time_s: np.ndarray
    details: Mapping[str, Rows] = field(default_factory=dict)


class Classifier(Protocol):
    """A trainable method, built as `Classifier(settings)`.

    Its settings list the feature stages that it reads as `stages`; with none, it reads boxes
    alone. Indexing `clips` may read from disk, so a method keeps what it derives from a clip and
    lets the clip go. `clips` can be pickled, to share it with other processes.
    """

    def fit(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons = NO_LESSONS,
    ) -> None:
        """Learn from (n,) int labels, where each of two or more classes from 0 up occurs.

        Clips that share one of the (n,) int `groups` stay on one side of any inner validation.
        """

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """Classify one or more clips, each independently of the others."""

    def tensors(self) -> dict[str, np.ndarray]:
        """All that was learned, as numeric arrays for safetensors."""

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Take the place of `fit`, given what `tensors` returned under the same settings."""
