"""The `volleyball` format (Ibrahim et al. 2016), with its tracks and its corrected labels."""

import re
from pathlib import Path
from typing import NamedTuple

from gac.errors import GacError
from gac.labels.annotations import Annotations, Footage, Vocabulary
from gac.labels.footage import Person, Timeline, find_timeline, to_footage
from gac.labels.label import Label, Split, refuse
from gac.labels.lines import (
    BadLine,
    box_from_corners,
    box_from_size,
    choice,
    read_lines,
    whole,
    wrong_count,
)

TEST_VIDEOS = {4, 5, 9, 11, 14, 20, 21, 25, 29, 34, 35, 37, 43, 44, 45, 47}
VALIDATION_VIDEOS = {0, 2, 8, 12, 17, 19, 24, 26, 27, 28, 30, 33, 46, 49, 51}
FULL_HD_VIDEOS = {2, 37, 38, 39, 40, 41, 44, 45}
TRACKS_FOLDER = "volleyball_tracking_annotation"
KEY_IMAGE = re.compile(r"(\d+)\.jpg", re.IGNORECASE)

ACTIONS = (
    "blocking",
    "digging",
    "falling",
    "jumping",
    "moving",
    "setting",
    "spiking",
    "standing",
    "waiting",
)
# By play, what the side that it is named after does, and what the other side does.
PLAYS = dict.fromkeys(("pass", "set", "spike"), ("attack", "defense")) | {
    "winpoint": ("win", "lose")
}
VOCABULARY = Vocabulary(
    actions=ACTIONS,
    mirrored={f"{a}_{play}": f"{b}_{play}" for a, b in ("lr", "rl") for play in PLAYS},
    teams={f"l_{play}": (own, other) for play, (own, other) in PLAYS.items()}
    | {f"r_{play}": (other, own) for play, (own, other) in PLAYS.items()},
)
CLASSES = tuple(VOCABULARY.teams)


class _KeyFrame(NamedTuple):
    frame: int
    label: str
    players: frozenset[Person]


def is_volleyball(path: Path) -> bool:
    """Whether a folder has this layout. Classes may be numbered too, so names are not enough."""
    return any(
        KEY_IMAGE.search(file.read_text(encoding="utf-8", errors="replace"))
        for file in _label_files(path).values()
    )


def read_volleyball(path: Path) -> Annotations:
    """Read the set's root, or its folder of numbered videos. Each clip becomes a video."""
    if not (files := _label_files(path)):
        raise GacError(
            f"{path} has no <number>/annotations.txt; "
            "give the Volleyball set's root, or its folder of numbered videos."
        )
    labels, footage = [], {}
    for video, file in sorted(files.items()):
        size = (1920, 1080) if video in FULL_HD_VIDEOS else (1280, 720)
        for key, place in _read_key_frames(file).items():
            clip = file.parent / str(key.frame)
            timeline, footage[clip] = _read_clip(clip, key, size)
            start_s, end_s = timeline.window_s(key.frame)
            split = _split(video)
            labels.append(Label(clip, key.label, start_s, end_s, str(video), None, split, place))
    return Annotations(labels, footage, VOCABULARY)


def _label_files(path: Path) -> dict[int, Path]:
    """By video. A corrected file replaces the original whole, since it also drops clips."""
    videos = path / "videos" if (path / "videos").is_dir() else path
    return {
        int(file.parent.name): file
        for name in ("annotations.txt", "annotations_corrected.txt")
        for file in sorted(videos.glob(f"*/{name}"))
        if file.parent.name.isdecimal()
    }


def _split(video: int) -> Split:
    return "test" if video in TEST_VIDEOS else "val" if video in VALIDATION_VIDEOS else "train"


def _read_key_frames(file: Path) -> dict[_KeyFrame, str]:
    """The distinct key frames, and where each is written."""
    places = {key: place for place, key in read_lines(file, _parse_key_frame).items()}
    first = {key.frame: key for key in reversed(places)}
    refuse(
        [
            f"{place}: frame {key.frame} is labelled differently further up; keep one line."
            for key, place in places.items()
            if key != first[key.frame]
        ]
    )
    return places


def _parse_key_frame(fields: list[str]) -> _KeyFrame:
    if len(fields) % 5 != 2:
        raise wrong_count(fields, "frame.jpg activity {x y w h action}...")
    if not (image := KEY_IMAGE.fullmatch(fields[0])):
        raise BadLine(f"the frame is {fields[0]!r}", "it must be a name such as 48075.jpg")
    frame, label = whole("the frame", image[1]), CLASSES[choice("the activity", fields[1], CLASSES)]
    players = frozenset(
        Person(frame, box_from_size(fields[at - 4 : at]), action=_action(fields[at]))
        for at in range(6, len(fields), 5)
    )
    return _KeyFrame(frame, label, players)


def _parse_tracked(fields: list[str]) -> Person | None:
    """None for a player who is out of view."""
    if len(fields) != 10:
        raise wrong_count(fields, "id x1 y1 x2 y2 frame lost grouping generated action")
    if whole("lost", fields[6], most=1):
        return None
    frame, track = whole("the frame", fields[5]), whole("the id", fields[0])
    return Person(frame, box_from_corners(fields[1:5]), track, _action(fields[9]))


def _action(field: str) -> int:
    return choice("the action", field, ACTIONS)


def _read_clip(clip: Path, key: _KeyFrame, size: tuple[int, int]) -> tuple[Timeline, Footage]:
    tracked = _read_tracks(clip, key.frame)
    frames = [player.frame for player in tracked] or [key.frame]
    timeline = find_timeline(clip, range(min(frames), max(frames) + 1), [key.frame])
    # The tracks were drawn anew, and may hardly overlap the key frame's own boxes. So they also
    # give the targets, which are matched to them by box.
    players = tracked or [
        Person(frame, player.box, track, player.action)
        for track, player in enumerate(key.players)
        for frame in timeline.window(key.frame)
    ]
    on_key_frame = _in_teams([player for player in players if player.frame == key.frame])
    others = [player for player in players if player.frame != key.frame]
    return timeline, to_footage(on_key_frame + others, [key.frame], timeline, size)


def _read_tracks(clip: Path, key_frame: int) -> list[Person]:
    """A clip's tracked players, if the tracks lie beside the numbered videos or their folder."""
    for home in clip.parents[1:3]:
        file = home / TRACKS_FOLDER / clip.parent.name / clip.name / f"{clip.name}.txt"
        if file.exists():
            players = {player for player in read_lines(file, _parse_tracked).values() if player}
            if all(player.frame != key_frame for player in players):
                raise GacError(
                    f"{file} has no box on its key frame, {key_frame}; restore or delete the file."
                )
            return list(players)
    return []


def _in_teams(players: list[Person]) -> list[Person]:
    """The left half as group 0 and the right as 1. An odd one out joins the nearer neighbour."""
    players = sorted(players, key=lambda player: (_centre_x(player), player.box))
    left_count, is_odd = divmod(len(players), 2)
    if is_odd and left_count:
        left, middle, right = map(_centre_x, players[left_count - 1 : left_count + 2])
        left_count += middle - left <= right - middle
    return [player._replace(group=int(at >= left_count)) for at, player in enumerate(players)]


def _centre_x(player: Person) -> float:
    return (player.box[0] + player.box[2]) / 2
