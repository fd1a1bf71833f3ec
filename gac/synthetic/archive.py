"""A small archive of rendered footage: labelled clips to train on, and recordings to score."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gac.synthetic.scenes import ACTIVITIES, render_scene
from gac.video.writer import write_video


class Stretch(NamedTuple):
    """An activity on a camera's timeline, in seconds from RECORDING_START."""

    activity: str
    start_s: int
    end_s: int


RATE_HZ = 15
CLIP_S = 2
RECORDING_FILE_S = 8
RECORDING_START = datetime(2026, 3, 14, 9, tzinfo=UTC)
# What each camera shows. The middle stretches go on from one file into the next.
RECORDING_SCRIPT = {
    "entrance": (Stretch("talking", 0, 4), Stretch("queueing", 4, 12), Stretch("walking", 12, 16)),
    "square": (Stretch("walking", 0, 4), Stretch("fighting", 4, 12), Stretch("talking", 12, 16)),
}


def write_archive(folder: Path, clips_per_activity: int = 8) -> None:
    """Write `clips/*.mp4`, their `labels.csv`, and unlabelled `cameras/<camera>/<time>.mp4`."""
    for seed, (camera, script) in enumerate(RECORDING_SCRIPT.items()):
        _write_recording(folder / "cameras" / camera, script, seed)
    # Later seeds, so that no clip has the backdrop of a recording.
    first_seed = len(RECORDING_SCRIPT)
    _write_clips(folder, seeds=range(first_seed, first_seed + clips_per_activity))


def _write_clips(folder: Path, seeds: range) -> None:
    """Each scene is a group, and shows every activity once in an order of its own."""
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    rows: list[tuple[str, str, str]] = []
    for scene, seed in enumerate(seeds, start=1):
        activities = np.random.default_rng(seed).permutation(ACTIVITIES).tolist()
        frames = render_scene(activities, CLIP_S, seed, rate_hz=RATE_HZ)
        for activity in activities:
            name = f"clips/clip-{len(rows) + 1:03d}.mp4"
            _write_next(folder / name, frames, CLIP_S)
            rows.append((name, activity, f"scene-{scene}"))
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet, lineterminator="\n").writerows([("video", "label", "group"), *rows])


def _write_recording(folder: Path, script: tuple[Stretch, ...], seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    each_second = [activity for activity, start_s, end_s in script for _ in range(start_s, end_s)]
    frames = render_scene(each_second, 1, seed, rate_hz=RATE_HZ)
    for start_s in range(0, len(each_second), RECORDING_FILE_S):
        started = RECORDING_START + timedelta(seconds=start_s)
        _write_next(folder / f"{started:%Y-%m-%d_%H%M%S}.mp4", frames, RECORDING_FILE_S)


def _write_next(path: Path, frames: Iterator[tuple[np.ndarray, np.ndarray]], seconds: int) -> None:
    write_video(path, (image for image, _ in islice(frames, seconds * RATE_HZ)), RATE_HZ)
