"""The `collective` format (Choi et al. 2009), and `social-cad` (Ehsanpour et al. 2020).

The augmented set adds sequences 45 to 74, and two actions. Social-CAD labels the first 44 again,
with tracks and social groups.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path

import numpy as np

from gac.errors import GacError
from gac.labels.annotations import Annotations, Vocabulary
from gac.labels.footage import UNKNOWN, Person, find_timeline, to_footage
from gac.labels.label import Label, Split
from gac.labels.lines import box_from_corners, box_from_size, read_lines, whole, wrong_count
from gac.people.assignment import cheapest_pairs
from gac.people.boxes import iou

TEST_SEQUENCES = {5, 6, 7, 8, 9, 10, 11, 15, 16, 25, 28, 29}
# The augmented set has no usual split. These are the test sequences of the Concordia code.
TEST_SEQUENCES |= {52, 53, 59, 60, 64, 66, 68, 70, 71}
USUAL_SIZE = (720, 480)
OTHER_SIZES = {
    **dict.fromkeys((15, 20, 21, 22, 23, 24), (800, 450)),
    **dict.fromkeys(range(45, 60), (640, 480)),
    **dict.fromkeys(range(60, 75), (1280, 720)),
}
ACTIVITIES = ("crossing", "waiting", "queueing", "walking", "talking")
AUGMENTED = (*ACTIVITIES, "dancing", "jogging")
KEY_FRAME_STEP = 10
MIN_LINK_IOU = 0.3


def is_collective(path: Path) -> bool:
    """Whether a folder has Collective's layout."""
    return bool(_collective_files(path))


def is_social_cad(path: Path) -> bool:
    """Whether a folder has Social-CAD's layout."""
    return bool(_social_cad_files(path))


def read_collective(path: Path) -> Annotations:
    """Read a folder of `seqNN/annotations.txt`."""
    if not (files := _collective_files(path)):
        raise GacError(f"{path} has no seqNN/annotations.txt; give the folder that holds seq01.")
    found = _read_sequences(files, _parse_collective, _linked)
    # A model of the original set gets no outputs for actions that it lacks.
    augmented = any(
        (one.people["action"] >= len(ACTIVITIES)).any() for one in found.footage.values()
    )
    return replace(found, vocabulary=_vocabulary(AUGMENTED if augmented else ACTIVITIES))


def read_social_cad(path: Path) -> Annotations:
    """Read a folder of `N_annotations.txt`. Any frames are in `seqNN` folders beside them."""
    if not (files := _social_cad_files(path)):
        raise GacError(f"{path} has no N_annotations.txt; give the folder that holds those files.")
    found = _read_sequences(files, _parse_social_cad, list)
    return replace(found, vocabulary=_vocabulary(ACTIVITIES, ACTIVITIES))


def _vocabulary(actions: tuple[str, ...], group_activities: tuple[str, ...] = ()) -> Vocabulary:
    return Vocabulary(actions, group_activities, mirrored={name: name for name in actions})


def _collective_files(path: Path) -> dict[Path, Path]:
    """By the sequence's folder."""
    files = path.glob("seq*/annotations.txt")
    return {file.parent: file for file in files if re.fullmatch(r"seq\d+", file.parent.name)}


def _social_cad_files(path: Path) -> dict[Path, Path]:
    """By the sequence's folder, which need not exist."""
    return {
        path / f"seq{int(number):02}": file
        for file in sorted(path.glob("*_annotations.txt"))
        if (number := file.name.removesuffix("_annotations.txt")).isdecimal()
    }


def _read_sequences(
    files: Mapping[Path, Path],
    parse: Callable[[list[str]], Person],
    with_tracks: Callable[[Iterable[Person]], list[Person]],
) -> Annotations:
    labels, footage = [], {}
    for video, file in sorted(files.items()):
        people = read_lines(file, parse)
        if not (activities := _key_frame_activities(people)):
            continue
        frames = {person.frame for person in people.values()}
        timeline = find_timeline(video, range(1, max(frames) + 1), activities)
        number = int(video.name.removeprefix("seq"))
        size = OTHER_SIZES.get(number, USUAL_SIZE)
        split: Split = "test" if number in TEST_SEQUENCES else "train"
        key_frames = set(filter(_is_key_frame, frames))
        footage[video] = to_footage(with_tracks(people.values()), key_frames, timeline, size)
        labels += [
            Label(video, activity, *timeline.window_s(frame), video.name, None, split, place)
            for frame, (activity, place) in sorted(activities.items())
        ]
    return Annotations(labels, footage)


def _is_key_frame(frame: int) -> bool:
    return frame % KEY_FRAME_STEP == 1


def _key_frame_activities(people: Mapping[str, Person]) -> dict[int, tuple[str, str]]:
    """By key frame, its commonest known action and its first line. A tie goes to the earlier."""
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    places: dict[int, str] = {}
    for person in dict.fromkeys(people.values()):
        if _is_key_frame(person.frame) and person.action != UNKNOWN:
            votes[person.frame][person.action] += 1
    for place, person in people.items():
        places.setdefault(person.frame, place)
    return {
        frame: (AUGMENTED[tally.most_common(1)[0][0]], places[frame])
        for frame, tally in votes.items()
    }


def _parse_collective(fields: list[str]) -> Person:
    if len(fields) != 7:
        raise wrong_count(fields, "frame x y w h action pose")
    action = _activity("the action", fields[5], AUGMENTED, not_applicable=1)
    return Person(whole("the frame", fields[0], 1), box_from_size(fields[1:5]), action=action)


def _parse_social_cad(fields: list[str]) -> Person:
    if len(fields) != 9:
        raise wrong_count(fields, "frame x1 y1 x2 y2 action social_activity track_id group_id")
    return Person(
        frame=whole("the frame", fields[0], 1),
        box=box_from_corners(fields[1:5]),
        action=_activity("the action", fields[5], ACTIVITIES, not_applicable=1),
        group_activity=_activity("the social activity", fields[6], ACTIVITIES, not_applicable=0),
        track=whole("the track id", fields[7]),
        group=whole("the group id", fields[8]),
    )


def _activity(name: str, field: str, names: Sequence[str], not_applicable: int) -> int:
    """A position in `names`, whose codes follow that of NA; UNKNOWN for NA."""
    code = whole(name, field, not_applicable, not_applicable + len(names))
    return UNKNOWN if code == not_applicable else code - not_applicable - 1


def _linked(people: Iterable[Person]) -> list[Person]:
    """Give each person the track of whom they overlap on the annotated frame before."""
    linked: list[Person] = []
    before: list[Person] = []
    new_tracks = count()
    for frame, on_frame in groupby(sorted(set(people)), key=lambda person: person.frame):
        now, tracks = list(on_frame), {}
        if before and frame - before[0].frame <= KEY_FRAME_STEP:
            overlap = iou(np.array([[p.box] for p in now]), np.array([p.box for p in before]))
            tracks = {i: before[j].track for i, j in cheapest_pairs(1 - overlap, 1 - MIN_LINK_IOU)}
        before = [p._replace(track=tracks.get(i, next(new_tracks))) for i, p in enumerate(now)]
        linked += before
    return linked
