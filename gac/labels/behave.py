"""The `behave` format: the BEHAVE Interactions set (Blunsden and Fisher 2010).

Its markup numbers the frames of one recording, which is published as clips named `N-M.avi`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from gac.errors import GacError
from gac.labels.annotations import Annotations, Vocabulary
from gac.labels.footage import Timeline
from gac.labels.label import Label, name_key
from gac.labels.lines import BadLine, read_lines, whole
from gac.video.extensions import VIDEOS, extension_of

# Several groups act at once, and a moment has one class: the earliest of these. Acts between
# groups come before what a group does alone, so that onlookers never hide a fight.
ACTIVITIES = (
    "Fight",
    "Chase",
    "Following",
    "Meet",
    "Split",
    "Approach",
    "Ignore",
    "RunTogether",
    "WalkTogether",
    "InGroup",
)
RANKS = {name_key(name): rank for rank, name in enumerate(ACTIVITIES)}
MIN_FRAMES = 5  # Anything shorter is what is left between two lines that nearly meet.
MARKUP = "markup.txt"
HEADER = "id1id2startendlabel"
LINE = re.compile(r"(?:\[[\d, ]+\][ ;]*){1,2};([^;]*);([^;]*);([^;]*)[ ;]*")
CLIP_NAME = re.compile(r"(\d{1,7})-(\d{1,7})")


class Act(NamedTuple):
    """A line of the markup. `rank` is a position in ACTIVITIES."""

    rank: int
    first_frame: int
    last_frame: int


def is_behave(path: Path) -> bool:
    """Whether a path is BEHAVE's markup, or a folder that holds it."""
    return (path / MARKUP).is_file() if path.is_dir() else path.name.lower() == MARKUP


def read_behave(path: Path) -> Annotations:
    """Read the markup, given as a file or by its folder, for the clips that lie beside it."""
    markup = path / MARKUP if path.is_dir() else path
    if not markup.is_file():
        raise GacError(f"{path} has no {MARKUP}; give the folder that holds it and the clips.")
    acts = sorted((act, place) for place, act in read_lines(markup, _parse).items() if act)
    labels = [
        label
        for clip, frames in _find_clips(markup.parent)
        for label in _labels(clip, frames, acts)
    ]
    return Annotations(labels, vocabulary=Vocabulary(mirrored={name: name for name in ACTIVITIES}))


def _parse(fields: list[str]) -> Act | None:
    """None for the header."""
    line = " ".join(fields)
    if name_key(line).replace(";", "") == HEADER:
        return None
    if not (parts := LINE.fullmatch(line)):
        form = "[ids] [other ids, optional] ;first frame ;last frame ;Activity"
        raise BadLine(f"found {line[:80]!r}", f"a line is '{form}'")
    first, last, activity = (part.strip() for part in parts.groups())
    if (rank := RANKS.get(name_key(activity))) is None:
        raise BadLine(f"the activity is {activity!r}", f"it must be one of {', '.join(ACTIVITIES)}")
    act = Act(rank, whole("the first frame", first), whole("the last frame", last))
    if act.last_frame < act.first_frame:
        raise BadLine(f"the frames are {first} to {last}", "the last cannot be before the first")
    return act


def _find_clips(folder: Path) -> list[tuple[Path, range]]:
    """The videos, or folders of images, that are named after their frames, in order of time."""
    clips = [
        (path, range(int(name[1]), int(name[2]) + 1))
        for path in sorted(folder.iterdir())
        if (name := CLIP_NAME.fullmatch(path.stem))
        and (path.is_dir() or extension_of(path.name) in VIDEOS)
    ]
    if not clips:
        raise GacError(
            f"{folder} has no clip named after its first and last frame, such as 1-11200.avi; "
            "put the clips beside the markup, under their published names."
        )
    clips.sort(key=lambda clip: clip[1].start)
    for (earlier, frames), (later, next_frames) in pairwise(clips):
        if next_frames.start in frames:
            raise GacError(f"{earlier} and {later.name} hold the same frames; keep only one.")
    return clips


def _labels(clip: Path, frames: range, acts: Sequence[tuple[Act, str]]) -> Iterator[Label]:
    """A label for each run of a clip's frames with one class. `acts` are in order of rank."""
    shown: dict[int, tuple[str, str]] = {}
    for act, place in acts:
        for frame in range(
            max(act.first_frame, frames.start), min(act.last_frame + 1, frames.stop)
        ):
            shown.setdefault(frame, (ACTIVITIES[act.rank], place))
    time_s = Timeline(frames, has_images=True).time_s
    for activity, run in groupby(frames, key=lambda frame: shown.get(frame, (None,))[0]):
        first, *later = run
        if activity and (count := 1 + len(later)) >= MIN_FRAMES:
            start_s, end_s = time_s(first), time_s(first + count)
            yield Label(clip, activity, start_s, end_s, clip.stem, None, None, shown[first][1])
