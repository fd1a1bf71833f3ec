"""From boxes on numbered frames to Footage, in an order that gives no label away."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gac.errors import GacError
from gac.labels.annotations import Footage
from gac.labels.lines import Box
from gac.rows import Rows
from gac.video.sequence import images_of

RATE_HZ = 25
FRAMES_BEFORE, FRAMES_AFTER = 5, 4  # The usual window around a key frame.
UNKNOWN = -1


class Person(NamedTuple):
    """One person on one frame. `track` is any number that is theirs alone."""

    frame: int
    box: Box
    track: int = UNKNOWN
    action: int = UNKNOWN
    group: int = UNKNOWN
    group_activity: int = UNKNOWN


@dataclass(frozen=True)
class Timeline:
    """The numbers of a video's frames, and whether they exist as images."""

    frames: range
    has_images: bool

    def window(self, key_frame: int) -> range:
        """The part of the usual window that lies in the video."""
        start, stop = key_frame - FRAMES_BEFORE, key_frame + FRAMES_AFTER + 1
        return range(max(start, self.frames.start), min(stop, self.frames.stop))

    def window_s(self, key_frame: int) -> tuple[float, float]:
        """That window's start and end."""
        window = self.window(key_frame)
        return self.time_s(window.start), self.time_s(window.stop)

    def time_s(self, frame: int) -> float:
        """When a frame is shown."""
        return (frame - self.frames.start) / RATE_HZ


def find_timeline(folder: Path, annotated: range, key_frames: Collection[int]) -> Timeline:
    """The frames in `folder`, which must include the key frames; with none, the annotated ones."""
    images = images_of(folder) if folder.is_dir() else []
    if not images:
        return Timeline(annotated, has_images=False)
    numbers = [image.stem.lower().removeprefix("frame") for image in images]
    if not numbers[0].isdecimal():
        raise GacError(f"{images[0]} is not named after its frame; keep the published names.")
    present = set(map(int, numbers))
    first = min(present)
    # Images are shown one after another, so a gap would put every later box on the wrong one.
    frames = range(first, first + len(images))
    if missing := {*frames, *key_frames} - present:
        raise GacError(
            f"{folder} lacks the image of frame {min(missing)}; "
            "it needs every key frame with no gaps between images, or no images at all."
        )
    return Timeline(frames, has_images=True)


def to_footage(
    everyone: Iterable[Person],
    key_frames: Collection[int],
    timeline: Timeline,
    size: tuple[int, int],
) -> Footage:
    """The boxes of all who are in the video, and the targets of those on its key frames."""
    people = _with_neutral_tracks(person for person in everyone if person.frame in timeline.frames)
    time_s = np.array([timeline.time_s(person.frame) for person in people], np.float64)
    track_id = np.array([person.track for person in people], np.int32)
    box = np.array([person.box for person in people], np.float32).reshape(-1, 4)
    targets = {
        name: np.array([getattr(person, name) for person in people], np.int32)
        for name in ("action", "group", "group_activity")
    }
    is_key = np.array([person.frame in key_frames for person in people], bool)
    return Footage(
        has_frames=timeline.has_images,
        size=size,
        rate_hz=float(RATE_HZ),
        duration_s=timeline.time_s(timeline.frames.stop),
        boxes=Rows(time_s, track_id, {"box": box, "confidence": np.ones(len(box), np.float32)}),
        people=Rows(time_s, track_id, {"box": box, **targets}).take(is_key),
    )


def _with_neutral_tracks(people: Iterable[Person]) -> list[Person]:
    """People by frame and track, with tracks numbered by when and then where they begin.

    Annotators tend to begin with whoever acts, or to go group by group, so their ids and their
    order would show a model its targets. An id used twice on a frame is taken for two people.
    """
    numbers: dict[tuple[int, int], int] = {}
    uses: dict[tuple[int, int], int] = {}
    renumbered = []
    for frame, box, track, *targets in sorted(set(people)):
        uses[frame, track] = use = uses.get((frame, track), 0) + 1
        number = numbers.setdefault((track, use), len(numbers))
        renumbered.append(Person(frame, box, number, *targets))
    return sorted(renumbered, key=lambda person: (person.frame, person.track))
